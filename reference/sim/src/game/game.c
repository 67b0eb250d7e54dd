#include "sim/game/game.h"

#include "sim/recorder.h"

#include <stdlib.h>

enum {
    STREAM_SERVER = 0x67616d65,
    STREAM_FAILURES,
    PAST_AFTER = 1024, /* frames, since a joiner may begin behind the others */
    SLOWEST_PACE = 20  /* a game of so many frames is given up after this many times its nominal length */
};

static void fill_random(void *context, uint8_t *bytes, size_t size)
{
    prng_fill(context, bytes, size);
}

ghost_random sim_random_from(prng *generator)
{
    return (ghost_random){fill_random, generator};
}

void sim_game_transmit(sim_game *game, unsigned node, const ghost_endpoint *endpoint, ghost_time now)
{
    ghost_datagram datagram;
    while (endpoint->transmit(endpoint->object, now, &datagram)) {
        unsigned to = SIM_MAX_NODES; /* an address that is no node's fails the run */
        sim_address_node(&datagram.to, &to);
        if (sim_game_now(game) < game->hosts[node].hoards_until_us)
            sim_send_hoarding(game, node, to, &datagram);
        else
            sim_network_send(game->network, node, to, datagram.data, datagram.size);
    }
}

static void server_receive(void *context, const sim_datagram *datagram, uint64_t now_us)
{
    sim_game *game = context;
    ghost_address from = sim_address(datagram->from, game->options.ipv6);
    game->server_endpoint.receive(game->server, (ghost_time)now_us, &from, datagram->data, datagram->size);
    sim_game_transmit(game, SIM_SERVER, &game->server_endpoint, (ghost_time)now_us);
}

static void server_wake(void *context, uint64_t now_us)
{
    sim_game *game = context;
    sim_game_transmit(game, SIM_SERVER, &game->server_endpoint, (ghost_time)now_us);
}

static uint64_t server_deadline(void *context)
{
    const sim_game *game = context;
    ghost_time deadline = game->server_endpoint.deadline(game->server);
    return deadline == GHOST_NEVER ? SIM_NEVER : deadline < 0 ? 0 : (uint64_t)deadline;
}

static bool start_server(sim_game *game)
{
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    prng_fill(&game->secrets, game->game_key, sizeof game->game_key);
    memcpy(settings.game_key, game->game_key, sizeof game->game_key);
    settings.game = &game->plan->game;
    settings.trust = game->plan->trust;
    settings.random = sim_random_from(&game->secrets);
    settings.key_log = game->options.key_log;
    if (ghost_bootstrap_create(&settings, 0, &game->server) != GHOST_OK)
        return false;
    game->server_endpoint = ghost_bootstrap_endpoint(game->server);
    sim_network_attach(game->network, SIM_SERVER,
                       &(sim_node){game, server_receive, server_wake, server_deadline});
    return true;
}

size_t sim_plan_max_players(const sim_plan *plan)
{
    size_t count = plan->scenario.peers;
    for (size_t i = 0; i < plan->action_count; i++) {
        const sim_action *action = &plan->actions[i];
        bool starts = action->kind == SIM_JOIN || action->kind == SIM_RESTART;
        for (unsigned node = 1; starts && node <= plan->scenario.peers; node++)
            count += sim_set_has(&action->nodes, node);
    }
    return count;
}

sim_game *sim_game_create(const sim_plan *plan, uint64_t seed, const sim_game_options *options)
{
    sim_game *game = calloc(1, sizeof *game);
    if (!game)
        return NULL;
    sim_scenario scenario = plan->scenario;
    scenario.seed = seed;
    *game =
        (sim_game){.plan = plan,
                   .seed = seed,
                   .pipelined = ghost_game_is_pipelined(&plan->game),
                   .options = options ? *options : (sim_game_options){0},
                   .network = sim_scenario_network(&scenario),
                   /* Two scenarios with one seed need different game ids, or a merged capture is one game. */
                   .secrets = prng_stream(seed ^ plan->scenario.fingerprint, STREAM_SERVER),
                   .failures = prng_stream(seed, STREAM_FAILURES),
                   .hosts = calloc(scenario.peers + 1, sizeof *game->hosts),
                   .players = calloc(sim_plan_max_players(plan) + 1, sizeof *game->players)};
    game->id_limit = sim_plan_max_players(plan) + 1;
    game->by_id = calloc(game->id_limit, sizeof(sim_player *));
    if (game->network && game->hosts && game->players && game->by_id && start_server(game))
        return game;
    sim_game_destroy(game);
    return NULL;
}

