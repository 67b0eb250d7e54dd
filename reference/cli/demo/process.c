/* The demo's server and bots. */
#include "demo/demo.h"
#include "hosting/sockets.h"
#include "hosting/steering.h"
#include "support/signals.h"
#include "wire/datagram.h"

#include <errno.h>
#include <ghost/bootstrap.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

enum {
    LOOK_PERIOD = 50000,
    DUELLISTS = 6, /* the others keep to themselves, which keeps a large game light */
    DUEL_FRAMES = 80,
    REST_FRAMES = 48,
    /* Distances, in radii. */
    HOME_DISTANCE = 8,
    ROW_DISTANCE = 16
};

typedef struct demo_bot {
    demo_process *process;
    ghost_peer *peer;
    ghost_point position;
    uint32_t moves;
    ghost_time next_move; /* GHOST_NEVER while one is being played */
    bool leaving, gone;
} demo_bot;

_Static_assert(sizeof(demo_report) + GHOST_MAX_DATAGRAM <= PIPE_BUF, "reports must not interleave");

static demo_scene current_scene(const demo_process *process)
{
    return (demo_scene)atomic_load(process->plan->scene);
}

/* The copy goes before the datagram does, so the capture has each cause before its effect. */
static void report(void *context, const ghost_udp_packet *packet)
{
    demo_process *process = context;
    if (!packet->outgoing)
        return;
    struct {
        demo_report head;
        uint8_t data[GHOST_MAX_DATAGRAM];
    } whole = {
        {ghost_udp_now(), process->plan->addresses[process->id], packet->remote, (uint16_t)packet->size},
        {0}};
    memcpy(whole.data, packet->data, packet->size);
    ssize_t written;
    do
        written = write(process->reports, &whole, sizeof whole.head + packet->size);
    while (written < 0 && errno == EINTR);
    process->orphaned |= written < 0;
}

/* Datagrams are lost or held at the far end of a link, so a live capture holds all that the demo's own does.
 */
static ghost_time impair(void *context, const ghost_udp_packet *packet)
{
    const demo_process *process = context;
    wire_header header;
    wire_fault fault;
    if (packet->outgoing ||
        ghost_wire_read_header((wire_bytes){packet->data, packet->size}, &header, &fault) != WIRE_OK)
        return 0;
    bool has_hero = header.sender == HERO || header.recipient == HERO;
    bool has_rival = header.sender == RIVAL || header.recipient == RIVAL;
    demo_scene scene = current_scene(process);
    if (scene == SCENE_CUT && has_hero && has_rival)
        return GHOST_NEVER;
    return scene == SCENE_LAG && has_rival ? process->plan->lag : 0;
}

bool demo_process_open(demo_process *process, const ghost_address *local, error_line *error)
{
    ghost_udp_settings settings;
    ghost_udp_settings_init(&settings);
    settings.local = *local;
    settings.record = report;
    settings.impair = impair;
    settings.context = process;
    process->udp = open_udp(&settings, error);
    return process->udp;
}

static bool should_stop(const demo_process *process)
{
    return signals_stop_requested() || current_scene(process) == SCENE_LEAVE;
}

static bool drive(demo_process *process, ghost_endpoint endpoint, ghost_time until, error_line *error)
{
    ghost_time look = ghost_udp_now() + LOOK_PERIOD;
    return ghost_udp_run(process->udp, endpoint, until < look ? until : look) == GHOST_OK ||
           error_set_errno(error, "cannot receive");
}

static bool serve(demo_process *process, error_line *error)
{
    const demo_plan *plan = process->plan;
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    settings.game = &plan->game;
    settings.trust = (ghost_trust)plan->trust.trust;
    memcpy(settings.game_key, plan->trust.keys.game_key, GHOST_KEY_SIZE);
    settings.key_log = key_log_to(plan->trust.log);
    ghost_bootstrap *server;
    ghost_result result = ghost_bootstrap_create(&settings, ghost_udp_now(), &server);
    bool ok = result == GHOST_OK || error_set(error, "%s", ghost_result_text(result));
    pid_t parent = getppid();
    /* It stays to hear the goodbyes, but not for those that will never come. */
    for (ghost_time end = GHOST_NEVER;
         ok && !process->orphaned && getppid() == parent && ghost_udp_now() < end;) {
        ghost_bootstrap_stats stats;
        ghost_bootstrap_get_stats(server, &stats);
        if (should_stop(process) && !stats.listed)
            break;
        if (should_stop(process) && end == GHOST_NEVER)
            end = ghost_udp_now() + 2000000;
        ok = drive(process, ghost_bootstrap_endpoint(server), end, error);
    }
    ghost_bootstrap_destroy(server);
    return ok;
}

