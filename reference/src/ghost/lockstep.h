/* spec/ghost.md, "Playing a frame" and "Lockstep": opening, revealing and advancing. */
#ifndef GHOST_GHOST_LOCKSTEP_H
#define GHOST_GHOST_LOCKSTEP_H

#include <ghost/ghost.h>

typedef struct lockstep_state {
    bool urgent;              /* as I3P was last told */
    ghost_time *wait_account; /* the figure in the statistics that the present wait adds to, or NULL */
    ghost_time accounted_at;
    ghost_time move_due; /* in a plain game */
} lockstep_state;

/* Does all that is due, and sets the peer's `wake_at`. */
void ghost_lockstep_run(ghost_peer *peer);

#endif
