/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names for the ends of a link, and for what a Ghost message plays. */
#ifndef GHOST_DISSECTOR_NAMES_H
#define GHOST_DISSECTOR_NAMES_H

#include "fields/compat.h"
#include "wire/datagram.h"
#include "wire/ghost_message.h"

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

static inline const char *play_name(uint8_t kind)
{
    switch (kind) {
    case WIRE_MOVE:
        return "Move";
    case WIRE_COMMIT:
        return "Commit";
    case WIRE_REVEAL:
        return "Reveal";
    default:
        return "Ping";
    }
}

#endif
