/* The steps from a trial to a case that is kept. */
#ifndef REPLAY_INCIDENT_H
#define REPLAY_INCIDENT_H

#include "recording/model.h"
#include "replay/trial.h"

enum {
    TITLE_SIZE = 512
};

/* What an implementation did wrong. */
typedef struct fault {
    bool is_breakdown;
    requirement_id requirement;
    ghost_time time; /* in game time */
} fault;

typedef struct recorded_incident {
    bool is_violation; /* of `requirement`, by the recorded peer */
    requirement_id requirement;
    ghost_time time; /* of that, or of the chosen packet; or FAR_AHEAD */
    decision_list
        decisions; /* the recorded peer's, the likeliest first; only the nearest to a chosen packet */
} recorded_incident;

/* Which of the recorded samples a case gives. Each choice suits fewer implementations than the one before. */
typedef enum sample_choice {
    SAMPLES_FOR_ANY_PACE,
    SAMPLES_FOR_PROMPT_PEERS,
    SAMPLES_AS_RECORDED,
    SAMPLE_CHOICE_COUNT
} sample_choice;

/* Unless it is said otherwise, what returns false does so when memory runs out. */

/* trial.c */
void trial_play_again(const replayer *replay, trial *played);
/* The first; with `like`, the first of that kind. False if there is none. */
bool find_fault(const trial *played, const fault *like, fault *found);
bool name_case(test_case *test, const char *title, requirement_id id);

/* decisions.c. Times are game time. */
requirement_id requirement_of(const decision *made);
/* Whether a peer can break that requirement by this decision. */
bool is_forbidden_by(const decision *each, requirement_id id);
/* Such as "bans peer 3 at game time 1.200 s". Returns `out`. */
char *describe_decision(const decision *each, char *out, size_t capacity);
bool add_decision(decision_list *list, decision added);
bool list_decisions(const test_case *test, const play_result *result, decision_list *made);
/* Adds the first of each spell in which a member depended on it for long enough to oblige it. */
bool list_forwards(const test_case *test, const play_result *result, decision_list *made);

/* compare.c. `until` gets the time of the subject's last message, after which the capture does not say what
 * it decided. */
bool list_recorded_decisions(const recording *game, ghost_time begin, ghost_time end, decision_list *list,
                             ghost_time *until);

/* find_incident.c. Free the decisions whatever it returns. */
bool find_incident(const recording *game, ghost_time begin, const incident *wanted, recorded_incident *found);

/* The lower, the likelier it is that somebody replays a game for its sake. */
int rank_of_incident(const decision *each);

/* fixed_samples.c. `lawful` is what the reference made of the case. */
bool fix_samples(const recording *game, test_case *test, const play_result *lawful, sample_choice choice);
/* So that a sample that cannot be given after this game time does not keep a peer from being judged. */
void free_samples_after(test_case *test, ghost_time time);
bool has_fixed_samples(const test_case *test);

/* keep_fault.c and keep_incident.c. `trusted` plays the reference. They fill `kept` as trial_save_incident
 * does, or say why they cannot. The first takes a `kept` that shows the fault, and the second one that is all
 * zeros. */
bool keep_fault(const replayer *replay, const replayer *trusted, const incident *wanted, fault shown,
                trial *kept, error_line *error);
bool keep_incident(const replayer *trusted, const incident *wanted, const recorded_incident *found,
                   trial *kept, error_line *error);

/* shrink.c. Both leave in `kept` a trial that shows the fault, and update its time. */
bool shrink_recording(const replayer *replay, const incident *wanted, fault *shown, trial *kept,
                      error_line *error);
void shrink_case(const replayer *replay, fault *shown, trial *kept);

/* expectations.c. They add lines that `lawful` meets. */
bool expect_unlike_fault(trial *kept, const fault *shown, const play_result *lawful);
bool expect_decision(test_case *test, const play_result *lawful, const decision *wanted, bool is_due);
/* How much sooner or later a lawful peer may make it. */
ghost_time latitude_of(const decision *each);
/* Whether profiles, and so the pace of an implementation, bear on it. */
bool turns_on_samples(const decision *each);

#endif
