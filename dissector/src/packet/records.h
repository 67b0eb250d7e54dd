/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The first pass over a packet gives its datagrams to the kept trace and the judge. Later passes only read
 * their records, so a packet reads the same in every pass but for its links to later ones. */
#ifndef GHOST_DISSECTOR_RECORDS_H
#define GHOST_DISSECTOR_RECORDS_H

#include "packet/datagram.h"

void records_begin_capture(const char *key_log_path, bool checks_rules);
/* Adds the causes of the last drops, which no more traffic will bear on. */
void records_end_first_pass(void);
void records_end_capture(void);
/* Sets `record` in each datagram of a UDP payload. */
void records_attach(datagram *first, tvbuff_t *payload);
/* The first datagram of the packet's last UDP payload, or NULL. */
const kept_datagram *records_of_packet(packet_info *pinfo);

#endif
