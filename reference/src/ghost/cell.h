/* spec/cells.md: a Ghost peer's cell follows from its moves. */
#ifndef GHOST_GHOST_CELL_H
#define GHOST_GHOST_CELL_H

#include <ghost/ghost.h>

/* The cell that I3P was last given. */
typedef struct own_cell {
    bool known;
    ghost_point at;
} own_cell;

/* Tells I3P if `position` is in another cell than the last. */
void ghost_cell_follow_move(ghost_peer *peer, ghost_point position, uint32_t frame);

#endif
