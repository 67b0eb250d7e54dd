/* spec/pipeline.md, "Frames in flight": which commitments are ready, and when they are revealed. */
#ifndef GHOST_GHOST_REVEALS_H
#define GHOST_GHOST_REVEALS_H

#include <ghost/ghost.h>

typedef struct reveal_schedule {
    ghost_time due_at;    /* for a commitment that is ready, or GHOST_NEVER */
    ghost_time usual_age; /* at which commitments become ready */
} reveal_schedule;

/* How many commitments are ready, from the oldest on. None in a plain game. */
size_t ghost_reveals_count_ready(const ghost_peer *peer);
/* Reveals those that are ready, unless they can wait for the next opening. False if I3P cannot queue it. */
bool ghost_reveals_issue_due(ghost_peer *peer);

#endif
