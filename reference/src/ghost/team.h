/* spec/teams.md. */
#ifndef GHOST_GHOST_TEAM_H
#define GHOST_GHOST_TEAM_H

#include "ghost/frames.h"
#include "ghost/players.h"

typedef struct team_state {
    wire_set offers;
    size_t teammate_count;
} team_state;

ghost_result ghost_team_offer(ghost_peer *peer, const ghost_peer_id *ids, size_t count);
void ghost_team_update_bond(ghost_peer *peer, other_peer *other);
/* `drop` is the message's DROP of this peer, or NULL. Call it once the message is in the evidence. */
void ghost_team_take_message(ghost_peer *peer, other_peer *other, const wire_grounds *drop, bool opening);
void ghost_team_set_aggrieved(ghost_peer *peer, other_peer *other, bool aggrieved);
/* A teammate whose refusal bars play with this peer, or 0. */
ghost_peer_id ghost_team_refuser(const ghost_peer *peer, const other_peer *other);
/* Whether the frame must wait for a teammate's sets. */
bool ghost_team_holds(const ghost_peer *peer, const open_frame *frame);
void ghost_team_dissolve_stalled(ghost_peer *peer, const open_frame *frame);

#endif
