/* PIPELINE-9: when the application of a pipelined game is asked for its next move.
 *
 * Game time lags the server's by a one-way trip, so a peer near the server, such as its host, is ahead of the
 * others. If it moved by its own clock, each of its frames would wait that much longer for their answers. */
#ifndef GHOST_GHOST_PHASE_H
#define GHOST_GHOST_PHASE_H

#include <ghost/ghost.h>

typedef struct phase_state {
    ghost_time lag; /* by which moves are asked for after their frames are due */
    ghost_time opened_at;
} phase_state;

/* Call it after each opening. `skipped` says that the frame is not the one after the last. */
void ghost_phase_note_opening(ghost_peer *peer, bool skipped);
ghost_time ghost_phase_move_due(const ghost_peer *peer);
/* When the next frame is likely to open, which another peer's may bring about before it is due here. */
ghost_time ghost_phase_expected_opening(const ghost_peer *peer);

#endif
