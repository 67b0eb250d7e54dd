#include "commands.h"
#include "common/memory.h"
#include "demo/demo.h"
#include "hosting/names.h"
#include "support/address.h"
#include "support/options.h"

#include <sodium.h>

enum {
    /* Above the standard's 25 ms, which a busy machine's scheduler can exceed by itself. */
    THRESHOLD = 80000,
    WINDOW = 8, /* a short memory, so that the respawn comes soon after the links recover */
    FRAME_TIME_PER_LINK = 100
};

static uint32_t at_least(uint32_t value, uint32_t floor)
{
    return value > floor ? value : floor;
}

/* One machine plays every peer, and the links grow with the square of their number. So a large game has
 * longer frames, and limits to match. */
static void set_pace(demo_plan *plan, ghost_preset preset)
{
    ghost_game *game = &plan->game;
    ghost_game_init(game);
    ghost_game_set_preset(game, preset);
    uint32_t links = (uint32_t)(plan->peers * (plan->peers - 1));
    uint32_t period = at_least(game->frame_period, links * FRAME_TIME_PER_LINK / 1000 * 1000);
    game->frame_period = period;
    game->ack_deadline = at_least(game->ack_deadline, 2 * period);
    game->forward_deadline = at_least(game->forward_deadline, 2 * period);
    game->ping_deadline = at_least(game->ping_deadline, 2 * period);
    game->echo_deadline = preset ? at_least(game->echo_deadline, game->ping_deadline) : game->ping_deadline;
    game->stale_limit = at_least(game->stale_limit, 8 * period);
    game->member_timeout = at_least(game->member_timeout, 40 * period);
    ghost_settings_init(&plan->ghost);
    plan->ghost.threshold = at_least(at_least(THRESHOLD, game->default_threshold), 2 * period);
    plan->ghost.window = WINDOW;
    plan->lag = plan->ghost.threshold * 5 / 4;
}

static bool set_addresses(demo_plan *plan, bool ipv6, int64_t port, error_line *error)
{
    if (port + plan->peers > UINT16_MAX)
        return error_set(error, "--port: the %d ports after it must be at most 65535", plan->peers);
    for (int id = 0; id <= plan->peers; id++) {
        plan->addresses[id] = ipv6 ? (ghost_address){.ip = {[15] = 1}} : address_from_ipv4(0x7f000001, 0);
        plan->addresses[id].port = (uint16_t)(port ? port + id : 0);
    }
    return true;
}

int demo_command(int argc, char **argv)
{
    demo_plan plan = {0};
    int64_t peers = 6;
    double seconds = 10;
    int64_t port = 0;
    int policy = GHOST_POLICY_SCORED;
    int preset = GHOST_PRESET_NONE;
    const char *capture_path = NULL;
    bool ipv6 = false;
    bool quiet = false;
    const option_spec options[] = {
        {"peers", 'n', "N", "how many bots play, 3 to 64 (default 6)", .integer = &peers,
         .min = DEMO_MIN_PEERS, .max = DEMO_MAX_PEERS},
        {"seconds", 's', "S", "how long they play, 1 to 86400 (default 10)", .decimal = &seconds, .min = 1,
         .max = 86400},
        {"write", 'w', "FILE",
         "write the game as pcapng; - (standard output) and FIFOs get each packet at once",
         .text = &capture_path, .output = OUTPUT_REPLACED},
        {"port", 'p', "PORT", "the server takes this port, and peer N takes PORT+N (default: any free ports)",
         .integer = &port, .min = 1, .max = UINT16_MAX},
        {"ipv6", '6', NULL, "play on ::1 instead of 127.0.0.1", .flag = &ipv6},
        {"trust", 0, "MODE", "open (default), keyed or signed, with new random keys",
         .choice = &plan.trust.trust, .choices = trust_names},
        KEY_LOG_OPTION(plan.trust),
        {"policy", 0, "NAME",
         "how signals are selected: scored (default), or naive, which cannot drain a backlog",
         .choice = &policy, .choices = policy_names},
        {"preset", 0, "NAME", "lan or internet: several frames in flight (default none)", .choice = &preset,
         .choices = preset_names},
        {"quiet", 'q', NULL, "do not tell what happens", .flag = &quiet},
        {0},
    };
    const command_spec spec = {
        .name = "ghost demo",
        .summary =
            "Bots play a game over UDP on loopback, each in its own process. Links are cut and slowed for a\n"
            "while, so the game always has lockstep, a forwarded message, a boot and a respawn. It runs "
            "past\n"
            "--seconds if one of these is still to come, and repeats them every 10 seconds or so.",
        .options = options,
        .epilogue = "Examples:\n"
                    "  ghost demo --write game.pcapng\n"
                    "  ghost demo --write - | ghost-conform check -\n"
                    "  ghost demo --port 27474    # beside: tcpdump -i lo udp portrange 27474-27480"};
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    if (!ghost_crypto_ready())
        return error_reportf(spec.name, "libsodium cannot start");

    plan.peers = (int)peers;
    plan.duration = (ghost_time)(seconds * 1e6);
    plan.policy = (ghost_policy)policy;
    randombytes_buf(plan.trust.keys.game_key, GHOST_KEY_SIZE);
    set_pace(&plan, (ghost_preset)preset);
    error_line error;
    bool ok = set_addresses(&plan, ipv6, port, &error) && trust_options_open_log(&plan.trust, &error) &&
              demo_run(&plan, capture_path, quiet, &error);
    return trust_options_finish(&plan.trust, ok, &error) ? 0 : error_report(spec.name, &error);
}
