/* spec/ghost.md, "Catching up". */
#ifndef GHOST_GHOST_CATCHUP_H
#define GHOST_GHOST_CATCHUP_H

#include "ghost/players.h"

bool ghost_catchup_must_drop(const ghost_peer *peer, const other_peer *other);
/* The frame to open, for any opening but the first. */
uint32_t ghost_catchup_choose_frame(const ghost_peer *peer);

#endif
