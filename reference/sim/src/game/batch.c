#include "sim/game/batch.h"

#include "common/minmax.h"
#include "sim/recorder.h"
#include "support/progress.h"
#include "support/system.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct {
    sim_batch *batch;
    pthread_mutex_t lock; /* for all below, and the batch's results */
    uint64_t next_game, steps_done;
    progress meter;
    bool failed;
    error_line error;
} shared_work;

static void add_progress(void *context, unsigned steps)
{
    shared_work *work = context;
    pthread_mutex_lock(&work->lock);
    work->steps_done += steps;
    progress_update(&work->meter, work->steps_done, work->batch->games * SIM_PROGRESS_STEPS);
    pthread_mutex_unlock(&work->lock);
}

static bool play_seed(const sim_batch *batch, uint64_t seed, const sim_run *run, error_line *error)
{
    bool drawn = sim_is_random(batch->source);
    sim_plan plan;
    if (!drawn)
        plan = *batch->plan;
    else if (!sim_plan_load_preset(&plan, batch->source, seed, batch->preset, error))
        return false;
    if (batch->duration_us)
        plan.scenario.duration_us = batch->duration_us;
    bool played = sim_play(&plan, seed, run, error);
    if (drawn)
        sim_plan_free(&plan);
    return played;
}

static void add_verdict(sim_batch *batch, uint64_t seed, const sim_verdict *verdict)
{
    for (size_t i = 0; i < SIM_PROMISE_COUNT; i++)
        batch->tested[i] += verdict->tested[i];
    if (!verdict->broken)
        return;
    size_t index = min_size(batch->breach_count, SIM_MAX_BREACHES);
    batch->breach_count++;
    for (; index && batch->breaches[index - 1].seed > seed; index--)
        if (index < SIM_MAX_BREACHES)
            batch->breaches[index] = batch->breaches[index - 1];
    if (index < SIM_MAX_BREACHES)
        batch->breaches[index] = (struct sim_breach){seed, verdict->breach};
}

static void *play_games(void *context)
{
    shared_work *work = context;
    sim_batch *batch = work->batch;
    sim_figures *figures = calloc(1, sizeof *figures);
    pthread_mutex_lock(&work->lock);
    if (!figures && !work->failed)
        work->failed = !error_set(&work->error, "out of memory");
    while (!work->failed && work->next_game < batch->games) {
        sim_run run = batch->first_game;
        if (work->next_game)
            run.capture = run.key_log = NULL;
        uint64_t seed = batch->first_seed + work->next_game++;
        pthread_mutex_unlock(&work->lock);

        sim_verdict verdict = {0};
        error_line error;
        run.figures = figures;
        run.verdict = batch->check ? &verdict : NULL;
        run.progress = batch->show_progress ? add_progress : NULL;
        run.progress_context = work;
        bool played = play_seed(batch, seed, &run, &error);

        pthread_mutex_lock(&work->lock);
        add_verdict(batch, seed, &verdict);
        if (!played && !work->failed)
            work->error = error;
        work->failed |= !played;
    }
    if (figures)
        sim_figures_add(&batch->figures, figures);
    pthread_mutex_unlock(&work->lock);
    free(figures);
    return NULL;
}

/* A game is the same each time, so only one that went wrong needs recording. */
static void capture_breach(const sim_batch *batch, struct sim_breach *breach)
{
    char path[64];
    snprintf(path, sizeof path, "seed-%" PRIu64 ".pcapng", breach->seed);
    sim_verdict again = {0};
    error_line outcome;
    sim_run run = {.verdict = &again, .capture = path, .host = SIM_WHOLE_NETWORK};
    if (play_seed(batch, breach->seed, &run, &outcome))
        error_set(&outcome, "the capture is %s", path);
    error_set(&breach->text, "seed %" PRIu64 ": %s (%s)", breach->seed, breach->text.text, outcome.text);
}

static uint64_t count_jobs(const sim_batch *batch)
{
    uint64_t jobs = batch->jobs ? batch->jobs : system_processor_count();
    if (batch->first_game.events)
        return 1;
    jobs = min_size(jobs, SIM_MAX_JOBS);
    return jobs < batch->games ? jobs : batch->games;
}

bool sim_play_batch(sim_batch *batch, error_line *error)
{
    shared_work work = {
        .batch = batch, .lock = PTHREAD_MUTEX_INITIALIZER, .meter = progress_start("ghost sim")};
    pthread_t helpers[SIM_MAX_JOBS];
    size_t helper_count = 0;
    while (helper_count + 1 < count_jobs(batch) &&
           !pthread_create(&helpers[helper_count], NULL, play_games, &work))
        helper_count++;
    play_games(&work);
    while (helper_count)
        pthread_join(helpers[--helper_count], NULL);
    progress_clear(&work.meter);
    if (work.failed)
        return error_set(error, "%s", work.error.text);
    for (size_t i = 0; i < batch->breach_count && i < SIM_MAX_BREACHES; i++)
        capture_breach(batch, &batch->breaches[i]);
    return true;
}
