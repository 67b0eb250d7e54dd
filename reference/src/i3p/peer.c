/* The public functions of <ghost/i3p.h>, and those of upper.h. */
#include "i3p/modules.h"

#include <sodium.h>

static const ghost_i3p_settings default_settings = {
    .size = sizeof default_settings,
    .join_timeout = 10 * (ghost_time)I3P_SECOND,
    .policy = GHOST_POLICY_SCORED,
    .relaying = true,
    .urgent_repeats = true,
    .newness = 130000,
    .recovery = 1000,
    .popularity = 100,
    .header_cost = 90,
    .max_repeats = 4,
    .repeat_wait = 20 * I3P_MILLISECOND,
    .ack_wait = 40 * I3P_MILLISECOND,
    .prompt_ack_wait = 5 * I3P_MILLISECOND,
    .urgent_interval = 5 * I3P_MILLISECOND,
    .detour_advantage = 20,
};

enum {
    MOST_REPEATS = 16,
    MOST_POPULARITY = 100000
};

void ghost_i3p_settings_init_sized(ghost_i3p_settings *settings, size_t size)
{
    ghost_export_sized(settings, size, &default_settings, sizeof default_settings);
}

static bool settings_are_valid(const ghost_i3p_settings *settings)
{
    return (unsigned)settings->trust <= GHOST_TRUST_SIGNED &&
           (unsigned)settings->policy <= GHOST_POLICY_NAIVE && settings->join_timeout > 0 &&
           settings->max_repeats <= MOST_REPEATS && settings->popularity <= MOST_POPULARITY &&
           settings->repeat_wait >= I3P_MILLISECOND && settings->urgent_interval >= I3P_MILLISECOND &&
           settings->detour_advantage <= 100;
}

static void initialize(ghost_i3p *peer, const ghost_i3p_settings *settings, ghost_time now)
{
    peer->settings = *settings;
    peer->pool.allocator = &peer->settings.allocator;
    peer->now = now;
    peer->timers_at = peer->send_at = GHOST_NEVER;
    for (size_t timer = 0; timer < I3P_TIMERS; timer++)
        peer->timers[timer] = GHOST_NEVER;
    peer->status.made_at = peer->rows_round_at = peer->discarded_at = peer->broadcast_at = I3P_LONG_AGO;
    peer->game_id = settings->game_id;
    ghost_game_init(&peer->game);
    peer->has_cell = settings->has_cell;
    peer->cell.at = settings->cell;
    ghost_joining_start(peer);
    if (i3p_is_signed(peer)) {
        uint8_t seed[GHOST_KEY_SIZE];
        ghost_fill_random(&settings->random, seed, sizeof seed);
        ghost_wire_key_pair(seed, &peer->key_pair);
        sodium_memzero(seed, sizeof seed);
    }
}

ghost_result ghost_i3p_create(const ghost_i3p_settings *settings, ghost_time now, ghost_i3p **peer)
{
    ghost_i3p_settings own = default_settings;
    if (peer)
        *peer = NULL;
    if (!peer || !settings || !ghost_import_sized(&own, sizeof own, settings) || !settings_are_valid(&own))
        return GHOST_ERROR_ARGUMENT;
    if (!ghost_crypto_ready())
        return GHOST_ERROR_SYSTEM;
    ghost_i3p *created = ghost_allocate(&own.allocator, sizeof *created);
    if (created)
        initialize(created, &own, now);
    sodium_memzero(own.game_key, sizeof own.game_key);
    if (!created || !ghost_events_reserve(created, 0)) {
        ghost_i3p_destroy(created);
        return GHOST_ERROR_NO_MEMORY;
    }
    *peer = created;
    return GHOST_OK;
}

void ghost_i3p_destroy(ghost_i3p *peer)
{
    if (!peer)
        return;
    ghost_events_free(peer);
    ghost_membership_free(peer);
    ghost_contacts_free(peer);
    ghost_queue_free(&peer->queue, &peer->pool);
    ghost_pool_free(&peer->pool);
    ghost_allocator allocator = peer->settings.allocator;
    sodium_memzero(peer, sizeof *peer);
    ghost_release(&allocator, peer);
}

void ghost_i3p_attach(ghost_i3p *peer, const i3p_upper_layer *layer)
{
    peer->upper = *layer;
}

/* LINK-2: the peer's time never goes back, even if the caller's does. */
static void set_clock(ghost_i3p *peer, ghost_time now)
{
    peer->now = max_of(peer->now, now);
}

