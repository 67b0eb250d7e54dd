/* In a run: how the states of a member change. */
#ifndef TRACE_GHOST_MEMBER_H
#define TRACE_GHOST_MEMBER_H

#include "trace/ghost/run.h"

/* NULL if memory ran out, or there are too many. */
run_member *member_get(ghost_run *run, ghost_peer_id id);
void member_remove(ghost_run *run, size_t index);
void member_change(ghost_run *run, const timeline_item *change);
void member_consume(ghost_run *run, const instant *at, const timeline_item *delivery, bool is_on_time);
void member_move_cursor(run_member *other, size_t by, const statement *said);
void member_end_instant(ghost_run *run, run_member *other, ghost_time time);

#endif
