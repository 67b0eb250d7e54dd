/* ghost sim: the real library on a simulated network, in virtual time. */
#include "commands.h"

#include "sim/game/report.h"
#include "sim/game/run.h"
#include "sim/recorder.h"
#include "support/options.h"
#include "support/output.h"
#include "support/signals.h"

#include <inttypes.h>
#include <stdlib.h>

#define PROGRAM "ghost sim"

enum {
    MAX_BREACHES = 10 /* each writes a capture */
};

typedef struct {
    const char *source, *json;
    uint64_t seed;
    int64_t seeds, host, duration_us;
    bool has_seed, has_host, list, print, events, check;
    sim_run run;
    progress meter;
    unsigned breaches;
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

static int print_scenario(const request *asked)
{
    char drawn[SIM_RANDOM_TEXT_SIZE];
    const char *text = sim_scenario_builtin_text(asked->source);
    if (sim_is_random(asked->source)) {
        sim_random_scenario(asked->seed, strcmp(asked->source, SIM_RANDOM_CHEAT) == 0, drawn);
        text = drawn;
    }
    if (!text)
        return error_reportf(PROGRAM, "--print takes a built-in scenario, and \"%s\" is none", asked->source);
    fputs(text, stdout);
    return EXIT_SUCCESS;
}

static bool is_standard_output(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static bool check_outputs(const request *asked, error_line *error)
{
    const char *paths[] = {asked->json, asked->run.capture, asked->run.key_log};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        if (!paths[i])
            continue;
        if (output_is_same_file(paths[i], asked->source))
            return error_set(error, "%s is the scenario, and would be overwritten", paths[i]);
        for (size_t j = 0; j < i; j++)
            if (paths[j] && (strcmp(paths[i], paths[j]) == 0 || output_is_same_file(paths[i], paths[j])))
                return error_set(error, "two outputs would both go to %s", paths[i]);
    }
    return !asked->has_host || asked->run.capture || error_set(error, "--host needs --write");
}

static bool load(const request *asked, uint64_t seed, sim_plan *plan, error_line *error)
{
    if (!sim_plan_load(plan, asked->source, seed, error))
        return false;
    if (asked->duration_us)
        plan->scenario.duration_us = (uint64_t)asked->duration_us;
    unsigned peers = plan->scenario.peers;
    return !asked->has_host || !asked->run.capture || asked->host <= peers ||
           error_set(error, "--host %" PRId64 ": this game has hosts 0 to %u", asked->host, peers);
}

/* The capture and the key log are of the first game. */
static bool play_all(request *asked, sim_plan *plan, error_line *error)
{
    sim_run *run = &asked->run;
    for (; run->games_done < run->games; run->games_done++) {
        uint64_t seed = asked->seed + run->games_done;
        if (run->games_done && sim_is_random(asked->source)) {
            sim_plan_free(plan);
            if (!load(asked, seed, plan, error))
                return false;
        }
        if (!sim_play(plan, seed, run, error))
            return false;
        if (run->verdict && run->verdict->broken) {
            progress_clear(&asked->meter);
            sim_capture_breach(plan, seed, run->verdict);
            error_report(PROGRAM, &run->verdict->breach);
            run->verdict->broken = false;
            if (++asked->breaches == MAX_BREACHES)
                break;
        }
        run->capture = run->key_log = NULL;
    }
    return true;
}

static bool write_json(const request *asked, error_line *error)
{
    json_t *report = sim_report_json(asked->source, asked->seed, asked->run.figures);
    bool written = output_json(asked->json, report, error);
    json_decref(report);
    return written;
}

static int simulate(request *asked)
{
    static sim_figures figures;
    error_line error;
    sim_plan plan = {0};
    bool piped = is_standard_output(asked->json) || is_standard_output(asked->run.capture) ||
                 is_standard_output(asked->run.key_log);
    FILE *out = piped ? stderr : stdout;
    sim_verdict verdict = {0};
    asked->meter = progress_start(PROGRAM);
    signals_catch_stop();
    bool good = check_outputs(asked, &error) && load(asked, asked->seed, &plan, &error);
    if (good) {
        asked->seed = asked->has_seed ? asked->seed : plan.scenario.seed;
        asked->run.games = asked->seeds ? (uint64_t)asked->seeds : asked->has_seed ? 1 : plan.seeds;
        asked->run.host = asked->has_host ? (unsigned)asked->host : SIM_WHOLE_NETWORK;
        asked->run.figures = &figures;
        asked->run.events = asked->events ? out : NULL;
        asked->run.meter = asked->events ? NULL : &asked->meter;
        asked->run.verdict = asked->check ? &verdict : NULL;
        good = play_all(asked, &plan, &error);
    }
    progress_clear(&asked->meter);
    sim_plan_free(&plan);
    if (good)
        sim_report_text(out, &figures);
    if (good && asked->check)
        sim_report_verdict(out, &verdict, asked->breaches);
    if (!good || (asked->json && !write_json(asked, &error)))
        return error_report(PROGRAM, &error);
    return asked->breaches ? EXIT_FAILURE : EXIT_SUCCESS;
}

int sim_command(int argc, char **argv)
{
    request asked = {.seed = 1};
    const option_spec options[] = {
        {"seed", 's', "N", "play one game, with this seed", .unsigned_integer = &asked.seed,
         .given = &asked.has_seed},
        {"seeds", 0, "N", "pool this many games, with seeds that count up from the first",
         .integer = &asked.seeds, .min = 1, .max = 1e9},
        {"duration", 0, "TIME", "end each game after this much virtual time",
         .duration_us = &asked.duration_us, .min = 1000, .max = (double)SIM_MAX_TIME_US},
        {"write", 'w', "FILE", "write the first game as a pcapng capture", .text = &asked.run.capture},
        {"host", 0, "N", "capture only what this host sends and receives (0 is the server)",
         .integer = &asked.host, .min = 0, .max = SIM_MAX_NODES - 1, .given = &asked.has_host},
        {"ipv6", '6', NULL, "give the hosts IPv6 addresses", .flag = &asked.run.ipv6},
        {"key-log", 0, "FILE", "write the first game's keys, for the checker and Wireshark",
         .text = &asked.run.key_log},
        {"json", 0, "FILE", "write the figures as JSON", .text = &asked.json},
        {"events", 0, NULL, "print each join, boot, respawn, ban and bond", .flag = &asked.events},
        {"check", 0, NULL, "test Ghost's promises; a breach writes seed-N.pcapng and exits 1",
         .flag = &asked.check},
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
    asked.source = arguments.operands[0];
    return asked.print ? print_scenario(&asked) : simulate(&asked);
}
