/* The rules of spec/ghost.md, spec/teams.md and spec/pipeline.md, a file for each section. listener.c says
 * when each is applied.
 *
 * A `message` rule needs only the peer's own messages. A `statement` rule is checked in each history of one
 * other peer. `gather` adds what one other peer shows to the facts that a `combined` rule needs of them all.
 * A rule that takes a ghost_run needs what only a run shows. */
#ifndef RULES_GHOST_SECTIONS_H
#define RULES_GHOST_SECTIONS_H

#include "check.h"

enum {
    REVEAL_DELAY = 20000 /* PIPELINE-7 */
};

/* What all the members together do to the open frame of a run. */
typedef struct open_frame {
    fact awaited, unanswered;
    fact opponent_near, teammate_behind;
    ghost_peer_id behind;
} open_frame;

void state_judge_unreadable(const trace_message *message, const wire_ghost_message *ghost);
void state_judge_between_rows(const issued_message *now, dated_entry earlier, ghost_time covered_at);
void state_judge_mistimed(const trace_message *message, ghost_time timestamp, span possible);
void state_judge_between_steps(const trace_message *message, ghost_time timestamp);
void state_judge_message(issuer_state *issuer, const issued_message *now, const wire_ghost_message *ghost);
void state_judge_statement(statement_check *c);
/* A change that was announced for an opening has had none. */
void state_judge_no_opening(issuer_state *issuer);
bool state_may_omit_numbers(const statement_check *c);
void state_judge_silence(issuer_state *issuer, ghost_time time);
void state_judge_deadline(ghost_run *run, ghost_time time);
/* False if the step is no longer than l. */
bool state_judge_long_step(ghost_run *run, const trace_command *move);
void state_judge_opening(ghost_run *run, const issued_message *now);
void state_judge_in_run(ghost_run *run, const issued_message *now, const wire_ghost_message *ghost);
void state_judge_early_change(ghost_run *run, const wire_ghost_message *ghost);
/* Gives what the application was told, or NULL. */
const ghost_event *state_judge_change_told(ghost_run *run, const instant *at, const wire_grounds *change);
void state_judge_stray_event(ghost_run *run, const ghost_event *told);

void profile_judge_echo(statement_check *c);
void profile_judge_statement(statement_check *c);
void profile_judge_inferred_deadline(inferred_peer *inferred, const ghost_history *past,
                                     const issued_message *now, const statement *said, const row_column *row);
void profile_judge_deadline(ghost_run *run, const run_member *other, ghost_time time);
void profile_judge_echoed(ghost_run *run);

void lockstep_judge_message(const issuer_state *issuer, const issued_message *now,
                            const wire_ghost_message *ghost);
void lockstep_judge_statement(statement_check *c);
void lockstep_gather(const statement_check *c, combined_facts *part);
void lockstep_judge_combined(const issued_message *now);
void lockstep_judge_open_frame(ghost_run *run, ghost_time time, const open_frame *frame);
void lockstep_judge_advance(ghost_run *run, ghost_time time, ghost_time wait, const ghost_event *told,
                            const wire_ghost_message *next);
void lockstep_judge_advance_untold(ghost_run *run, const wire_ghost_message *ghost);
void lockstep_judge_stray_event(ghost_run *run, const ghost_event *told);
/* Whether the other was active as the oldest frame advanced, just before the message `next`, if any. */
fact lockstep_advanced_with(const ghost_run *run, const run_member *other, const wire_ghost_message *next);

void boot_judge_message(const issuer_state *issuer, const issued_message *now,
                        const wire_ghost_message *ghost);
void boot_judge_statement(statement_check *c);
void boot_judge_no_opening(const issuer_state *issuer);
bool boot_find_due_drop(const statement_check *c, due_drop *due);
/* For an active peer whose column a row no longer has. */
due_drop boot_due_after_removal(const issued_message *now, ghost_peer_id other, ghost_time since);
void boot_judge_waiting(const statement_check *c);
void boot_judge_dropped_by(ghost_run *run, const instant *at, const run_member *other,
                           const wire_grounds *drop);
void boot_judge_unlawful_drop(const issued_message *now, const statement *said);
void boot_judge_told_of_move(ghost_run *run, const ghost_event *told);
void boot_judge_stray_event(ghost_run *run, const ghost_event *told);

fact respawn_is_candidate(const statement_check *c);
/* For either reading of a bond that this very message changes. */
fact respawn_is_fit(const statement_check *c);
void respawn_judge_message(const issued_message *now);
void respawn_judge_statement(statement_check *c);
void respawn_judge_no_opening(const issuer_state *issuer);
void respawn_judge_combined(const issued_message *now);
void respawn_judge_opening(ghost_run *run, const issued_message *now);
void respawn_judge_lawful_step(ghost_run *run, const trace_command *move);
void respawn_judge_held_move(ghost_run *run, ghost_time time);

