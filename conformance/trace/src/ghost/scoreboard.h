/* In a run: the digests that the subject holds, and the questions that it is asked. */
#ifndef TRACE_GHOST_SCOREBOARD_H
#define TRACE_GHOST_SCOREBOARD_H

#include "trace/ghost/run.h"

/* A pipelined message joins the member's evidence. */
void scoreboard_take_message(ghost_run *run, const instant *at, run_member *other,
                             const wire_ghost_message *ghost);
void scoreboard_take_own_message(ghost_run *run, const issued_message *now, const wire_ghost_message *ghost);
void scoreboard_pass_unseen(ghost_run *run);
void scoreboard_empty_evidence(ghost_run *run, run_member *other);
/* A digest or a question, in its place among the instant's deliveries. */
void scoreboard_take_command(ghost_run *run, const instant *at, timeline_item *command);
/* Tells the listener of those, once the subject's own messages are known. `digest_before` is the frame of
 * its newest digest as the instant began. */
void scoreboard_end_instant(ghost_run *run, const instant *at, uint32_t digest_before, bool is_complete);
void scoreboard_release(ghost_run *run);

#endif
