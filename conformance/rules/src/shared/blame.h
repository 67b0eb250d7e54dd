/* Which requirement a fault in a run belongs to. An effect of something that had to be dropped is put down to
 * the rule that drops it; an omission, to the rule that an unusual arrival put to the test. */
#ifndef RULES_SHARED_BLAME_H
#define RULES_SHARED_BLAME_H

#include "shared/verdict.h"
#include "trace/subject.h"

#define NO_RULE REQUIREMENT_COUNT

requirement_id rule_for(trace_cause cause, requirement_id otherwise);
/* Counts the rule for that cause as held, if there is one. */
void note_tested(trace_run *run, trace_cause cause);
/* MEMBER-3, which CELL-2 narrows. */
requirement_id admission_rule(const trace_game *game);
/* MEMBER-8, MEMBER-9 or CELL-3. */
requirement_id removal_rule(ghost_reason reason);

requirement_id blame_omission(const trace_run *run, requirement_id otherwise);
/* The rule of the newest such thing ignored since a time, whose packet it cites; or `otherwise`. Number 0 is
 * any. A capture, whose `run` is NULL, shows none. */
requirement_id blame_effect(trace_run *run, uint8_t type, ghost_peer_id peer, uint32_t number,
                            ghost_time since, requirement_id otherwise);
requirement_id blame_address(trace_run *run, const known_peer *to, const ghost_address *address);

#endif
