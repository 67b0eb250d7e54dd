/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "compat.h"
#include "protocols.h"

void proto_register_ghost(void)
{
    proto_register_protocol("Ghost Game Protocol", "Ghost", "ghost");
}
