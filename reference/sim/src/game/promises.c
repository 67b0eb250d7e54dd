#include "watch.h"

#include "wire/datagram.h"

#include <inttypes.h>
#include <stdlib.h>

const char *const sim_promise_names[SIM_PROMISE_COUNT] = {
    "same moves",   "last shared frame", "no false ban",      "bounded wait",
    "refusals end", "no early reveal",   "refusals honoured", "cheats fail",
    "no cascade",   "no flapping",       "one scoreboard"};

void sim_watch_expect(sim_watch *watch, sim_promise promise, bool kept, const char *format, ...)
{
    sim_verdict *verdict = watch->verdict;
    verdict->tested[promise]++;
    if (kept || verdict->broken)
        return;
    verdict->broken = true;
    verdict->promise = promise;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&verdict->breach, format, arguments);
    va_end(arguments);
    error_prefix(&verdict->breach, "%s, at %.6f s", sim_promise_names[promise],
                 (double)sim_game_now(watch->game) / 1e6);
}

static uint32_t timestamp_of(const sim_player *player)
{
    return (uint32_t)ghost_i3p_game_time(sim_player_network(player), sim_player_clock(player));
}

/* A teammate can honour only a refusal that is published. */
static void check_published(sim_watch *watch, const sim_player *player, const wire_ghost_message *message)
{
    for (size_t i = 0; i < watch->game->player_count && !sim_watch_is_forger(player); i++) {
        const sim_player *other = &watch->game->players[i];
        const watched_pair *pair = watch_pair(watch, player, other);
        if (pair->aggrieved && !pair->banned && wire_signed(message->timestamp - pair->aggrieved_at) > 0)
            sim_watch_expect(watch, SIM_REFUSALS_HONOURED, ghost_wire_set_has(&message->aggrieved, other->id),
                             "peer %u does not publish that peer %u dropped it", player->id, other->id);
    }
}

static void take_datagram(void *context, const sim_datagram *sent, uint64_t now_us)
{
    (void)now_us;
    sim_watch *watch = context;
    const sim_player *player = watch->game->hosts[sent->from].player;
    wire_datagram datagram;
    if (!player || !player->peer || !player->id ||
        ghost_wire_open((wire_bytes){sent->data, sent->size}, &datagram) != WIRE_OK)
        return;
    wire_each_signal(signal, &datagram) {
        const wire_message *carrier = &signal->message;
        wire_ghost_message message;
        if (signal->type == WIRE_MESSAGE && carrier->origin == player->id &&
            carrier->channel == WIRE_CHANNEL_GHOST &&
            ghost_wire_read_game_message(carrier->payload, player->id, watch->game->pipelined, &message) ==
                WIRE_OK) {
            sim_watch_issue(watch, player, carrier->number, &message);
            check_published(watch, player, &message);
        }
    }
}

static void take_message(sim_watch *watch, const sim_player *player, const sim_player *origin,
                         const wire_ghost_message *message)
{
    watched_pair *pair = watch_pair(watch, player, origin);
    sim_watch_cheat_message(watch, player, origin, message);
    pair->clock = message->frame;
    if (message->play)
        pair->commitment_frame = message->play == WIRE_COMMIT ? message->frame : 0;
    if (sim_watch_move_frame(pair, message))
        pair->move_frame = sim_watch_move_frame(pair, message);
    for (size_t i = 0; pair->first_play && i < message->reveal_count; i++)
        pair->pending -= pair->pending && message->reveals[i].frame >= pair->first_play;
    pair->pending += message->play == WIRE_COMMIT;
    if (message->play && !pair->first_play)
        pair->first_play = message->frame;
    pair->booted = message->booted;
    pair->aggrieved_by = message->aggrieved;
    const wire_grounds *drop = ghost_wire_grounds_for(message, player->id);
    if (drop && drop->type == WIRE_DROP && drop->reason == GHOST_REASON_WAIT &&
        !sim_watch_is_forger(origin)) {
        pair->aggrieved = true;
        pair->aggrieved_at = timestamp_of(player);
    }
    pair->aggrieved &= ghost_wire_set_has(&message->booted, player->id);
}

