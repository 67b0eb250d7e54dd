/* ghost sim: the real library on a simulated network, in virtual time. */
#include "commands.h"

#include "sim/game/figures.h"
#include "sim/game/report.h"
#include "sim/recorder.h"
#include "support/options.h"
#include "support/output.h"
#include "support/output_guard.h"
#include "support/signals.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PROGRAM "ghost sim"

typedef struct {
    const char *json, *hold_plot, *pair_plot;
    int64_t seeds, host, duration_us, jobs;
    bool has_seed, has_host, list, print, events;
    sim_batch batch;
} request;

static int list_scenarios(void)
{
    static const char *const drawn[] = {SIM_RANDOM, SIM_RANDOM_CHEAT};
    char name[SIM_NAME_SIZE];
    size_t next_drawn = 0;
    for (size_t i = 0; next_drawn < sizeof drawn / sizeof *drawn; i++) {
        const char *source = sim_scenario_builtin(i, name) ? name : drawn[next_drawn++];
        sim_plan plan;
        error_line error;
        if (!sim_plan_load(&plan, source, 1, &error))
            return error_report(PROGRAM, &error);
        printf("%-14s%s\n", source, plan.scenario.about);
        sim_plan_free(&plan);
    }
    return EXIT_SUCCESS;
}

static int print_scenario(const sim_batch *batch)
{
    char drawn[SIM_RANDOM_TEXT_SIZE];
    const char *text = sim_scenario_builtin_text(batch->source);
    if (sim_is_random(batch->source)) {
        sim_random_scenario(batch->first_seed, strcmp(batch->source, SIM_RANDOM_CHEAT) == 0, drawn);
        if (batch->preset)
            sim_random_pipeline(batch->first_seed, batch->preset, drawn);
        text = drawn;
    }
    if (!text)
        return error_reportf(PROGRAM, "--print takes a built-in scenario, and \"%s\" is none", batch->source);
    fputs(text, stdout);
    return EXIT_SUCCESS;
}

/* `out` gets the stream for the text, which gives way to an output that takes standard output. */
static bool check_outputs(const request *asked, FILE **out, error_line *error)
{
    const sim_run *run = &asked->batch.first_game;
    const char *paths[] = {asked->json, asked->hold_plot, asked->pair_plot, run->capture, run->key_log};
    *out = stdout;
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        if (!paths[i])
            continue;
        if (strcmp(paths[i], "-") == 0 && *out == stderr)
            return error_set(error, "two outputs would both go to -");
        if (strcmp(paths[i], "-") == 0)
            *out = stderr;
        else if (!output_can_write(paths[i], error))
            return false;
    }
    return !asked->has_host || run->capture || error_set(error, "--host needs --write");
}

static bool prepare(request *asked, const sim_plan *plan, FILE *out, error_line *error)
{
    sim_batch *batch = &asked->batch;
    if (asked->has_host && asked->host > plan->scenario.peers)
        return error_set(error, "--host %" PRId64 ": this game has hosts 0 to %u", asked->host,
                         plan->scenario.peers);
    batch->plan = plan;
    batch->first_seed = asked->has_seed ? batch->first_seed : plan->scenario.seed;
    batch->games = asked->seeds ? (uint64_t)asked->seeds : asked->has_seed ? 1 : plan->seeds;
    batch->duration_us = (uint64_t)asked->duration_us;
    batch->jobs = (unsigned)asked->jobs;
    batch->show_progress = !asked->events;
    batch->first_game.host = asked->has_host ? (unsigned)asked->host : SIM_WHOLE_NETWORK;
    batch->first_game.events = asked->events ? out : NULL;
    return true;
}

static bool write_json(const request *asked, error_line *error)
{
    if (!asked->json)
        return true;
    json_t *report = sim_report_json(&asked->batch);
    bool written = output_json(asked->json, report, error);
    json_decref(report);
    return written;
}

static bool write_plot(const char *path, void (*draw)(FILE *, const sim_batch *), const sim_batch *batch,
                       error_line *error)
{
    FILE *file = path ? output_open(path, error) : NULL;
    if (file)
        draw(file, batch);
    return !path || (file && output_close(file, path, error));
}

