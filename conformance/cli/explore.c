/* ghost-conform explore: tries an implementation on random games, and keeps a small case of each fault. */
#include "explore/explore.h"
#include "commands.h"
#include "information.h"
#include "session.h"
#include "sim/game/plan.h"
#include "support/progress.h"
#include "support/signals.h"

#include <inttypes.h>
#include <stdlib.h>

static const char program[] = "ghost-conform explore";

enum {
    DEFAULT_GAMES = 100,
    MOST_GAMES = 100000,
    /* In place of a requirement. */
    BREAKDOWN = REQUIREMENT_COUNT
};

typedef struct explore_run {
    session_options options;
    int64_t games, first_seed;
    int preset; /* a ghost_preset */
    const char *folder;
    bool keeps_going;

    session testing;
    progress meter;
    bool is_kept[BREAKDOWN + 1];
    information lines;
} explore_run;

/* A game that was judged and shows nothing new keeps its verdict and tallies, and no exchange. */
static void forget_exchange(play_result *result)
{
    play_result bare = {.verdict = result->verdict, .reason = result->reason};
    memcpy(bare.tallies, result->tallies, sizeof bare.tallies);
    play_result_free(result);
    *result = bare;
}

static void report_game(explore_run *run, const explored_game *drawn, trial *played, const char *saved,
                        json_t *extra)
{
    char name[48];
    char seed[24];
    char path[PATH_MAX + 8];
    snprintf(seed, sizeof seed, "%" PRIu64, drawn->seed);
    snprintf(name, sizeof name, "explore/seed-%s", seed);
    snprintf(path, sizeof path, "%s%s.case", saved && *saved == '-' ? "./" : "", saved ? saved : "");
    const char *const again[] = {"explore",
                                 "--seed",
                                 seed,
                                 "--games",
                                 "1",
                                 run->preset ? "--preset" : NULL,
                                 sim_preset_names[run->preset],
                                 NULL};
    const char *const kept[] = {"run", path, NULL};
    played->test.title = drawn->title;
    trial_list_exercised(played);
    json_object_set_new(extra, "seed", json_integer((json_int_t)drawn->seed));
    run->testing.muted = played->result.verdict == PLAY_PASS;
    if (run->testing.muted && !run->options.write)
        forget_exchange(&played->result);
    if (!run->testing.muted)
        progress_clear(&run->meter);
    session_add(&run->testing,
                &(session_case){.name = name,
                                .test = &played->test,
                                .rerun = saved ? kept : again,
                                .information = *run->lines.text ? run->lines.text : NULL,
                                .extra = extra},
                &played->result);
}

static void report_fault(explore_run *run, const explored_game *drawn, const replayer *replay, trial *whole,
                         json_t *extra)
{
    size_t kind = whole->result.failures.count ? whole->result.failures.items[0].requirement : BREAKDOWN;
    char stem[PATH_MAX];
    snprintf(stem, sizeof stem, "%s/%s-seed-%" PRIu64, run->folder,
             kind == BREAKDOWN ? "breakdown" : requirements[kind].id, drawn->seed);
    trial kept = {0};
    error_line error;
    bool is_saved = false;
    if (!run->is_kept[kind]) {
        const incident wanted = {.keeps_data = true, .thoroughly = true, .reference = reference_invocation()};
        is_saved = trial_save_incident(replay, whole, &wanted, stem, &kept, &error);
        if (is_saved)
            inform_of_saved_case(&kept, stem, &run->lines, extra);
        else
            error_report(program, &error);
    }
    run->is_kept[kind] |= is_saved;
    /* The small case tells it best, unless an implementation that varies has passed that. */
    bool shows_it = is_saved && kept.result.verdict == whole->result.verdict;
    report_game(run, drawn, shows_it ? &kept : whole, shows_it ? stem : NULL, extra);
    trial_free(&kept);
}

/* False if the search should end here. */
static bool explore_game(explore_run *run, uint64_t seed)
{
    implementation *tested = run->testing.tested;
    explored_game drawn;
    trial whole = {0};
    error_line error;
    json_t *extra = json_object();
    run->lines.text[0] = '\0';
    bool is_drawn =
        explore_draw_game(seed, (ghost_preset)run->preset, implementation_features(tested), &drawn, &error);
    replayer replay = {drawn.gathered.games[0], tested, explore_add_odd_datagrams, &drawn};
    if (!is_drawn || !trial_play(&replay, &(excerpt){0}, &(play_settings){0}, &whole, &error)) {
        whole.result.verdict = PLAY_ERROR;
        error_set(&whole.result.reason, "no game could be made of this seed: %s", error.text);
    }
    play_verdict verdict = whole.result.verdict;
    bool broke_down = whole.broke_down;
    if (signals_stop_requested() && verdict == PLAY_ERROR)
        json_decref(extra);
    else if (verdict == PLAY_FAIL || broke_down)
        report_fault(run, &drawn, &replay, &whole, extra);
    else
        report_game(run, &drawn, &whole, NULL, extra);
    trial_free(&whole);
    recorder_free(&drawn.gathered);
    return !signals_stop_requested() &&
           (verdict == PLAY_PASS || (run->keeps_going && verdict != PLAY_UNSUPPORTED));
}

static int parse_and_run(explore_run *run, int argc, char **argv)
{
    const option_spec table[] = {
        {"games", 'n', "N", "how many to play (default 100); Ctrl-C ends the search", .integer = &run->games,
         .min = 1, .max = MOST_GAMES},
        {"seed", 's', "N", "the first game's seed; the rest count up (default 1)",
         .integer = &run->first_seed, .max = 1e15},
        {"preset", 0, "NAME", "play pipelined games: lan or internet (default none)", .choice = &run->preset,
         .choices = sim_preset_names},
        {"save", 0, "FOLDER", "for the cases of faults (default ghost-cases)", .text = &run->folder},
        {"keep-going", 0, NULL, "go on after a fault, and keep a case for each requirement",
         .flag = &run->keeps_going},
        SESSION_OPTIONS(run->options),
        {0},
    };
    const command_spec spec = {
        .name = program,
        .summary = "Tries an implementation on random games. A fault is shrunk to a small case, and saved.",
        .options = table,
        .takes_command = true,
        .epilogue = "Exit status: 0 no violation, 1 a violation or an unmet --require, 2 a wrong call or a "
                    "game that could\n"
                    "not be judged.\n\n"
                    "Example: ghost-conform explore --games 500 -- ghost adapter"};
    command_arguments arguments;
    error_line error;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    if (run->options.udp)
        return error_reportf(program, "shrinking needs virtual time, and not --udp");
    if (run->options.write && run->games != 1)
        return error_reportf(program, "--write needs --games 1");
    if (!*run->folder || strlen(run->folder) > PATH_MAX / 2)
        return error_reportf(program, "--save needs the name of a folder");
    if (!session_open(&run->testing, program, &run->options, &arguments, &error))
        return error_report(program, &error);
    run->meter = progress_start("Exploring");
    for (int64_t done = 0; done < run->games && explore_game(run, (uint64_t)(run->first_seed + done));)
        progress_update(&run->meter, (uint64_t)++done, (uint64_t)run->games);
    progress_clear(&run->meter);
    return session_close(&run->testing);
}

int explore_command(int argc, char **argv)
{
    explore_run *run = calloc(1, sizeof *run);
    if (!run)
        return error_reportf(program, "out of memory");
    run->games = DEFAULT_GAMES;
    run->first_seed = 1;
    run->folder = "ghost-cases";
    int status = parse_and_run(run, argc, argv);
    free(run);
    return status;
}
