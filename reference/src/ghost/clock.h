/* spec/ghost.md, "Bound peers and clocks". */
#ifndef GHOST_GHOST_CLOCK_H
#define GHOST_GHOST_CLOCK_H

#include "ghost/players.h"

bool ghost_is_bound(const ghost_peer *peer, const other_peer *other);
/* How long a wait may last for a bound peer, or GHOST_NEVER. */
ghost_time ghost_stall_limit(const ghost_game *game);

uint32_t ghost_clock_frame_limit(const ghost_game *game, ghost_time game_time);
/* The first game time at which the frame limit allows `frame`. */
ghost_time ghost_clock_time_for(const ghost_game *game, uint32_t frame);
bool ghost_clock_is_racing(const ghost_peer *peer, const other_peer *other);

/* The due frame of a pipelined game. */
uint32_t ghost_clock_due_frame(const ghost_peer *peer, ghost_time now);
/* From when the frame after the last may be opened, on the caller's clock. */
ghost_time ghost_clock_next_opening(const ghost_peer *peer);

#endif
