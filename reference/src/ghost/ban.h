/* spec/ghost.md, "Bans". */
#ifndef GHOST_GHOST_BAN_H
#define GHOST_GHOST_BAN_H

#include "ghost/players.h"

/* A bit for each id, so that no ban can fail for want of memory. */
typedef struct ban_list {
    uint8_t bits[(WIRE_MAX_ID + 8) / 8];
} ban_list;

bool ghost_bans_has(const ban_list *bans, ghost_peer_id id);
/* Tests a readable message against the evidence before it. */
ghost_ban_cause ghost_ban_test(const ghost_peer *peer, const other_peer *other,
                               const wire_ghost_message *message);
void ghost_ban(ghost_peer *peer, other_peer *other, ghost_ban_cause cause);

#endif
