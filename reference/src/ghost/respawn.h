/* spec/ghost.md, "Joining and respawning". */
#ifndef GHOST_GHOST_RESPAWN_H
#define GHOST_GHOST_RESPAWN_H

#include "ghost/players.h"

typedef struct joining_state {
    ghost_time joined_at;
    bool ready; /* RESPAWN-4 lets the first frame open, and the application has been told */
} joining_state;

bool ghost_respawn_is_candidate(const ghost_peer *peer, const other_peer *other);
/* When the peer is ready although some member is unheard. */
ghost_time ghost_respawn_ready_by(const ghost_peer *peer);
bool ghost_respawn_is_ready(const ghost_peer *peer, ghost_time now);
uint32_t ghost_respawn_first_frame(const ghost_peer *peer);
void ghost_respawn_the_fit(ghost_peer *peer, uint32_t frame);

#endif
