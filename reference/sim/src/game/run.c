#include "sim/game/run.h"

#include "sim/game/report.h"
#include "sim/recorder.h"

#include "support/key_file.h"
#include "support/output.h"
#include "support/signals.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    FILE *file;
    char *lines; /* all that were written, since the server and each peer give the same ones */
    size_t size;
} key_log;

static void log_key(void *context, const char *line)
{
    key_log *log = context;
    size_t size = strlen(line);
    if (log->lines && strstr(log->lines, line))
        return;
    fprintf(log->file, "%s\n", line);
    char *lines = realloc(log->lines, log->size + size + 2);
    if (lines) {
        log->size += (size_t)snprintf(lines + log->size, size + 2, "%s\n", line);
        log->lines = lines;
    }
}

static unsigned steps_done(const sim_game *game)
{
    const sim_plan *plan = game->plan;
    uint64_t steps = sim_game_now(game) * SIM_PROGRESS_STEPS / sim_plan_nominal_us(plan);
    if (plan->frames && !plan->scenario.duration_us && game->players[0].peer)
        steps = ghost_frame(game->players[0].peer) * (uint64_t)SIM_PROGRESS_STEPS / plan->frames;
    return steps < SIM_PROGRESS_STEPS && !sim_game_is_over(game) ? (unsigned)steps : SIM_PROGRESS_STEPS;
}

static bool is_broken(const sim_run *run)
{
    return run->verdict && run->verdict->broken;
}

static sim_status play_until(sim_game *game, const sim_run *run, sim_watch *watch, uint64_t until_us)
{
    sim_status status = sim_game_run(game, until_us);
    if (watch)
        sim_watch_sample(watch);

    return signals_stop_requested() || (run->events && ferror(run->events)) ? SIM_STOPPED : status;
}

static sim_status settle(sim_game *game, const sim_run *run, sim_watch *watch)
{
    uint64_t end_us = sim_game_now(game) + game->plan->settle_us;
    sim_status status = SIM_OK;
    while (status == SIM_OK && !is_broken(run) && !sim_watch_has_settled(watch, sim_game_now(game) >= end_us))
        status = play_until(game, run, watch, sim_game_now(game) + game->plan->game.frame_period);
    return status;
}

static sim_status play_out(sim_game *game, const sim_run *run)
{
    sim_meter *meter = run->figures ? sim_meter_create(game, run->figures) : NULL;
    sim_watch *watch = run->verdict ? sim_watch_create(game, run->verdict) : NULL;
    sim_status status = (run->figures && !meter) || (run->verdict && !watch) ? SIM_NO_MEMORY : SIM_OK;
    if (run->events)
        sim_report_events(game, run->events);
    for (unsigned shown = 0; status == SIM_OK && !is_broken(run) && !sim_game_is_over(game);) {
        uint64_t until_us = sim_game_now(game) + SIM_SAMPLE_US;
        bool whole_sample = until_us <= sim_game_end_us(game);
        status = play_until(game, run, watch, whole_sample ? until_us : sim_game_end_us(game));
        if (meter && whole_sample)
            sim_meter_sample(meter);
        unsigned steps = run->progress ? steps_done(game) : 0;
        if (steps > shown) {
            run->progress(run->progress_context, steps - shown);
            shown = steps;
        }
    }
    if (status == SIM_OK && watch && game->plan->settle_us)
        status = settle(game, run, watch);
    sim_watch_destroy(watch);
    return meter && !sim_meter_finish(meter) ? SIM_NO_MEMORY : status;
}

static bool play_recorded(const sim_plan *plan, uint64_t seed, const sim_run *run, sim_game_options *options,
                          error_line *error)
{
    char comment[64];
    snprintf(comment, sizeof comment, "A simulated game, seed %" PRIu64, seed);
    sim_recorder recorder = {.host = run->host, .ipv6 = run->ipv6};
    pcapng_writer_settings settings = {.application = "ghost sim", .comment = comment};
    if (run->capture) {
        recorder.writer = pcapng_writer_open(run->capture, &settings, error);
        if (!recorder.writer)
            return false;
    }
    sim_game *game = sim_game_create(plan, seed, options);
    if (game && recorder.writer)
        sim_recorder_attach(&recorder, game->network);
    sim_status status = game ? play_out(game, run) : SIM_NO_MEMORY;
    sim_game_destroy(game);
    return pcapng_writer_close(recorder.writer, error) &&
           (status == SIM_OK || error_set(error, "seed %" PRIu64 ": %s", seed, sim_status_text(status)));
}

bool sim_play(const sim_plan *plan, uint64_t seed, const sim_run *run, error_line *error)
{
    sim_game_options options = {.ipv6 = run->ipv6};
    if (!run->key_log)
        return play_recorded(plan, seed, run, &options, error);
    key_log log = {.file = strcmp(run->key_log, "-") == 0 ? stdout : key_log_open(run->key_log, error)};
    if (!log.file)
        return false;
    options.key_log = (ghost_key_log){log_key, &log};
    bool played = play_recorded(plan, seed, run, &options, error);
    free(log.lines);
    return output_close(log.file, run->key_log, played ? error : NULL) && played;
}