void sim_game_destroy(sim_game *game)
{
    if (!game)
        return;
    for (size_t i = 0; i < game->player_count; i++)
        sim_player_stop(&game->players[i]);
    ghost_bootstrap_destroy(game->server);
    sim_network_destroy(game->network);
    free(game->hosts);
    free(game->players);
    free(game->by_id);
    free(game->recent.items);
    free(game);
}

void sim_game_observe(sim_game *game, const sim_observer *observer)
{
    if (game->observer_count < SIM_MAX_OBSERVERS)
        game->observers[game->observer_count++] = *observer;
}

static void act_on(sim_game *game, const sim_action *action, unsigned node)
{
    sim_host *host = &game->hosts[node];
    sim_player *player = host->player && host->player->running ? host->player : NULL;
    if (node == SIM_SERVER)
        sim_network_attach(game->network, SIM_SERVER, NULL);
    if (player && (action->kind == SIM_CRASH || action->kind == SIM_RESTART))
        sim_player_stop(player);
    if (action->kind == SIM_RESTART || (action->kind == SIM_JOIN && !player))
        sim_player_start(game, node);
    if (player && action->kind == SIM_LEAVE)
        sim_player_leave(player);
    if (action->kind == SIM_PACE)
        host->pace = action;
    if (action->kind == SIM_PAUSE)
        host->paused_until_us = action->end_us;
    if (player && action->kind == SIM_FREEZE)
        player->frozen_until_us = action->end_us;
    if (action->kind == SIM_HOARD)
        host->hoards_until_us = action->end_us;
    if (action->kind == SIM_TEAM || action->kind == SIM_DISBAND) {
        host->team = action->kind == SIM_TEAM ? action : NULL;
        game->roster++;
    }
    if (player && player->peer && action->kind == SIM_CHEAT)
        player->cheat = (sim_cheating){.kind = action->cheat};
    sim_network_reschedule(game->network, node);
}

/* A peer starts with the game, unless the first thing that it does is to join. */
static bool joins_late(const sim_plan *plan, unsigned node)
{
    for (size_t i = 0; i < plan->action_count; i++)
        if (plan->actions[i].kind <= SIM_RESTART && sim_set_has(&plan->actions[i].nodes, node))
            return plan->actions[i].kind == SIM_JOIN;
    return false;
}

sim_status sim_game_run(sim_game *game, uint64_t until_us)
{
    const sim_plan *plan = game->plan;
    for (unsigned node = 1; !game->started && node <= plan->scenario.peers; node++)
        if (!joins_late(plan, node))
            sim_player_start(game, node);
    game->started = true;
    while (game->next_action < plan->action_count && plan->actions[game->next_action].start_us < until_us) {
        const sim_action *action = &plan->actions[game->next_action++];
        sim_status status = sim_network_run(game->network, action->start_us);
        if (status != SIM_OK)
            return status;
        for (unsigned node = 0; node <= plan->scenario.peers; node++)
            if (sim_set_has(&action->nodes, node))
                act_on(game, action, node);
    }
    return game->out_of_memory ? SIM_NO_MEMORY : sim_network_run(game->network, until_us);
}

uint64_t sim_game_end_us(const sim_game *game)
{
    uint64_t duration_us = game->plan->scenario.duration_us;
    return duration_us ? duration_us : SLOWEST_PACE * sim_plan_nominal_us(game->plan) + 10000000;
}

bool sim_game_is_over(const sim_game *game)
{
    if (sim_game_now(game) >= sim_game_end_us(game))
        return true;
    if (!game->plan->frames || !game->started || game->next_action < game->plan->action_count)
        return false;
    for (size_t i = 0; i < game->player_count; i++)
        if (game->players[i].peer && ghost_frame(game->players[i].peer) <= game->plan->frames)
            return false;
    return true;
}

uint32_t sim_game_past_frame(const sim_game *game)
{
    uint32_t lowest = 0;
    for (unsigned node = 1; node <= game->plan->scenario.peers; node++) {
        const sim_player *player = game->hosts[node].player;
        if (player && player->running && player->last_frame && (!lowest || player->last_frame < lowest))
            lowest = player->last_frame;
    }
    return lowest > PAST_AFTER ? lowest - PAST_AFTER : 0;
}

sim_player *sim_game_player(const sim_game *game, ghost_peer_id id)
{
    return id < game->id_limit ? game->by_id[id] : NULL;
}

bool sim_are_close(const sim_plan *plan, ghost_point a, ghost_point b)
{
    int64_t reach = 2 * (int64_t)plan->game.radius + plan->game.range;
    int64_t x = (int64_t)a.x - b.x;
    int64_t y = (int64_t)a.y - b.y;
    return x * x + y * y <= reach * reach;
}
