#include "commands.h"
#include "hosting/game_options.h"
#include "hosting/sockets.h"
#include "hosting/trust_options.h"
#include "narrator.h"
#include "recording.h"
#include "support/address.h"
#include "support/signals.h"

#include <ghost/bootstrap.h>
#include <inttypes.h>
#include <sodium.h>

enum {
    LOOK_PERIOD = 100000,
    DROP_REPORT_PERIOD = 5000000
};

typedef struct server_run {
    ghost_address local;
    int64_t game_id;
    double seconds;
    bool quiet;
    trust_options trust;
    ghost_game game;

    ghost_udp *udp;
    ghost_bootstrap *server;
    recording capture;
    narrator voice;
    int listed;
    uint64_t drops_told;
    ghost_time next_drop_report;
    ghost_address told[WIRE_MAX_ID + 1]; /* by id; a port of 0 stands for not listed */
} server_run;

static void tell_changes(server_run *run)
{
    ghost_bootstrap_stats stats;
    ghost_bootstrap_get_stats(run->server, &stats);
    for (uint32_t id = 1; id <= stats.ids_given; id++) {
        ghost_address address = {.port = 0};
        char text[ADDRESS_TEXT_SIZE];
        bool listed = ghost_bootstrap_is_listed(run->server, (ghost_peer_id)id, &address);
        if (address_equal(&address, &run->told[id]))
            continue;
        run->listed += listed - (run->told[id].port != 0);
        if (listed)
            narrate(&run->voice, "peer %" PRIu32 " %s %s (%d in the game)", id,
                    run->told[id].port ? "moves to" : "joins from", address_format(&address, text),
                    run->listed);
        else
            narrate(&run->voice, "peer %" PRIu32 " is gone (%d in the game)", id, run->listed);
        run->told[id] = address;
    }

    /* A joiner with the wrong key gets no answer, so this is the only place that can say why. */
    char causes[256];
    uint64_t drops = describe_drops(stats.received, causes, sizeof causes);
    if (drops > run->drops_told && ghost_udp_now() >= run->next_drop_report) {
        bool wrong_key =
            stats.received[GHOST_DROPPED_UNAUTHENTIC] || stats.received[GHOST_DROPPED_MISDIRECTED];
        narrate(&run->voice, "datagrams dropped so far: %s%s", causes,
                wrong_key ? " (has a player another key, trust mode or game?)" : "");
        run->drops_told = drops;
        run->next_drop_report = ghost_udp_now() + DROP_REPORT_PERIOD;
    }
}

static void tell_start(const server_run *run)
{
    ghost_address address = ghost_udp_address(run->udp);
    char text[ADDRESS_TEXT_SIZE];
    narrate(&run->voice, "serving %s game %08" PRIx32 " on %s", trust_names[run->trust.trust],
            ghost_bootstrap_game_id(run->server), address_format(&address, text));
    if (is_every_address(&address))
        snprintf(text, sizeof text, "THIS-HOST:%d", address.port);
    if (run->game.mode != GHOST_MODE_I3P)
        narrate(&run->voice, "to join: ghost play %s%s", text, run->trust.key_path ? " --key FILE" : "");
}

static bool create_server(server_run *run, error_line *error)
{
    const key_file *keys = &run->trust.keys;
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    settings.game_id = (uint32_t)run->game_id;
    settings.game = &run->game;
    settings.trust = (ghost_trust)run->trust.trust;
    settings.has_seed = keys->has_server_seed;
    memcpy(settings.seed, keys->server_seed, GHOST_KEY_SIZE);
    memcpy(settings.game_key, keys->game_key, GHOST_KEY_SIZE);
    settings.key_log = key_log_to(run->trust.log);
    ghost_result result = ghost_bootstrap_create(&settings, ghost_udp_now(), &run->server);
    sodium_memzero(&settings, sizeof settings);
    if (result != GHOST_OK)
        return error_set(error, "cannot start: %s", ghost_result_text(result));
    const uint8_t *public_key = ghost_bootstrap_public_key(run->server);
    if (public_key && keys->has_server_key && memcmp(public_key, keys->server_key, GHOST_KEY_SIZE) != 0)
        return error_set(
            error, "%s: lacks the seed of its server key; give the file that 'ghost key --server' wrote",
            run->trust.key_path);
    return true;
}

