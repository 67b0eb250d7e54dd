/* In a run: how the subject's frames open, become ready and advance. */
#ifndef TRACE_GHOST_ADVANCE_H
#define TRACE_GHOST_ADVANCE_H

#include "trace/ghost/run.h"

/* Takes the advances that came before a message, and sets the position before the next frame. */
void advance_before(ghost_run *run, const instant *at, const wire_ghost_message *ghost);
/* Once a pipelined message has been taken in. */
void advance_after(ghost_run *run, const instant *at, const issued_message *now);
/* Takes the rest, and notes which commitments are now ready. */
void advance_at_end(ghost_run *run, const instant *at, bool is_complete);
void release_oldest_submitted(ghost_run *run);

#endif
