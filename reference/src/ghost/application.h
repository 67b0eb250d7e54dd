/* What the application hears: events, and the moves that no frame plays. */
#ifndef GHOST_GHOST_APPLICATION_H
#define GHOST_GHOST_APPLICATION_H

#include "ghost/players.h"

/* An event for which there is no memory is counted as lost. */
void ghost_tell(ghost_peer *peer, const ghost_event *event);
void ghost_export_move(const other_peer *other, const held_move *held, ghost_move *move);
/* Tells the application of the peer's moves up to `frame` that it has not had. */
void ghost_show_moves(ghost_peer *peer, other_peer *other, uint32_t frame);

#endif