static int simulate(request *asked)
{
    sim_batch *batch = &asked->batch;
    error_line error;
    sim_plan plan = {0};
    FILE *out;
    signals_catch_stop();
    bool good = check_outputs(asked, &out, &error) &&
                sim_plan_load_preset(&plan, batch->source, batch->first_seed, batch->preset, &error) &&
                prepare(asked, &plan, out, &error) && sim_play_batch(batch, &error);
    if (good) {
        for (size_t i = 0; i < batch->breach_count && i < SIM_MAX_BREACHES; i++)
            error_report(PROGRAM, &batch->breaches[i].text);
        sim_report_text(out, batch);
        good = write_json(asked, &error) &&
               write_plot(asked->hold_plot, sim_draw_hold_delays, batch, &error) &&
               write_plot(asked->pair_plot, sim_draw_pairs, batch, &error);
    }
    sim_plan_free(&plan);
    if (!good)
        return error_report(PROGRAM, &error);
    return batch->breach_count ? EXIT_FAILURE : EXIT_SUCCESS;
}

int sim_command(int argc, char **argv)
{
    static request asked;
    int preset = GHOST_PRESET_NONE;
    asked.batch.first_seed = 1;
    const option_spec options[] = {
        {"seed", 's', "N", "play one game, with this seed", .unsigned_integer = &asked.batch.first_seed,
         .given = &asked.has_seed},
        {"seeds", 0, "N", "pool this many games, with seeds that count up from the first",
         .integer = &asked.seeds, .min = 1, .max = 1e9},
        {"preset", 0, "NAME",
         "lan or internet, in place of the scenario's; random also draws a depth and range",
         .choice = &preset, .choices = sim_preset_names},
        {"duration", 0, "TIME", "end each game after this much virtual time",
         .duration_us = &asked.duration_us, .min = 1000, .max = (double)SIM_MAX_TIME_US},
        {"write", 'w', "FILE", "write the first game as a pcapng capture",
         .text = &asked.batch.first_game.capture, .output = OUTPUT_REPLACED},
        {"host", 0, "N", "capture only what this host sends and receives (0 is the server)",
         .integer = &asked.host, .min = 0, .max = SIM_MAX_NODES - 1, .given = &asked.has_host},
        {"ipv6", '6', NULL, "give the hosts IPv6 addresses", .flag = &asked.batch.first_game.ipv6},
        {"key-log", 0, "FILE", "append the first game's keys, for the checker and Wireshark",
         .text = &asked.batch.first_game.key_log, .output = OUTPUT_KEY_LOG},
        {"json", 0, "FILE", "write the figures as JSON", .text = &asked.json, .output = OUTPUT_REPLACED},
        {"plot-holds", 0, "FILE", "draw each peer's hold delays as SVG", .text = &asked.hold_plot,
         .output = OUTPUT_REPLACED},
        {"plot-pairs", 0, "FILE", "draw who played with whom as SVG", .text = &asked.pair_plot,
         .output = OUTPUT_REPLACED},
        {"jobs", 'j', "N", "play this many games at a time (default: one for each processor)",
         .integer = &asked.jobs, .min = 1, .max = SIM_MAX_JOBS},
        {"events", 0, NULL, "print each join, boot, respawn, ban and bond", .flag = &asked.events},
        {"check", 0, NULL, "test Ghost's promises; a breach writes seed-N.pcapng and exits 1",
         .flag = &asked.batch.check},
        {"list", 0, NULL, "list the built-in scenarios", .flag = &asked.list},
        {"print", 0, NULL, "print a built-in scenario's text, to start your own from", .flag = &asked.print},
        {0},
    };
    const command_spec spec = {
        .name = PROGRAM,
        .operands = "SCENARIO",
        .summary = "Plays a game of real peers on a simulated network, in virtual time.",
        .options = options,
        .max_operands = 1,
        .epilogue = "SCENARIO is a built-in name or a file. A FILE may be - for standard "
                    "output."};
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    if (asked.list)
        return list_scenarios();
    if (!arguments.operand_count)
        return error_reportf(PROGRAM, "name a scenario or a file; --list shows the built-in ones");
    asked.batch.preset = (ghost_preset)preset;
    asked.batch.source = arguments.operands[0];
    return asked.print ? print_scenario(&asked.batch) : simulate(&asked);
}
