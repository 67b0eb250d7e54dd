/* ghost-conform replay: plays any capture to an implementation, in one peer's place. */
#include "check/reading.h"
#include "commands.h"
#include "information.h"
#include "session.h"

#include "support/parse.h"

#include <inttypes.h>
#include <stdlib.h>

static const char program[] = "ghost-conform replay";

typedef struct replay_run {
    session_options options;
    reading_settings reading;
    int64_t peer, first_packet, last_packet, chosen_packet;
    const char *game, *save;
    bool keeps_data, replaces;

    char stem[PATH_MAX];
    error_line name; /* of the capture */
    recorder gathered;
    int64_t first_ns; /* of the capture */
    /* The recorded peer's first in each game, or its nearest to the chosen packet. */
    size_t violation_count;
    judge_violation violations[RECORDING_MAX_GAMES];
    information lines;
} replay_run;

static judge_violation *recorded_violation(replay_run *run, uint32_t game)
{
    for (size_t i = 0; i < run->violation_count; i++)
        if (run->violations[i].game == game)
            return &run->violations[i];
    return NULL;
}

static void on_violation(void *context, const judge_violation *violation)
{
    replay_run *run = context;
    if (violation->peer != run->peer || !recorder_takes_packet(&run->gathered, violation->packet))
        return;
    judge_violation *known = recorded_violation(run, violation->game);
    if (!known && run->violation_count < RECORDING_MAX_GAMES)
        run->violations[run->violation_count++] = *violation;
    else if (known && run->chosen_packet &&
             llabs((int64_t)violation->packet - run->chosen_packet) <
                 llabs((int64_t)known->packet - run->chosen_packet))
        *known = *violation;
}

static incident incident_of(replay_run *run, const recording *game)
{
    const judge_violation *violation = recorded_violation(run, recording_get_outline(game).game);
    return (incident){.packet = (uint64_t)run->chosen_packet,
                      .violation_packet = violation ? violation->packet : 0,
                      .violated = violation ? violation->requirement : 0,
                      .keeps_data = run->keeps_data,
                      .reference = reference_invocation()};
}

static bool after_frame(void *context, const capture_frame *frame, error_line *error)
{
    const replay_run *run = context;
    (void)frame;
    return !run->gathered.failed || error_set(error, "%s", run->gathered.failure.text);
}

static int report_absence(const replay_run *run, const reading *input)
{
    const char *name = reading_name(input);
    const recorder *gathered = &run->gathered;
    if (!gathered->datagrams && !gathered->cut_datagrams) {
        error_line line;
        reading_describe_no_traffic(input, &line);
        error_report(program, &line);
        return CONFORM_NO_TRAFFIC;
    }
    if (gathered->cut_datagrams > gathered->datagrams)
        return error_reportf(program, "%s: its datagrams are cut short; capture whole packets", name);
    error_line others = {""};
    for (size_t i = 0; i < gathered->senders.count; i++)
        error_set(&others, "%s%s%u", others.text, i ? ", " : "; it has ", gathered->senders.ids[i]);
    return error_reportf(program, "%s: peer %u is not in %s%s%s", name, gathered->peer,
                         run->game ? "game " : "this capture", run->game ? run->game : "", others.text);
}

/* Returns an exit status, which is CONFORM_CLEAN if there is something to play. */
static int read_capture(replay_run *run)
{
    run->gathered.peer = (ghost_peer_id)run->peer;
    run->gathered.first_packet = (uint64_t)run->first_packet;
    run->gathered.last_packet = (uint64_t)run->last_packet;
    run->reading.after_frame = after_frame;
    run->reading.callbacks = (judge_settings){.context = run, .on_violation = on_violation};
    reading input;
    error_line error;
    int status = CONFORM_CLEAN;
    bool is_open = reading_open(&input, &run->reading, &error);
    if (is_open)
        recorder_listen(&run->gathered, judge_trace(input.engine));
    if (!is_open || !reading_run(&input, &error))
        status = error_report(program, &error);
    else if (!run->gathered.game_count)
        status = report_absence(run, &input);
    run->first_ns = input.first_ns;
    error_set(&run->name, "%s", reading_name(&input));
    reading_close(&input);
    return status;
}

