/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef GHOST_DISSECTOR_PROTOCOLS_H
#define GHOST_DISSECTOR_PROTOCOLS_H

#include "tree/tree.h"

void proto_register_i3p(void);
void proto_reg_handoff_i3p(void);

/* payloads.c */

void payloads_register(module_t *preferences);
/* Shows the datagram's Ghost messages, and hands the game's own bytes to their dissector. */
void payloads_dissect(const datagram *self, const ghost_payload *cut, proto_tree *root);

#endif
