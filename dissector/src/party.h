/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names for the ends of a link. */
#ifndef GHOST_DISSECTOR_PARTY_H
#define GHOST_DISSECTOR_PARTY_H

#include "compat.h"

#include "wire/datagram.h"

/* NULL for an ordinary peer. */
static inline const char *party_role(ghost_peer_id id)
{
    if (id == WIRE_SERVER)
        return "server";
    return id == WIRE_NOBODY ? "joiner" : NULL;
}

static inline const char *party_name(wmem_allocator_t *scope, ghost_peer_id id)
{
    return party_role(id) ? party_role(id) : wmem_strdup_printf(scope, "peer %u", id);
}

/* The value of i3p.addr. Ids alone would mix up the games of one capture. */
static inline const char *party_address(wmem_allocator_t *scope, uint32_t game, ghost_peer_id id)
{
    if (party_role(id))
        return wmem_strdup_printf(scope, "%08x/%s", game, party_role(id));
    return wmem_strdup_printf(scope, "%08x/%u", game, id);
}

#endif
