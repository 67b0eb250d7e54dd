/* spec/ghost.md, "Profiles": samples and their verdict, and the echoes and VIEWs that a peer sends. */
#ifndef GHOST_GHOST_PROFILE_H
#define GHOST_GHOST_PROFILE_H

#include "ghost/players.h"

typedef struct echo_schedule {
    ghost_time due_at; /* when a message goes out for its echoes alone */
    size_t turn;       /* the player that last had a spare echo */
} echo_schedule;

void ghost_profile_take_echo(ghost_peer *peer, other_peer *other, const wire_echo *echo);
ghost_profile_state ghost_profile_judge(const ghost_peer *peer, const other_peer *other, ghost_time now);
wire_grounds ghost_grounds_for(const ghost_peer *peer, const other_peer *other, uint8_t type, uint32_t frame);

/* For the message that has just joined the evidence. */
void ghost_profile_owe_echo(ghost_peer *peer, other_peer *other);
/* Adds the echoes and VIEWs that fit to a message that holds all else. `grounds` and `echoed` are indexed
 * like the players: the type of the grounds for each or 0, and whether it got an echo. */
void ghost_profile_append(ghost_peer *peer, wire_writer *writer, uint32_t frame, uint8_t *grounds,
                          bool *echoed);
/* Call it once I3P has taken that message, and before the players are swept. */
void ghost_profile_note_issued(ghost_peer *peer, bool opening, const uint8_t *grounds, const bool *echoed);

#endif
