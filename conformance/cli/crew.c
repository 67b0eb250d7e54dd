#include "crew.h"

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
    crew *team;
    implementation *tested;
    pthread_t thread;
    bool running;
} worker;

typedef struct outcome {
    bool is_ready, was_tried;
    play_result result;
} outcome;

struct crew {
    const test_case *tests;
    size_t count;
    play_settings settings;
    worker workers[CREW_MAX_JOBS];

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
static void play_patiently(const worker *self, const test_case *test, play_result *result)
{
    const play_settings *settings = &self->team->settings;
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
    crew *team = self->team;
    pthread_mutex_lock(&team->lock);
    while (team->next_to_play < team->count) {
        size_t index = team->next_to_play++;
        outcome *slot = &team->outcomes[index];
        slot->was_tried = team->breakdowns < MOST_BREAKDOWNS && !signals_stop_requested();
        if (slot->was_tried) {
            pthread_mutex_unlock(&team->lock);
            play_patiently(self, &team->tests[index], &slot->result);
            pthread_mutex_lock(&team->lock);
            if (slot->result.verdict != PLAY_UNSUPPORTED && team->breakdowns < MOST_BREAKDOWNS)
                team->breakdowns = implementation_is_broken(self->tested) ? team->breakdowns + 1 : 0;
        } else {
            slot->result.verdict = PLAY_ERROR;
            error_set(&slot->result.reason, "not run, since the %s",
                      signals_stop_requested() ? "run was interrupted"
                                               : "implementation broke down three times in a row");
        }
        slot->is_ready = true;
        pthread_cond_signal(&team->progress);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

/* Fewer threads than asked for will do. */
static bool start_threads(crew *team, size_t jobs, error_line *error)
{
    pthread_attr_t attributes;
    int cause = pthread_attr_init(&attributes);
    if (!cause) {
        pthread_attr_setstacksize(&attributes, STACK_SIZE);
        for (worker *each = team->workers; !cause && each < team->workers + jobs; each++) {
            cause = pthread_create(&each->thread, &attributes, work, each);
            each->running = !cause;
        }
        pthread_attr_destroy(&attributes);
    }
    errno = cause;
    return team->workers[0].running || error_set_errno(error, "cannot start a thread");
}

crew *crew_start(implementation *first, const implementation_settings *others, size_t jobs,
                 const test_case *tests, size_t count, bool udp, error_line *error)
{
    crew *team = calloc(1, sizeof *team + count * sizeof *team->outcomes);
    if (!team) {
        error_set(error, "out of memory");
        return NULL;
    }
    team->tests = tests;
    team->count = count;
    team->settings.udp = udp;
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->progress, NULL);
    jobs = jobs < count ? jobs : count;
    bool started = true;
    for (size_t i = 0; i < jobs && started; i++) {
        team->workers[i] = (worker){.team = team, .tested = i ? implementation_start(others, error) : first};
        started = team->workers[i].tested != NULL;
    }
    if (started && start_threads(team, jobs, error))
        return team;
    crew_finish(team);
    return NULL;
}

bool crew_next(crew *workers, play_result *result)
{
    pthread_mutex_lock(&workers->lock);
    const outcome *slot = &workers->outcomes[workers->next_to_take++];
    while (!slot->is_ready)
        pthread_cond_wait(&workers->progress, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
    *result = slot->result;
    return slot->was_tried;
}

void crew_finish(crew *workers)
{
    for (size_t i = 0; i < CREW_MAX_JOBS; i++) {
        if (workers->workers[i].running)
            pthread_join(workers->workers[i].thread, NULL);
        if (i)
            implementation_stop(workers->workers[i].tested);
    }
    pthread_cond_destroy(&workers->progress);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}
