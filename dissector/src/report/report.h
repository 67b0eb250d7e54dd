/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is made of a datagram outside the packet details. */
#ifndef GHOST_DISSECTOR_REPORT_H
#define GHOST_DISSECTOR_REPORT_H

#include "packet/datagram.h"

void info_append(const datagram *self);
/* The same line, for as long as the packet is being dissected. */
const char *info_text(const datagram *self);

/* These listen to the tap "i3p", which passes a datagram. */
void conversations_register(void);
void follow_register(void);
void i3p_statistics_register(void);
void ghost_statistics_register(void);

#endif
