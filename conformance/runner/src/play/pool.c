#include "runner/pool.h"

#include "support/signals.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_BREAKDOWNS = 3, /* in a row; then the rest is not tried */
    REAL_TIME_ATTEMPTS = 3,
    STACK_SIZE = 8 << 20
};

typedef struct worker {
    play_pool *pool;
    implementation *tested;
    pthread_t thread;
    bool running;
} worker;

typedef struct outcome {
    bool is_ready, was_tried;
    play_result result;
    forms_outcome forms;
} outcome;

struct play_pool {
    const play_task *tasks;
    size_t count;
    play_settings settings;
    worker workers[PLAY_POOL_MAX_JOBS];

    pthread_mutex_t lock; /* of all that follows */
    pthread_cond_t progress;
    size_t next_to_play, next_to_take;
    unsigned breakdowns;
    outcome outcomes[];
};

/* What also fails in virtual time is no fault of the machine. Such a result replaces the real-time one. */
static bool fails_in_virtual_time(const worker *self, const test_case *test, play_result *result)
{
    play_result exact;
    case_play(test, self->tested, &(play_settings){0}, &exact);
    bool fails = exact.verdict == PLAY_FAIL && !*exact.reason.text;
    if (fails) {
        error_set(&exact.reason, "This is from virtual time, which was tried because %s",
                  result->reason.text);
        play_result_free(result);
        *result = exact;
    } else {
        play_result_free(&exact);
    }
    return fails;
}

/* On a real clock, a moment's load can keep a situation from arising. */
static void play_with_retries(const worker *self, const test_case *test, play_result *result)
{
    const play_settings *settings = &self->pool->settings;
    case_play(test, self->tested, settings, result);
    for (int attempt = 1; attempt < REAL_TIME_ATTEMPTS; attempt++) {
        if (!settings->udp || result->verdict != PLAY_ERROR || !result->situation_missed)
            return;
        if (attempt == 1 && fails_in_virtual_time(self, test, result))
            return;
        play_result_free(result);
        case_play(test, self->tested, settings, result);
    }
}

static void *work(void *argument)
{
    const worker *self = argument;
    play_pool *pool = self->pool;
    pthread_mutex_lock(&pool->lock);
    while (pool->next_to_play < pool->count) {
        size_t index = pool->next_to_play++;
        outcome *slot = &pool->outcomes[index];
        slot->was_tried = pool->breakdowns < MOST_BREAKDOWNS && !signals_stop_requested();
        if (slot->was_tried) {
            pthread_mutex_unlock(&pool->lock);
            const play_task *task = &pool->tasks[index];
            if (task->forms)
                forms_play(task->test, self->tested, task->forms, &slot->forms, &slot->result);
            else
                play_with_retries(self, task->test, &slot->result);
            pthread_mutex_lock(&pool->lock);
            if (slot->result.verdict != PLAY_UNSUPPORTED && pool->breakdowns < MOST_BREAKDOWNS)
                pool->breakdowns = slot->forms.broke_down || implementation_is_broken(self->tested)
                                       ? pool->breakdowns + 1
                                       : 0;
        } else {
            slot->result.verdict = PLAY_ERROR;
            error_set(&slot->result.reason, "not run, since the %s",
                      signals_stop_requested() ? "run was interrupted"
                                               : "implementation broke down three times in a row");
        }
        slot->is_ready = true;
        pthread_cond_signal(&pool->progress);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* Fewer threads than asked for will do. */
static bool start_threads(play_pool *pool, size_t jobs, error_line *error)
{
    pthread_attr_t attributes;
    int cause = pthread_attr_init(&attributes);
    if (!cause) {
        pthread_attr_setstacksize(&attributes, STACK_SIZE);
        for (worker *each = pool->workers; !cause && each < pool->workers + jobs; each++) {
            cause = pthread_create(&each->thread, &attributes, work, each);
            each->running = !cause;
        }
        pthread_attr_destroy(&attributes);
    }
    errno = cause;
    return pool->workers[0].running || error_set_errno(error, "cannot start a thread");
}

play_pool *play_pool_start(implementation *first, const implementation_settings *others, size_t jobs,
                           const play_task *tasks, size_t count, bool udp, error_line *error)
{
    play_pool *pool = calloc(1, sizeof *pool + count * sizeof *pool->outcomes);
    if (!pool) {
        error_set(error, "out of memory");
        return NULL;
    }
    pool->tasks = tasks;
    pool->count = count;
    pool->settings.udp = udp;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->progress, NULL);
    jobs = min_size(jobs, count);
    bool started = true;
    for (size_t i = 0; i < jobs && started; i++) {
        pool->workers[i] = (worker){.pool = pool, .tested = i ? implementation_start(others, error) : first};
        started = pool->workers[i].tested != NULL;
    }
    if (started && start_threads(pool, jobs, error))
        return pool;
    play_pool_finish(pool);
    return NULL;
}

bool play_pool_next(play_pool *pool, play_result *result, forms_outcome *forms)
{
    pthread_mutex_lock(&pool->lock);
    const outcome *slot = &pool->outcomes[pool->next_to_take++];
    while (!slot->is_ready)
        pthread_cond_wait(&pool->progress, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    *result = slot->result;
    *forms = slot->forms;
    return slot->was_tried;
}

void play_pool_finish(play_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->count = pool->next_to_play;
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < PLAY_POOL_MAX_JOBS; i++) {
        if (pool->workers[i].running)
            pthread_join(pool->workers[i].thread, NULL);
        if (i)
            implementation_stop(pool->workers[i].tested);
    }
    for (size_t i = pool->next_to_take; i < pool->count; i++) {
        play_result_free(&pool->outcomes[i].result);
        free(pool->outcomes[i].forms.passed.items);
    }
    pthread_cond_destroy(&pool->progress);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