void catchup_judge_message(const issued_message *now);
void catchup_judge_statement(statement_check *c);
void catchup_gather(const statement_check *c, combined_facts *part);
/* Whether the target is above the frame that is opened. */
fact catchup_could_go_on(const issued_message *now);
words catchup_target(const issued_message *now);
void catchup_judge_combined(const issued_message *now);
bool catchup_find_due_drop(const statement_check *c, due_drop *due);
/* False if the frame limit has nothing to do with it. */
bool catchup_judge_held_move(ghost_run *run, ghost_time time);

void ban_judge_statement(statement_check *c);
bool ban_find_due_drop(const statement_check *c, due_drop *due);
void ban_judge_told(ghost_run *run, const instant *at, run_member *other);
void ban_judge_stray_event(ghost_run *run, const ghost_event *told);

/* Whether TEAM-2 bars the other, for either reading of a bond that this very message changes. */
fact team_bars(const statement_check *c);
void team_judge_message(const issued_message *now, const wire_ghost_message *ghost);
void team_judge_statement(statement_check *c);
void team_gather(const statement_check *c, combined_facts *part);
void team_judge_combined(const issued_message *now);
bool team_find_due_drop(const statement_check *c, due_drop *due);

void team_judge_offer(ghost_run *run, const trace_command *team, ghost_time time);
void team_judge_publishing(ghost_run *run, ghost_time time);
void team_judge_bond_told(ghost_run *run, const instant *at, run_member *other, bool is_complete);
void team_judge_stray_event(ghost_run *run, const ghost_event *told);
void team_gather_open_frame(const ghost_run *run, const statement_check *c, open_frame *frame);
void team_judge_open_frame(ghost_run *run, ghost_time time, const open_frame *frame);
void team_judge_advance(ghost_run *run, ghost_time time, const wire_ghost_message *next);

/* False unless the message is unreadable only for being of a plain game. */
bool pipeline_judge_unreadable(const trace_message *message);
void pipeline_judge_echo_of_plain(statement_check *c);
void pipeline_judge_message(const issuer_state *issuer, const issued_message *now,
                            const wire_ghost_message *ghost);
void pipeline_judge_combined(const issued_message *now);
void pipeline_judge_flight(ghost_run *run, const instant *at, const issued_message *now);
void pipeline_judge_lawful_step(ghost_run *run, const trace_command *move);
void pipeline_judge_held_move(ghost_run *run, ghost_time time);
void pipeline_judge_hidden_moves(ghost_run *run, ghost_time time);
void pipeline_judge_stray_opening(ghost_run *run, const ghost_event *told);

void pipeline_judge_timeout(statement_check *c, bool is_stall);
/* It is enough that `c` knows no less than the peer did. */
bool pipeline_find_timeout(const statement_check *c, due_drop *due);
/* With no peer bound. */
void pipeline_judge_stated_wait(const issued_message *now, const own_frame *of, ghost_time wait);

fact pipeline_is_fit(const statement_check *c);
/* Whether fitness turns on what a plain game does not have. */
bool pipeline_decides_fitness(const statement_check *c);
words pipeline_why_unfit(const statement_check *c);
/* When the other's run began, as pace_record has it, once this opening is taken in. */
span pipeline_run_began(const statement_check *c);
/* After each statement. `began` covers pipeline_run_began in every history that is left. */
void pipeline_follow_pace(const issued_message *now, const statement *said, span began);
void pipeline_judge_respawn_told(const issued_message *now, const statement *said, const knowledge *knows,
                                 const ghost_event *told);

/* Whether the statement is one at which the other may keep pace. */
static inline bool tests_pace(const issued_message *now, const statement *said)
{
    return now->is_pipelined && now->game->rejoin_after && now->opens && !said->active;
}

void pipeline_judge_answer(ghost_run *run, const trace_command *question, unsigned lawful);
void pipeline_judge_digest_given(ghost_run *run, const trace_command *digest, uint32_t before, span opened);
void pipeline_judge_digest_order(const issuer_state *issuer, const issued_message *now,
                                 const wire_ghost_message *ghost);
void pipeline_judge_digest_issued(ghost_run *run, const issued_message *now, const wire_ghost_message *ghost);
void pipeline_judge_digest_deadline(ghost_run *run, ghost_time time);
void pipeline_judge_divergence(ghost_run *run, const instant *at, const run_member *other, uint32_t frame);
void pipeline_judge_stray_divergence(ghost_run *run, const ghost_event *told);

#endif
