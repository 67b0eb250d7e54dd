/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What happened to a packet on its way, which is never its sender's fault. */
#ifndef GHOST_DISSECTOR_DAMAGE_H
#define GHOST_DISSECTOR_DAMAGE_H

#include "packet/datagram.h"

void damage_begin_capture(void);
void damage_end_capture(void);

/* What UDP's header says, which is more than Wireshark reports if a mirror port or a tunnel cut the packet.
 */
size_t payload_size_as_sent(tvbuff_t *payload, const packet_info *pinfo);
/* Call it once for each frame, in the first pass. */
void damage_examine_frame(const packet_info *pinfo);
/* Why a payload of that frame is not what was sent, or NULL. */
const char *damage_to(const datagram *first);

#endif
