/* The steps from a trial to a case that is kept. */
#ifndef REPLAY_INCIDENT_H
#define REPLAY_INCIDENT_H

#include "recording/model.h"
#include "replay/trial.h"

/* What an implementation did wrong. */
typedef struct fault {
    bool is_breakdown;
    requirement_id requirement;
    ghost_time time; /* in game time */
} fault;

/* trial.c */
void trial_play_again(const replayer *replay, trial *played);
/* In game time. False if memory ran out. */
bool list_decisions(const test_case *test, const play_result *result, decision_list *made);
/* The first; with `like`, the first of that kind. */
bool find_fault(const trial *played, const fault *like, fault *found);

/* incident.c. `kept` is all zeros, and is filled as by trial_save_incident. */
bool cut_to_incident(const replayer *replay, const trial *whole, const incident *wanted, trial *kept,
                     error_line *error);

/* shrink.c. Both leave in `kept` a trial that shows the fault, and update its time. */
bool shrink_recording(const replayer *replay, const incident *wanted, fault *shown, trial *kept,
                      error_line *error);
void shrink_case(const replayer *replay, fault *shown, trial *kept);

/* expectations.c. They add lines that `lawful` meets, and return false if memory ran out. */
bool expect_unlike_fault(trial *kept, const fault *shown, const play_result *lawful);
bool expect_as_played(trial *kept, const comparison *compared);

#endif