static void take_delivery(void *context, const sim_player *player, const ghost_event *event,
                          const wire_ghost_message *message)
{
    sim_watch *watch = context;
    const sim_player *origin = sim_game_player(watch->game, event->peer);
    if (!origin || origin == player || player->leaving)
        return;
    watched_pair *pair = watch_pair(watch, player, origin);
    if (message)
        take_message(watch, player, origin, message);
    if (event->kind == GHOST_EVENT_STARTED || event->kind == GHOST_EVENT_GAP ||
        event->kind == GHOST_EVENT_REMOVED) {
        /* With the chain of moves broken, a ban would be easiest to earn unfairly. */
        watch->verdict->tested[SIM_NO_FALSE_BAN]++;
        pair->clock = pair->commitment_frame = pair->move_frame = pair->first_play = 0;
        pair->pending = 0;
        pair->aggrieved &= event->kind == GHOST_EVENT_GAP;
        watch_pair(watch, origin, player)->untold_frame = 0;
    }
}

static void take_drop(sim_watch *watch, const sim_player *player, const sim_player *other,
                      const ghost_event *event)
{
    watched_pair *pair = watch_pair(watch, player, other);
    ghost_wire_set_remove(&watch->players[player->index].active, other->id);
    if (event->reason != GHOST_REASON_WAIT)
        return;
    sim_watch_expect(watch, SIM_LAST_SHARED, event->last_shared == pair->last_shared,
                     "peer %u says that it last shared frame %" PRIu32 " with peer %u, but it was %" PRIu32,
                     player->id, event->last_shared, other->id, pair->last_shared);
    pair->untold_frame = event->frame;
    pair->untold_last_shared = pair->last_shared;
}

static void take_dropped_by(sim_watch *watch, const sim_player *player, const sim_player *dropper,
                            const ghost_event *event)
{
    watched_pair *pair = watch_pair(watch, dropper, player);
    if (event->frame != pair->untold_frame)
        return;
    pair->untold_frame = 0;
    sim_watch_expect(watch, SIM_LAST_SHARED, event->last_shared == pair->untold_last_shared,
                     "peer %u is told of frame %" PRIu32 ", but peer %u last shared frame %" PRIu32,
                     player->id, event->last_shared, dropper->id, pair->untold_last_shared);
}

static void take_event(void *context, const sim_player *player, const ghost_event *event)
{
    sim_watch *watch = context;
    watched_player *own = &watch->players[player->index];
    if (event->kind == GHOST_EVENT_ADVANCED)
        sim_watch_advance(watch, player, event);
    const sim_player *other =
        event->kind == GHOST_EVENT_GHOST_MOVE ? NULL : sim_game_player(watch->game, event->peer);
    if (!other)
        return;
    if (event->kind == GHOST_EVENT_STARTED)
        watch_pair(watch, player, other)->last_shared = 0;
    if (event->kind == GHOST_EVENT_RESPAWN) {
        ghost_wire_set_add(&own->active, other->id);
        watch_pair(watch, player, other)->respawned_at = event->frame;
    }
    if (event->kind == GHOST_EVENT_DROP) {
        sim_watch_drop(watch, player, other, event);
        take_drop(watch, player, other, event);
    }
    if (event->kind == GHOST_EVENT_DIVERGED)
        sim_watch_divergence(watch, player, other, event->frame);
    if (event->kind == GHOST_EVENT_DROPPED_BY)
        take_dropped_by(watch, player, other, event);
    if (event->kind == GHOST_EVENT_BAN)
        sim_watch_ban(watch, player, other, event->detail);
    if (event->kind == GHOST_EVENT_BOND || event->kind == GHOST_EVENT_UNBOND) {
        watch_pair(watch, player, other)->teammate = event->kind == GHOST_EVENT_BOND;
        own->teammates = event->kind == GHOST_EVENT_BOND ? own->teammates + 1 : own->teammates - 1;
        own->was_bound = true;
        own->bound_until = ghost_frame(player->peer);
    }
}

