/* The rules, one module for each section of spec/ghost.md and one for spec/teams.md.
 *
 * A `message` rule needs only the peer's own messages. A `claim` rule is tried in each history of one other
 * peer. A `survey` gathers what a `conclude` rule needs from all of them. A `duty` is a drop that is due. */
#ifndef JUDGE_GHOST_RULES_H
#define JUDGE_GHOST_RULES_H

#include "ghost/trial.h"

/* All the message rules, before course_advance. */
void rules_judge_message(course *run, const moment *now, const wire_ghost_message *ghost);

void state_judge_unreadable(const trace_message *message, const wire_ghost_message *ghost);
void state_judge_message(course *run, const moment *now, const wire_ghost_message *ghost);
/* A change that was announced for an opening has had none. */
void state_report_no_opening(course *run);
/* STATE-3: the basis and profile may be given as 0. */
bool state_reason_omits_numbers(uint8_t reason);
bool state_may_omit_numbers(const trial *t);
void state_judge_claim(trial *t);

void profile_judge_echo(trial *t);
void profile_judge_claim(trial *t);

void lockstep_judge_message(course *run, const moment *now, const wire_ghost_message *ghost);
void lockstep_judge_claim(trial *t);
void lockstep_survey(const trial *t, survey *part);
void lockstep_conclude(const moment *now);

void boot_judge_message(const moment *now, const wire_ghost_message *ghost);
void boot_judge_claim(trial *t);
bool boot_find_duty(const trial *t, duty *owed);

fact respawn_is_candidate(const trial *t, fact bound, fact young_counts);
/* For either reading of a bond that this very message changes. */
fact respawn_is_fit(const trial *t);
void respawn_judge_claim(trial *t);

void catchup_judge_message(const moment *now);
void catchup_judge_claim(trial *t);
void catchup_survey(const trial *t, survey *part);
void catchup_conclude(const moment *now);
bool catchup_find_duty(const trial *t, duty *owed);

requirement_id ban_requirement(ghost_ban_cause cause);
void ban_judge_claim(trial *t);
bool ban_find_duty(const trial *t, duty *owed);

/* Fills in whether the teammates bar the other. */
void team_bar(claim *said, const mate *mates, size_t count);
/* Whether a teammate's sets are current for the frame after `before`, which is `own`. */
fact team_is_current(const sight *seen, const stance *own, const stance *before);
/* For TEAM-4, under which one that is out of reach may count as outside. */
fact team_is_near(const look *view);
void team_judge_message(const moment *now, const wire_ghost_message *ghost);
void team_judge_claim(trial *t);
void team_survey(const trial *t, survey *part);
void team_conclude(const moment *now);
bool team_find_duty(const trial *t, duty *owed);

#endif
