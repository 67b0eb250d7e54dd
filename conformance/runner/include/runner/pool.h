/* Plays a list of cases to one or more copies of an implementation, and hands back the results in order. */
#ifndef RUNNER_POOL_H
#define RUNNER_POOL_H

#include "runner/forms.h"

enum {
    PLAY_POOL_MAX_JOBS = 64
};

typedef struct play_task {
    const test_case *test;
    const form_choice *forms; /* to play these forms of it in its place, or NULL */
} play_task;

typedef struct play_pool play_pool;

/* `first` is one of the copies, and stays the caller's. All the arguments must outlive the pool. */
play_pool *play_pool_start(implementation *first, const implementation_settings *others, size_t jobs,
                           const play_task *tasks, size_t count, bool udp, error_line *error);
/* Waits for the next result. False, with an error as the result, for a case that was not tried. `forms` is
 * as from forms_play, and empty for a plain case. */
bool play_pool_next(play_pool *pool, play_result *result, forms_outcome *forms);
/* Cases whose results have not been taken are dropped. */
void play_pool_finish(play_pool *pool);

#endif