static moment_text time_text(const replay_run *run, const replayer *replay, ghost_time time)
{
    return format_moment(recording_moment_at(replay->game, time, run->first_ns));
}

static void describe_comparison(replay_run *run, const replayer *replay, const trial *whole, json_t *extra)
{
    comparison compared;
    if (whole->broke_down || whole->result.verdict == PLAY_UNSUPPORTED ||
        !trial_compare(replay, whole, &compared))
        return;
    json_object_set_new(extra, "decisions",
                        json_pack("{sIsI}", "recorded", (json_int_t)compared.recorded, "repeated",
                                  (json_int_t)compared.repeated));
    if (!compared.differs) {
        inform(&run->lines, "It made the recorded peer's %zu drops, respawns and bans, and its deliveries.",
               compared.recorded);
        json_object_set_new(extra, "difference", json_null());
        return;
    }
    uint64_t packet = recording_packet_at(replay->game, compared.time);
    inform(&run->lines, "It made %zu of the recorded peer's %zu drops, respawns and bans.", compared.repeated,
           compared.recorded);
    inform(&run->lines,
           "First difference, which is no violation by itself, near packet %" PRIu64
           " of the capture, at %s: %s.",
           packet, time_text(run, replay, compared.time).text, compared.text);
    json_object_set_new(extra, "difference",
                        json_pack("{sIsIss}", "packet", (json_int_t)packet, "game_time",
                                  (json_int_t)compared.time, "message", compared.text));
}

static void describe(replay_run *run, const replayer *replay, const trial *whole, json_t *extra)
{
    recording_outline outline = recording_get_outline(replay->game);
    const test_case *test = &whole->test;
    inform(&run->lines, "Played %zu datagrams and %zu commands, from %s to %s.", test->packets.count,
           test->commands.count, time_text(run, replay, whole->begin).text,
           time_text(run, replay, test->elapsed + test->end).text);
    json_t *assumed = json_array();
    for (size_t i = 0; i < test->notes.count; i++) {
        inform(&run->lines, "Assumed: %s", test->notes.items[i]);
        json_array_append_new(assumed, json_string(test->notes.items[i]));
    }
    json_object_set_new(extra, "assumed", assumed);
    const judge_violation *violation = recorded_violation(run, outline.game);
    if (violation)
        inform(&run->lines, "The recorded peer broke %s at packet %" PRIu64 " of the capture.",
               requirements[violation->requirement].id, violation->packet);
    describe_comparison(run, replay, whole, extra);
    const play_failure *failure = whole->result.failures.items;
    if (whole->result.failures.count && test->elapsed + failure->time < whole->begin)
        inform(&run->lines,
               "The first violation is in the made-up part. The packet numbers below are the replay's.");
    else if (whole->result.failures.count)
        inform(&run->lines,
               "The first violation is near packet %" PRIu64
               " of the capture, at %s. The packet numbers below are the replay's.",
               recording_packet_at(replay->game, test->elapsed + failure->time),
               time_text(run, replay, test->elapsed + failure->time).text);
}

/* A replay that put none of its incident's requirements to the test is no pass. */
static void assess_and_describe(replay_run *run, const replayer *replay, trial *whole, json_t *extra)
{
    incident wanted = incident_of(run, replay->game);
    play_result *result = &whole->result;
    assessment found;
    bool is_assessed = result->verdict != PLAY_UNSUPPORTED &&
                       trial_assess(replay, whole, &wanted, !run->options.udp, &found);
    describe(run, replay, whole, extra);
    if ((is_assessed &&
         inform_of_assessment(&found, time_text(run, replay, found.time).text, &run->lines, extra)) ||
        result->verdict != PLAY_PASS)
        return;
    result->verdict = PLAY_ERROR;
    result->situation_missed = is_assessed;
    error_set(&result->reason, "%s",
              is_assessed
                  ? "the situation did not arise: none of the incident's requirements was put to the test"
                  : "out of memory");
    if (is_assessed && *found.cause.text)
        error_set(&result->reason, "%s; %s", result->reason.text, found.cause.text);
}

