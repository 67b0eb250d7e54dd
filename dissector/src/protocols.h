/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef GHOST_DISSECTOR_PROTOCOLS_H
#define GHOST_DISSECTOR_PROTOCOLS_H

void proto_register_i3p(void);
void proto_reg_handoff_i3p(void);
void proto_register_ghost(void);

#endif