static bool serve(server_run *run, error_line *error)
{
    ghost_udp_settings settings;
    ghost_udp_settings_init(&settings);
    settings.local = run->local;
    if (!trust_options_load(&run->trust, error))
        return false;
    run->udp = open_udp(&settings, error);
    if (!run->udp || !create_server(run, error) ||
        !recording_open(&run->capture, "ghost bootstrap", run->udp, error))
        return false;
    signals_catch_stop();
    run->voice = narrator_start(run->capture.path, run->quiet);
    tell_start(run);
    ghost_time end = run->seconds > 0 ? ghost_udp_now() + (ghost_time)(run->seconds * 1e6) : GHOST_NEVER;
    while (!signals_stop_requested() && !recording_has_failed(&run->capture) && ghost_udp_now() < end) {
        if (ghost_udp_run(run->udp, ghost_bootstrap_endpoint(run->server), ghost_udp_now() + LOOK_PERIOD) !=
            GHOST_OK)
            return error_set_errno(error, "cannot receive");
        if (!run->quiet)
            tell_changes(run);
        if (!narrator_is_heard(&run->voice, error))
            return false;
    }
    return true;
}

static bool parse_call(server_run *run, int argc, char **argv, int *status)
{
    int64_t port = GHOST_DEFAULT_PORT;
    bool has_port = false;
    bool has_address = false;
    const option_spec own[] = {
        {"port", 'p', "PORT", "listen on this port of every address, IPv4 and IPv6 (default 27474)",
         .integer = &port, .max = UINT16_MAX, .given = &has_port},
        {"listen", 0, "HOST:PORT", "listen on this address alone", .address = &run->local,
         .given = &has_address},
        TRUST_OPTIONS(run->trust),
        {"write", 'w', "FILE", "record the server's traffic as pcapng; - is standard output",
         .text = &run->capture.path, .output = OUTPUT_REPLACED},
        {"seconds", 's', "S", "stop after this long (default: run until Ctrl-C)", .decimal = &run->seconds,
         .min = 0.1, .max = 1e9},
        {"quiet", 'q', NULL, "do not tell who comes and goes", .flag = &run->quiet},
        {"game-id", 0, "N", "the game's id (default: random)", .integer = &run->game_id, .min = 1,
         .max = UINT32_MAX},
    };
    option_spec options[sizeof own / sizeof *own + GAME_OPTION_COUNT + 1] = {{0}};
    game_options parameters;
    memcpy(options, own, sizeof own);
    game_options_describe(&parameters, options + sizeof own / sizeof *own);
    const command_spec spec = {
        .name = "ghost bootstrap",
        .summary = "Runs the bootstrap server of one game. It gives out ids, the game's parameters and "
                   "introductions.\n"
                   "It carries no game traffic, and those who have joined play on without it.",
        .options = options,
        .epilogue = "A TIME is written as 250us, 16ms or 1.5s."};
    command_arguments arguments;
    error_line error;
    bool parsed = options_parse(&spec, argc, argv, &arguments);
    *status = arguments.exit_status;
    if (!parsed)
        return false;
    if (has_port || !has_address)
        run->local.port = (uint16_t)port;
    if (game_options_apply(&parameters, &run->game, &error))
        return true;
    *status = error_report(spec.name, &error);
    return false;
}

int bootstrap_command(int argc, char **argv)
{
    static server_run run; /* too large for the stack */
    int status;
    if (!parse_call(&run, argc, argv, &status))
        return status;
    error_line error;
    bool ok = serve(&run, &error);
    ok = recording_close(&run.capture, ok, &error);
    ok = trust_options_finish(&run.trust, ok, &error);
    ghost_bootstrap_destroy(run.server);
    ghost_udp_close(run.udp);
    return ok ? 0 : error_report("ghost bootstrap", &error);
}