static bool save(replay_run *run, const replayer *replay, const trial *whole, json_t *extra,
                 error_line *error)
{
    incident wanted = incident_of(run, replay->game);
    if (whole->result.verdict == PLAY_UNSUPPORTED)
        return error_set(error, "no case is saved: %s", whole->result.reason.text);
    trial kept;
    bool saved = trial_save_incident(replay, whole, &wanted, run->stem, &kept, error);
    if (saved)
        inform_of_saved_case(&kept, run->stem, &run->lines, extra);
    trial_free(&kept);
    return saved;
}

static void add_to_report(replay_run *run, session *testing, const recording *game, trial *whole,
                          json_t *extra)
{
    char name[64];
    char title[64];
    char peer[24];
    char id[16];
    char first[24];
    char last[24];
    char chosen[24];
    snprintf(id, sizeof id, "%08" PRIx32, recording_get_outline(game).game);
    snprintf(peer, sizeof peer, "%" PRId64, run->peer);
    snprintf(first, sizeof first, "%" PRId64, run->first_packet);
    snprintf(last, sizeof last, "%" PRId64, run->last_packet);
    snprintf(chosen, sizeof chosen, "%" PRId64, run->chosen_packet);
    snprintf(name, sizeof name, "replay/%s-as-%s", id, peer);
    snprintf(title, sizeof title, "Peer %s of game %s", peer, id);
    whole->test.title = title;
    const char *const more[][2] = {{"--as", peer},
                                   {"--game", run->game || run->gathered.game_count > 1 ? id : NULL},
                                   {"--from", run->first_packet ? first : NULL},
                                   {"--to", run->last_packet ? last : NULL},
                                   {"--at", run->chosen_packet ? chosen : NULL}};
    const path_list *files = &run->reading.files;
    const char **rerun = calloc(files->count + 2 + 2 * (sizeof more / sizeof *more), sizeof *rerun);
    if (rerun) {
        rerun[0] = "replay";
        memcpy(rerun + 1, files->paths, files->count * sizeof *rerun);
    }
    for (size_t i = 0, count = 1 + files->count; rerun && i < sizeof more / sizeof *more; i++) {
        if (more[i][1]) {
            rerun[count++] = more[i][0];
            rerun[count++] = more[i][1];
        }
    }
    trial_list_exercised(whole);
    session_add(testing,
                &(session_case){.name = name,
                                .test = &whole->test,
                                .rerun = rerun,
                                .information = *run->lines.text ? run->lines.text : NULL,
                                .extra = extra},
                &whole->result);
    whole->test.title = NULL;
    free(rerun);
}

/* `refusal` is empty if the game can be played. */
static void replay_game(replay_run *run, session *testing, const recording *game, error_line refusal)
{
    replayer replay = {.game = game, .tested = testing->tested};
    trial whole = {0};
    json_t *extra = json_object();
    error_line error;
    run->lines.text[0] = '\0';
    if (!*refusal.text &&
        trial_play(&replay, &(excerpt){0}, &(play_settings){.udp = run->options.udp}, &whole, &refusal)) {
        assess_and_describe(run, &replay, &whole, extra);
        if (run->save && !save(run, &replay, &whole, extra, &error))
            testing->failed_output = error_report(program, &error);
    } else {
        whole.result.verdict = PLAY_ERROR;
        whole.result.reason = refusal;
    }
    add_to_report(run, testing, game, &whole, extra);
    trial_free(&whole);
}

static int replay_games(replay_run *run, const command_arguments *arguments)
{
    const recorder *gathered = &run->gathered;
    error_line refusals[RECORDING_MAX_GAMES];
    error_line error = {""};
    size_t playable = 0;
    for (size_t i = 0; i < gathered->game_count; i++) {
        refusals[i].text[0] = '\0';
        playable += recording_prepare(gathered->games[i], &refusals[i]);
        error_set(&error, "%s %08" PRIx32, error.text, recording_get_outline(gathered->games[i]).game);
    }
    if (!playable)
        return error_reportf(program, "%s: %s", run->name.text, refusals[0].text);
    if (gathered->game_count > 1 && (run->save || run->options.write))
        return error_reportf(program, "%s needs one game; choose it with --game from%s",
                             run->save ? "--save" : "--write", error.text);
    session testing;
    if (!session_open(&testing, program, &run->options, arguments, &error))
        return error_report(program, &error);
    reading_print_numbering(testing.out, &run->reading);
    for (size_t i = 0; i < gathered->game_count; i++)
        replay_game(run, &testing, gathered->games[i], refusals[i]);
    return session_close(&testing);
}

