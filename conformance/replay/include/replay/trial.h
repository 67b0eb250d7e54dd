/* Plays parts of a recording to an implementation, and cuts one down to a case that is worth keeping. */
#ifndef REPLAY_TRIAL_H
#define REPLAY_TRIAL_H

#include "replay/recording.h"
#include "runner/play.h"

typedef struct replayer {
    const recording *game;
    implementation *tested;
    /* Optional. Adds to each case before it is played; false if memory ran out. */
    bool (*season)(const void *context, test_case *test);
    const void *context;
} replayer;

typedef struct trial {
    test_case test;
    play_result result;
    ghost_time begin; /* in game time: what comes before is made up */
    bool broke_down;  /* the implementation crashed, hung or broke the protocol */
} trial;

/* False if no case could be made. Call trial_free whatever it returns. */
bool trial_play(const replayer *stage, const excerpt *part, const play_settings *settings, trial *played,
                error_line *error);
void trial_free(trial *played);
/* False if memory ran out. */
bool trial_compare(const replayer *stage, const trial *played, comparison *result);

/* What to keep. If the implementation failed, that is the incident, unless one is chosen. */
typedef struct incident {
    bool is_chosen, is_suspected; /* by the user; or as the place to keep if the implementation passed */
    ghost_time time;
    bool has_requirement; /* that the recorded peer broke there */
    requirement_id requirement;
    bool keeps_data;  /* see excerpt.anonymous */
    bool thoroughly;  /* also takes out single datagrams, so that the case is no longer a likely game */
    char **reference; /* the command of an implementation that is trusted, to draw expectations from */
} incident;

/* Fills `kept` with a small case, its expectations, and what the implementation made of it. Call trial_free
 * whatever it returns. */
bool trial_cut_to_incident(const replayer *stage, const trial *whole, const incident *wanted, trial *kept,
                           error_line *error);

/* Serves the adapter protocol with the reference, on standard input and output. */
bool serve_reference(error_line *error);

#endif
