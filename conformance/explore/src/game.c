#include "explore/explore.h"

#include "sim/game/game.h"
#include "sim/recorder.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    STREAM = 0x6578706c,
    CHEAT_ONE_IN = 4,
    CHAT_SIZE = 40,
    CHAT_PERIOD = 30000
};

typedef struct tap_state {
    explored_game *drawn;
    unsigned host;
    uint64_t packets;
    trace *traffic;
} tap_state;

static bool has(unsigned features, case_feature feature)
{
    return features >> feature & 1;
}

static bool can_act(const sim_action *action, unsigned features)
{
    if (action->kind == SIM_TEAM || action->kind == SIM_DISBAND)
        return has(features, FEATURE_TEAMS);
    return has(features, FEATURE_GHOST) || action->kind != SIM_CHEAT;
}

/* So that no seed is wasted on what the implementation lacks. */
static void fit_to_features(sim_plan *plan, unsigned features)
{
    if (plan->trust == GHOST_TRUST_SIGNED && !has(features, FEATURE_SIGNED))
        plan->trust = GHOST_TRUST_KEYED;
    if (plan->trust == GHOST_TRUST_KEYED && !has(features, FEATURE_KEYED))
        plan->trust = GHOST_TRUST_OPEN;
    if (!has(features, FEATURE_CELLS))
        plan->game.cell_size = 0;
    if (!has(features, FEATURE_GHOST)) {
        plan->game.mode = GHOST_MODE_I3P;
        plan->chat = plan->chat.size ? plan->chat : (sim_broadcast){CHAT_SIZE, CHAT_PERIOD};
    }
    size_t kept = 0;
    for (size_t i = 0; i < plan->action_count; i++)
        if (can_act(&plan->actions[i], features))
            plan->actions[kept++] = plan->actions[i];
    plan->action_count = kept;
}

static void record(tap_state *state, const sim_datagram *datagram, uint64_t now_us)
{
    recorder *gathered = &state->drawn->gathered;
    wire_header header = {0};
    wire_fault fault;
    ghost_wire_read_header((wire_bytes){datagram->data, datagram->size}, &header, &fault);
    /* The first numbered datagram to a host is its WELCOME, or comes from a peer that has had that news. */
    if (!gathered->peer && header.number && datagram->to == state->host)
        gathered->peer = header.recipient;
    trace_packet packet = {.number = ++state->packets,
                           .time_ns = (int64_t)now_us * 1000,
                           .source = sim_address(datagram->from, false),
                           .destination = sim_address(datagram->to, false),
                           .payload = datagram->data,
                           .captured_size = datagram->size,
                           .size = datagram->size};
    if (gathered->peer)
        trace_observe(state->traffic, &packet);
}

static void on_sent(void *context, const sim_datagram *datagram, uint64_t now_us)
{
    if (datagram->from == ((tap_state *)context)->host)
        record(context, datagram, now_us);
}

static void on_arrived(void *context, const sim_datagram *datagram, uint64_t now_us)
{
    if (datagram->to == ((tap_state *)context)->host)
        record(context, datagram, now_us);
}

static bool play(const sim_plan *plan, unsigned host, explored_game *drawn, error_line *error)
{
    tap_state state = {.drawn = drawn, .host = host, .traffic = trace_create(&(trace_settings){0})};
    if (!state.traffic)
        return error_set(error, "out of memory");
    recorder_listen(&drawn->gathered, state.traffic);
    sim_game *game = sim_game_create(plan, drawn->seed, NULL);
    bool is_tapped = game && sim_network_add_tap(game->network, &(sim_tap){&state, on_sent, on_arrived});
    sim_status status = is_tapped ? sim_game_run(game, sim_game_end_us(game)) : SIM_NO_MEMORY;
    sim_game_destroy(game);
    const char *failure =
        drawn->gathered.failed ? drawn->gathered.failure.text : trace_failure(state.traffic);
    if (!failure && status != SIM_OK)
        failure = sim_status_text(status);
    bool played = !failure || error_set(error, "%s", failure);
    trace_destroy(state.traffic);
    return played;
}

bool explore_draw_game(uint64_t seed, ghost_preset preset, unsigned features, explored_game *drawn,
                       error_line *error)
{
    *drawn = (explored_game){.seed = seed};
    prng random = prng_stream(seed, STREAM);
    bool has_cheat = prng_below(&random, CHEAT_ONE_IN) == 0 && has(features, FEATURE_GHOST);
    const char *source = has_cheat ? SIM_RANDOM_CHEAT : SIM_RANDOM;
    sim_plan plan;
    if (!sim_plan_load_preset(&plan, source, seed, preset, error))
        return false;
    fit_to_features(&plan, features);
    /* Host 1 is the cheat. A host that never gets in gives its turn to the one before. */
    unsigned lowest = has_cheat ? 2 : 1;
    unsigned host = (unsigned)prng_range(&random, lowest, plan.scenario.peers);
    bool played = play(&plan, host, drawn, error);
    while (played && !drawn->gathered.game_count && host > lowest)
        played = play(&plan, --host, drawn, error);
    snprintf(drawn->title, sizeof drawn->title,
             "Host %u of 'ghost sim %s --seed %" PRIu64 "%s%s': %u peers, %s, %s", host, source, seed,
             preset ? " --preset " : "", preset ? sim_preset_names[preset] : "", plan.scenario.peers,
             sim_mode_names[plan.game.mode], sim_trust_names[plan.trust]);
    sim_plan_free(&plan);
    return played && (drawn->gathered.game_count ? recording_prepare(drawn->gathered.games[0], error)
                                                 : error_set(error, "nobody joined the game"));
}
