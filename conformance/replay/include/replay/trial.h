/* Plays parts of a recording to an implementation, and cuts one down to a case that is worth keeping. */
#ifndef REPLAY_TRIAL_H
#define REPLAY_TRIAL_H

#include "replay/recording.h"
#include "runner/play.h"

#include <limits.h>

typedef struct replayer {
    const recording *game;
    implementation *tested;
    /* Optional. Adds to each case before it is played; false if memory ran out. */
    bool (*alter_case)(const void *context, test_case *test);
    const void *context;
} replayer;

typedef struct trial {
    test_case test;
    play_result result;
    ghost_time begin; /* in game time: what comes before is made up */
    error_line proof; /* of a case that is kept: what was shown of it */
    bool broke_down;  /* the implementation crashed, hung or broke the protocol */
} trial;

/* False if no case could be made. Call trial_free whatever it returns. */
bool trial_play(const replayer *replay, const excerpt *part, const play_settings *settings, trial *played,
                error_line *error);
void trial_free(trial *played);
/* With no case to say what is under test, that is whatever the game exercised. */
void trial_list_exercised(trial *whole);
/* False if memory ran out. */
bool trial_compare(const replayer *replay, const trial *played, comparison *result);

/* What a replay is about. If the implementation failed, that is what is kept, unless a packet is chosen. */
typedef struct incident {
    uint64_t packet;           /* of the capture, chosen by the user; or 0 */
    uint64_t violation_packet; /* where the recorded peer broke `violated`; or 0 */
    requirement_id violated;
    bool keeps_data;  /* see excerpt.anonymous */
    bool thoroughly;  /* also takes out single datagrams, so that the case is no longer a likely game */
    char **reference; /* the command of an implementation that is trusted, to draw expectations from */
} incident;

typedef struct requirement_set {
    bool has[REQUIREMENT_COUNT];
} requirement_set;

typedef struct assessment {
    requirement_set tested, of_incident;
    char text[DIFFERENCE_TEXT_SIZE]; /* what the recorded peer does in the incident; empty if there is none */
    uint64_t packet;
    ghost_time time;
    error_line cause; /* of an incident that was not put to the test, if that lies before the capture */
    ghost_time played_again_from; /* if it took a later start to put the incident to the test; or 0 */
} assessment;

/* Finds the incident, and what the trial put to the test. If that is nothing of the incident, and `may_play`
 * is set, it plays shorter parts that lead up to it; one that fails takes the place of `whole`. False if
 * memory ran out. */
bool trial_assess(const replayer *replay, trial *whole, const incident *wanted, bool may_play,
                  assessment *result);

/* `path` may end in ".case" or ".pcapng". False if a file of that case is `input`, which may be NULL. */
bool trial_find_stem(const char *path, const char *input, char stem[PATH_MAX], error_line *error);
/* False if a file of that case exists. */
bool trial_stem_is_free(const char *stem, error_line *error);
/* Cuts `whole` down to the incident, proves that, and saves it. Fills `kept` with the small case, its
 * expectations, and what the implementation made of it. Call trial_free whatever it returns. */
bool trial_save_incident(const replayer *replay, const trial *whole, const incident *wanted, const char *stem,
                         trial *kept, error_line *error);

#endif
