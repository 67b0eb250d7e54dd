/* One peer's process: the library, driven as an application would drive it. */
#include "sim/game/game.h"

#include "hooks/cheats.h"
#include "sim/recorder.h"

#include <stdlib.h>

enum {
    STREAM_MOTION = 0x10000000,
    STREAM_SECRETS = 0x20000000
};

typedef union {
    size_t size;
    max_align_t alignment;
} block_header;

static void *allocate(void *context, size_t size)
{
    sim_player *player = context;
    sim_game *game = player->game;
    if (player->running && game->options.allocation_failures > 0 &&
        prng_chance(&game->failures, game->options.allocation_failures))
        return NULL;
    block_header *block = malloc(sizeof *block + size);
    if (!block) {
        game->out_of_memory = true;
        return NULL;
    }
    block->size = size;
    player->memory += size;
    player->allocations++;
    return block + 1;
}

static void release(void *context, void *memory)
{
    block_header *block = (block_header *)memory - 1;
    ((sim_player *)context)->memory -= block->size;
    free(block);
}

/* Stands between I3P and Ghost, for the observers and the cheats that need to see Ghost messages. */
static void intercept(void *context, ghost_time now, const ghost_event *event, uint8_t channel)
{
    sim_player *player = context;
    const sim_game *game = player->game;
    wire_ghost_message message;
    bool readable = event->kind == GHOST_EVENT_MESSAGE && channel == WIRE_CHANNEL_GHOST &&
                    ghost_wire_read_game_message((wire_bytes){event->data, event->data_size}, event->peer,
                                                 game->pipelined, &message) == WIRE_OK;
    for (size_t i = 0; i < game->observer_count; i++)
        if (game->observers[i].delivered)
            game->observers[i].delivered(game->observers[i].context, player, event,
                                         readable ? &message : NULL);
    if (readable && player->cheat.kind)
        sim_cheat_take_message(player, event->peer, &message);
    ghost_hook_consume(player->peer, now, event, channel);
}

static bool needs_intercepting(const sim_player *player)
{
    const sim_game *game = player->game;
    for (size_t i = 0; i < game->observer_count; i++)
        if (game->observers[i].delivered)
            return true;
    for (size_t i = 0; i < game->plan->action_count; i++)
        if (game->plan->actions[i].kind == SIM_CHEAT &&
            sim_set_has(&game->plan->actions[i].nodes, player->node))
            return true;
    return false;
}

static bool take_events(sim_player *player)
{
    sim_game *game = player->game;
    bool any = false;
    while (player->running) {
        const ghost_event *event =
            player->peer ? ghost_next_event(player->peer) : ghost_i3p_next_event(player->i3p);
        if (!event)
            break;
        if (event->kind == GHOST_EVENT_JOINED) {
            player->id = event->peer;
            if (player->id < game->id_limit)
                game->by_id[player->id] = player;
            game->roster++;
        }
        for (size_t i = 0; i < game->observer_count; i++)
            if (game->observers[i].event)
                game->observers[i].event(game->observers[i].context, player, event);
        sim_bot_take_event(player, event);
        if (event->kind == GHOST_EVENT_LEFT || event->kind == GHOST_EVENT_DENIED)
            sim_player_stop(player);
        any = true;
    }
    return any;
}

static void wake(void *context, uint64_t now_us)
{
    sim_player *player = context;
    player->arrivals = false;
    sim_take_unread(player);
    sim_bot_act(player);
    do {
        if (player->cheat.kind)
            sim_cheat_before_transmit(player);
        sim_game_transmit(player->game, player->node, &player->endpoint,
                          player->clock_origin + (ghost_time)now_us);
    } while (take_events(player) && player->running && sim_bot_act(player));
}

static void receive(void *context, const sim_datagram *datagram, uint64_t now_us)
{
    sim_player *player = context;
    if (now_us < player->frozen_until_us || player->unread.count) {
        sim_keep_unread(player, datagram);
        return;
    }
    ghost_address from = sim_address(datagram->from, player->game->options.ipv6);
    player->endpoint.receive(player->endpoint.object, player->clock_origin + (ghost_time)now_us, &from,
                             datagram->data, datagram->size);
    /* A peer takes in all that arrives at one time before it acts. Mostly that is one datagram. */
    if (sim_network_has_arrival(player->game->network))
        player->game->tie_us = now_us;
    if (player->game->tie_us == now_us)
        player->arrivals = true;
    else
        wake(player, now_us);
}