void ghost_i3p_run_timers(ghost_i3p *peer, ghost_time now)
{
    static void (*const handlers[I3P_TIMERS])(ghost_i3p *) = {
        [I3P_TIMER_MEMBERSHIP] = ghost_membership_run,
        [I3P_TIMER_LEAVE] = ghost_leave_run,
        [I3P_TIMER_ROUND] = ghost_membership_run_round,
        [I3P_TIMER_FORWARDING] = ghost_forwarding_run,
        [I3P_TIMER_RELAY] = ghost_relay_run,
    };
    set_clock(peer, now);
    while (peer->timers_at <= peer->now && peer->phase != I3P_SILENT) {
        for (size_t timer = 0; timer < I3P_TIMERS && peer->phase != I3P_SILENT; timer++) {
            if (peer->timers[timer] > peer->now)
                continue;
            peer->timers[timer] = GHOST_NEVER;
            handlers[timer](peer);
        }
        peer->timers_at = GHOST_NEVER;
        for (size_t timer = 0; timer < I3P_TIMERS; timer++)
            peer->timers_at = min_of(peer->timers_at, peer->timers[timer]);
    }
}

static ghost_reception receive(void *object, ghost_time now, const ghost_address *from, const uint8_t *data,
                               size_t size)
{
    ghost_i3p *peer = object;
    set_clock(peer, now);
    ghost_reception reception = ghost_receive_datagram(peer, from, (wire_bytes){data, size});
    peer->stats.received[reception]++; /* WIRE-6 */
    return reception;
}

static bool transmit(void *object, ghost_time now, ghost_datagram *datagram)
{
    ghost_i3p *peer = object;
    ghost_i3p_run_timers(peer, now);
    if (peer->phase == I3P_SILENT) /* MEMBER-1, MEMBER-10 */
        return false;
    return ghost_joining_transmit(peer, datagram) || ghost_transmit_to_peer(peer, datagram);
}

static ghost_time deadline(const void *object)
{
    const ghost_i3p *peer = object;
    if (peer->phase == I3P_SILENT)
        return GHOST_NEVER;
    if (peer->strangers_owed)
        return peer->now;
    ghost_time at = min_of(peer->timers_at, peer->send_at);
    if (peer->server.request_at < at)
        at = min_of(at, ghost_joining_deadline(peer));
    return max_of(at, peer->now);
}

static bool has_event(const void *object)
{
    return ((const ghost_i3p *)object)->events.count;
}

ghost_endpoint ghost_i3p_endpoint(ghost_i3p *peer)
{
    return (ghost_endpoint){peer, receive, transmit, deadline, has_event};
}

ghost_result ghost_i3p_broadcast_on(ghost_i3p *peer, ghost_time now, uint8_t channel, const void *data,
                                    size_t size, uint32_t *number)
{
    if (!data && size)
        return GHOST_ERROR_ARGUMENT;
    set_clock(peer, now);
    ghost_result result = ghost_delivery_broadcast(peer, channel, (wire_bytes){data, size});
    if (result == GHOST_OK && number)
        *number = peer->queue.entry;
    return result;
}

ghost_result ghost_i3p_broadcast(ghost_i3p *peer, ghost_time now, const void *data, size_t size)
{
    return ghost_i3p_broadcast_on(peer, now, WIRE_CHANNEL_APPLICATION, data, size, NULL);
}

void ghost_i3p_set_urgent(ghost_i3p *peer, ghost_time now, bool urgent)
{
    set_clock(peer, now);
    for (i3p_slots rest = urgent && !peer->urgent ? peer->members : 0; rest;)
        i3p_attend(peer, i3p_next(peer, &rest), peer->now);
    peer->urgent = urgent;
}

ghost_result ghost_i3p_enter_cell(ghost_i3p *peer, ghost_time now, const wire_cell *cell)
{
    if (peer->phase != I3P_PLAYING)
        return GHOST_ERROR_NOT_JOINED;
    if (!i3p_has_cells(peer))
        return GHOST_ERROR_WRONG_MODE;
    set_clock(peer, now);
    if (!peer->has_cell || memcmp(&cell->at, &peer->cell.at, sizeof cell->at) != 0)
        ghost_cells_enter(peer, cell);
    return GHOST_OK;
}

ghost_result ghost_i3p_set_cell(ghost_i3p *peer, ghost_time now, ghost_point cell)
{
    uint32_t changes = peer->has_cell ? peer->cell.frame + 1 : 0;
    ghost_result result = ghost_i3p_enter_cell(peer, now, &(wire_cell){cell, changes});
    ghost_leave_if_counter_is_low(peer, peer->cell.frame, UINT32_MAX);
    return result;
}

void ghost_i3p_count_drop(ghost_i3p *peer, ghost_reception reception)
{
    peer->stats.received[reception]++;
}

bool ghost_i3p_cell_answered(const ghost_i3p *peer)
{
    return peer->server.cell_answered;
}

ghost_result ghost_i3p_leave(ghost_i3p *peer, ghost_time now)
{
    set_clock(peer, now);
    if (peer->phase == I3P_JOINING)
        ghost_leave_fall_silent(peer, GHOST_EVENT_LEFT, 0);
    else if (peer->phase == I3P_PLAYING)
        ghost_leave_begin(peer);
    else
        return GHOST_ERROR_NOT_JOINED;
    return GHOST_OK;
}