static bool call_makes_sense(replay_run *run, const command_arguments *arguments, error_line *error)
{
    const session_options *options = &run->options;
    for (size_t i = 0; i < run->reading.files.count; i++) {
        const char *path = run->reading.files.paths[i];
        const char *input = strcmp(path, "-") == 0 ? "/dev/stdin" : path;
        if (run->save && !trial_find_stem(run->save, input, run->stem, error))
            return false;
    }
    if (!run->peer)
        return error_set(error, "say whose place the implementation takes, with --as PEER");
    if (!arguments->command_count && !options->listen)
        return error_set(error, "name the implementation after '--', as in: %s FILE --as 2 -- ghost adapter",
                         program);
    if (run->last_packet && run->last_packet < run->first_packet)
        return error_set(error, "--to is before --from");
    if (run->chosen_packet && (run->chosen_packet < run->first_packet ||
                               (run->last_packet && run->chosen_packet > run->last_packet)))
        return error_set(error, "--at is outside --from and --to");
    if (!run->save && run->keeps_data)
        return error_set(error, "--keep-data needs --save");
    if (run->save && options->udp)
        return error_set(error, "--save needs virtual time, and not --udp");
    uint8_t id[sizeof(uint32_t)] = {0};
    if (run->game &&
        !parse_hex(run->game + (strncmp(run->game, "0x", 2) == 0 ? 2 : 0), id, sizeof id, NULL, error))
        return error_prefix(error, "--game");
    run->gathered.only_game = wire_load_u32(id);
    return !run->save || run->replaces || trial_stem_is_free(run->stem, error);
}

static int parse_and_run(replay_run *run, int argc, char **argv)
{
    const option_spec table[] = {
        {"as", 0, "PEER", "the id of the peer whose place is taken", .integer = &run->peer, .min = 1,
         .max = WIRE_MAX_ID},
        {"game", 0, "ID", "only this game, in 8 hex digits (default: each that has the peer)",
         .text = &run->game},
        {"from", 0, "PACKET", "ignore the packets before this one", .integer = &run->first_packet},
        {"to", 0, "PACKET", "ignore the packets after this one", .integer = &run->last_packet},
        {"save", 0, "CASE", "keep the incident as CASE.case and CASE.pcapng, with nothing private",
         .text = &run->save},
        {"at", 0, "PACKET", "the incident is here", .integer = &run->chosen_packet},
        {"keep-data", 0, NULL, "with --save: do not blank chat and the data of moves",
         .flag = &run->keeps_data},
        {"force", 0, NULL, "with --save: replace a case of that name", .flag = &run->replaces},
        SESSION_OPTIONS(run->options),
        {0},
    };
    const command_spec spec = {
        .name = program,
        .operands = "FILE...|-",
        .summary = "Plays a capture to an implementation in one peer's place, and judges what it does.",
        .options = table,
        .min_operands = 1,
        .max_operands = OPERANDS_UNLIMITED,
        .takes_command = true,
        .epilogue =
            "Exit status: 0 no violation, 1 a violation or an unmet --require, 2 a wrong call, a peer that "
            "cannot\n"
            "be replayed or an incident that was not put to the test, 3 no Ghost/I3P traffic.\n\n"
            "Example: ghost-conform replay game.pcapng --as 2 --save cases/lost-boot -- ghost adapter"};
    command_arguments arguments;
    error_line error;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    run->reading.files = path_list_of(&arguments);
    if (!call_makes_sense(run, &arguments, &error))
        return error_report(program, &error);
    int status = read_capture(run);
    return status == CONFORM_CLEAN ? replay_games(run, &arguments) : status;
}

int replay_command(int argc, char **argv)
{
    replay_run *run = calloc(1, sizeof *run);
    if (!run)
        return error_reportf(program, "out of memory");
    int status = parse_and_run(run, argc, argv);
    recorder_free(&run->gathered);
    free(run);
    return status;
}