static uint64_t deadline(void *context)
{
    const sim_player *player = context;
    if (sim_game_now(player->game) < player->frozen_until_us || player->unread.count)
        return player->frozen_until_us;
    ghost_time own = player->endpoint.deadline(player->endpoint.object);
    if (player->arrivals || own <= player->clock_origin)
        return 0;
    uint64_t library_us = own == GHOST_NEVER ? SIM_NEVER : (uint64_t)(own - player->clock_origin);
    uint64_t bot_us = sim_bot_deadline(player);
    return library_us < bot_us ? library_us : bot_us;
}

static ghost_i3p_settings network_settings(sim_player *player)
{
    const sim_game *game = player->game;
    const sim_host_plan *host = &game->plan->hosts[player->node];
    ghost_i3p_settings settings;
    ghost_i3p_settings_init(&settings);
    settings.bootstrap = sim_address(SIM_SERVER, game->options.ipv6);
    settings.application = game->plan->game.application;
    settings.trust = game->plan->trust;
    memcpy(settings.game_key, game->game_key, sizeof game->game_key);
    settings.has_cell = game->plan->game.cell_size != 0;
    settings.cell = settings.has_cell ? sim_bot_cell(player) : (ghost_point){0};
    settings.join_timeout = GHOST_NEVER;
    settings.allocator = (ghost_allocator){allocate, release, player};
    settings.random = sim_random_from(&player->secrets);
    settings.key_log = game->options.key_log;
    settings.policy = host->policy;
    settings.max_repeats = host->max_repeats;
    settings.relaying = host->relaying;
    settings.urgent_repeats = host->urgent_repeats;
    return settings;
}

static bool create(sim_player *player)
{
    const sim_plan *plan = player->game->plan;
    ghost_i3p_settings settings = network_settings(player);
    if (plan->game.mode == GHOST_MODE_I3P) {
        if (ghost_i3p_create(&settings, sim_player_clock(player), &player->i3p) != GHOST_OK)
            return false;
        player->endpoint = ghost_i3p_endpoint(player->i3p);
        return true;
    }
    if (ghost_create(&settings, &plan->hosts[player->node].ghost, sim_player_clock(player), &player->peer))
        return false;
    player->endpoint = ghost_peer_endpoint(player->peer);
    if (needs_intercepting(player))
        ghost_hook_intercept(player->peer, intercept, player);
    return true;
}

static bool add_to_recent(sim_game *game, sim_player *player)
{
    uint32_t past = sim_game_past_frame(game);
    size_t kept = 0;
    list_each(sim_player *, each, &game->recent)
        if ((*each)->running || (*each)->last_frame > past)
            game->recent.items[kept++] = *each;
    game->recent.count = kept;
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
    sim_player **added = list_add(&game->recent);
    if (added)
        *added = player;
    return added;
}

void sim_player_start(sim_game *game, unsigned node)
{
    size_t index = game->player_count++;
    sim_player *player = game->hosts[node].player = &game->players[index];
    *player = (sim_player){.game = game,
                           .index = index,
                           .node = node,
                           .in_flight = game->hosts[node].in_flight,
                           .motion = prng_stream(game->seed, STREAM_MOTION + index),
                           .secrets = prng_stream(game->seed, STREAM_SECRETS + index)};
    player->clock_origin = prng_range(&player->secrets, 0, INT64_C(1) << 40);
    sim_bot_start(player);
    if (!add_to_recent(game, player) || !create(player)) {
        game->out_of_memory = true;
        return;
    }
    player->running = player->arrivals = true;
    sim_network_attach(game->network, node, &(sim_node){player, receive, wake, deadline});
}

void sim_player_leave(sim_player *player)
{
    ghost_time now = sim_player_clock(player);
    player->leaving = player->arrivals = true;
    if ((player->peer ? ghost_leave(player->peer, now) : ghost_i3p_leave(player->i3p, now)) != GHOST_OK)
        sim_player_stop(player);
}

void sim_player_stop(sim_player *player)
{
    sim_game *game = player->game;
    if (!player->running)
        return;
    sim_network_attach(game->network, player->node, NULL);
    free(player->unread.items);
    ghost_destroy(player->peer);
    ghost_i3p_destroy(player->i3p);
    player->peer = NULL;
    player->i3p = NULL;
    player->flight_count = 0;
    player->running = false;
    game->roster++;
}