static bool plays_with(const demo_bot *bot, ghost_peer_id other)
{
    ghost_player player;
    return ghost_get_player(bot->peer, ghost_udp_now(), other, &player) == GHOST_OK && player.active &&
           player.plays_with_us;
}

static bool wants_to_duel(const demo_bot *bot, ghost_peer_id partner)
{
    const demo_process *process = bot->process;
    /* While slowed, the two stay close. Apart, one could respawn the other on samples from before the lag. */
    if (process->id <= RIVAL)
        return current_scene(process) == SCENE_LAG || plays_with(bot, partner);
    /* Nobody skips frames in a fight (CATCHUP-2). Without a rest, a pair that a stall has left behind would
     * stay there, and hold back all who play with it. */
    ghost_time frame =
        ghost_i3p_game_time(ghost_network(bot->peer), ghost_udp_now()) / process->plan->game.frame_period;
    return process->id <= DUELLISTS && frame % (DUEL_FRAMES + REST_FRAMES) < DUEL_FRAMES &&
           plays_with(bot, partner);
}

/* Bots live in pairs, a row for each. Two that play with each other meet in the middle and circle there.
 * Otherwise they go home, which is far enough apart to respawn. So a boot that nobody planned mends itself
 * too. */
static ghost_point destination(const demo_bot *bot)
{
    int id = bot->process->id;
    int side = id % 2 ? -1 : 1;
    double radius = bot->process->plan->game.radius;
    int row = (id - 1) / 2;
    bool duels = wants_to_duel(bot, (ghost_peer_id)(id - side));
    double angle = bot->moves / 8.0;
    return (ghost_point){(int32_t)(side * radius * ((duels ? 0 : HOME_DISTANCE) + cos(angle) / 2)),
                         (int32_t)(radius * (row * ROW_DISTANCE + side * sin(angle) / 2)), 0};
}

static bool make_move(demo_bot *bot, error_line *error)
{
    ghost_point goal = destination(bot);
    bot->position = bot->moves++ ? step_towards(bot->position, goal, bot->process->plan->game.radius) : goal;
    ghost_result result = ghost_submit_move(bot->peer, ghost_udp_now(), bot->position, NULL, 0);
    return result == GHOST_OK || error_set(error, "cannot move: %s", ghost_result_text(result));
}

static bool play(demo_bot *bot, error_line *error)
{
    demo_process *process = bot->process;
    while (!bot->gone && !process->orphaned) {
        bool may_move = !bot->leaving && current_scene(process) != SCENE_JOIN;
        if (should_stop(process) && !bot->leaving) {
            bot->leaving = true;
            if (ghost_leave(bot->peer, ghost_udp_now()) != GHOST_OK)
                break; /* it had not joined */
        } else if (may_move && ghost_udp_now() >= bot->next_move) {
            bot->next_move = GHOST_NEVER;
            if (!make_move(bot, error))
                return false;
        }
        if (!drive(process, ghost_peer_endpoint(bot->peer), may_move ? bot->next_move : GHOST_NEVER, error))
            return false;
        for (const ghost_event *event = ghost_next_event(bot->peer); event;
             event = ghost_next_event(bot->peer)) {
            bot->gone |= event->kind == GHOST_EVENT_LEFT;
        }
        bot->next_move = ghost_move_due(bot->peer); /* CATCHUP-5, PIPELINE-9 */
    }
    return true;
}

bool demo_process_run(demo_process *process, error_line *error)
{
    if (process->id == WIRE_SERVER)
        return serve(process, error);
    const demo_plan *plan = process->plan;
    ghost_i3p_settings network;
    ghost_i3p_settings_init(&network);
    network.bootstrap = plan->addresses[WIRE_SERVER];
    network.trust = (ghost_trust)plan->trust.trust;
    memcpy(network.game_key, plan->trust.keys.game_key, GHOST_KEY_SIZE);
    network.key_log = key_log_to(plan->trust.log);
    network.policy = plan->policy;
    network.join_timeout = GHOST_NEVER; /* the story has its own patience */
    demo_bot bot = {.process = process, .next_move = GHOST_NEVER};
    ghost_result result = ghost_create(&network, &plan->ghost, ghost_udp_now(), &bot.peer);
    bool ok = result == GHOST_OK ? play(&bot, error) : error_set(error, "%s", ghost_result_text(result));
    ghost_destroy(bot.peer);
    return ok;
}