sim_watch *sim_watch_create(sim_game *game, sim_verdict *verdict)
{
    sim_watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return NULL;
    size_t capacity = sim_plan_max_players(game->plan);
    *watch = (sim_watch){.game = game,
                         .verdict = verdict,
                         .capacity = capacity,
                         .players = calloc(capacity, sizeof *watch->players),
                         .pairs = calloc(capacity * capacity, sizeof *watch->pairs)};
    if (!watch->players || !watch->pairs ||
        !sim_network_add_tap(game->network, &(sim_tap){.context = watch, .sent = take_datagram})) {
        sim_watch_destroy(watch);
        return NULL;
    }
    sim_game_observe(game,
                     &(sim_observer){.context = watch, .event = take_event, .delivered = take_delivery});
    return watch;
}

void sim_watch_destroy(sim_watch *watch)
{
    if (!watch)
        return;
    free(watch->players);
    free(watch->pairs);
    free(watch);
}

static bool is_playing(const sim_player *player)
{
    return player->peer && player->id && !player->leaving && !player->cheat.frame;
}

void sim_watch_sample(sim_watch *watch)
{
    sim_watch_answers(watch);
    for (size_t i = 0; i < watch->game->player_count; i++) {
        const sim_player *player = &watch->game->players[i];
        uint64_t limit_us = sim_watch_wait_limit(watch, player);
        const sim_move *oldest = sim_player_oldest_move(player);
        uint64_t wait_us = oldest ? sim_watch_wait(player, oldest) : 0;
        if (is_playing(player) && oldest && limit_us != SIM_NEVER)
            sim_watch_expect(
                watch, SIM_BOUNDED_WAIT, wait_us <= limit_us + watch->game->plan->game.frame_period,
                "peer %u is stuck after frame %" PRIu32, player->id, watch->players[i].advanced_frame);
    }
}

/* A cheat may refuse for ever, and its teammates must follow until they leave it. */
static bool is_bound_to_a_cheat(const sim_watch *watch, const sim_player *player)
{
    for (size_t i = 0; i < watch->game->player_count; i++)
        if (watch->game->players[i].cheat.frame &&
            watch_pair(watch, player, &watch->game->players[i])->teammate)
            return true;
    return false;
}

static bool pair_has_settled(sim_watch *watch, const sim_player *player, const sim_player *other,
                             bool last_call)
{
    watched_pair *pair = watch_pair(watch, player, other);
    ghost_player seen;
    bool refuses = ghost_get_player(player->peer, sim_player_clock(player), other->id, &seen) == GHOST_OK &&
                   seen.refused && !is_bound_to_a_cheat(watch, player);
    pair->refusal_stands |= refuses && !watch->settling;
    if (pair->refusal_stands && (!refuses || last_call)) {
        sim_watch_expect(watch, SIM_REFUSALS_END, !refuses,
                         "peer %u has refused peer %u ever since the faults ended", player->id, other->id);
        pair->refusal_stands = false;
    }
    /* A newer timeout may be on its way, so only one from before the faults ended is overdue. */
    if (!watch->settling)
        pair->overdue_frame = pair->untold_frame;
    bool untold = pair->untold_frame && pair->untold_frame == pair->overdue_frame &&
                  ghost_get_player(other->peer, sim_player_clock(other), player->id, &seen) == GHOST_OK;
    if (untold && last_call)
        sim_watch_expect(watch, SIM_LAST_SHARED, false, "peer %u was never told that peer %u timed it out",
                         other->id, player->id);
    return !pair->refusal_stands && !untold;
}

bool sim_watch_has_settled(sim_watch *watch, bool last_call)
{
    bool settled = true;
    for (size_t i = 0; i < watch->game->player_count; i++) {
        const sim_player *player = &watch->game->players[i];
        if (!is_playing(player))
            continue;
        watch->players[i].must_advance |= !watch->settling;
        settled &= !watch->players[i].must_advance;
        if (last_call)
            sim_watch_expect(watch, SIM_BOUNDED_WAIT, !watch->players[i].must_advance,
                             "peer %u has not advanced since the faults ended", player->id);
        for (size_t j = 0; j < watch->game->player_count; j++)
            if (i != j && is_playing(&watch->game->players[j]))
                settled &= pair_has_settled(watch, player, &watch->game->players[j], last_call);
    }
    watch->settling = true;
    return settled;
}
