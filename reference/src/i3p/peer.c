/* The public functions of <ghost/i3p.h>, and those of upper.h. */
#include "i3p/peer.h"

#include "i3p/receive.h"
#include "i3p/transmit.h"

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
    peer->now = now;
    peer->game_id = settings->game_id;
    ghost_game_init(&peer->game);
    peer->pool = (i3p_pool){.allocator = &peer->settings.allocator};
    i3p_timers_init(&peer->timers);
    ghost_transmit_init(&peer->schedule);
    ghost_contacts_init(&peer->contacts, i3p_is_signed(peer));
    ghost_delivery_init(&peer->delivery);
    ghost_forwarding_init(&peer->forwarding);
    ghost_status_init(&peer->status);
    ghost_cells_init(&peer->cells, settings);
    ghost_joining_init(&peer->joining, settings, now);
    i3p_arm(&peer->timers, I3P_TIMER_LEAVE, peer->joining.give_up_at);
    if (i3p_is_signed(peer))
        ghost_trust_make_key_pair(&peer->trust, &settings->random);
}

void ghost_i3p_enter_game(ghost_i3p *peer, const wire_datagram *welcome, const ghost_game *game,
                          wire_bytes game_body)
{
    peer->id = welcome->header.recipient;
    peer->game_id = welcome->header.game;
    peer->game = *game;
    peer->pipelined = ghost_game_is_pipelined(game);
    peer->game_time_offset = welcome->handshake.elapsed - peer->now;
    peer->game_body_size = (uint16_t)game_body.size;
    memcpy(peer->game_body, game_body.data, game_body.size);
    if (peer->settings.trust != GHOST_TRUST_OPEN)
        ghost_wire_log_game_key(&peer->settings.key_log, peer->game_id, peer->settings.game_key);
    ghost_matrix_add_slot(peer, peer->id, I3P_SELF);
    ghost_matrix_new_version(peer);
    ghost_joining_note_joined(&peer->joining, peer->now);
    ghost_round_start(peer);
    ghost_cells_start(peer);
    i3p_emit(peer, (i3p_queued_event){.kind = GHOST_EVENT_JOINED, .peer = peer->id});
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
    if (!created || !i3p_reserve_events(created, 0)) {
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
    ghost_events_free(&peer->events, &peer->pool);
    ghost_membership_free(peer);
    ghost_contacts_free(&peer->contacts, &peer->settings.allocator);
    ghost_queue_free(&peer->delivery.queue, &peer->pool);
    ghost_pool_free(&peer->pool);
    ghost_pacing_free(&peer->pacing, &peer->settings.allocator);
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
        [I3P_TIMER_MEMBERSHIP] = ghost_membership_run, [I3P_TIMER_LEAVE] = ghost_leaving_run,
        [I3P_TIMER_ROUND] = ghost_round_run,           [I3P_TIMER_FORWARDING] = ghost_forwarding_run,
        [I3P_TIMER_RELAY] = ghost_relay_run,           [I3P_TIMER_PACING] = ghost_pacing_run,
    };
    set_clock(peer, now);
    while (peer->timers.earliest <= peer->now && peer->leaving.stage != I3P_SILENT) {
        for (i3p_timer timer = 0; timer < I3P_TIMERS && peer->leaving.stage != I3P_SILENT; timer++)
            if (i3p_timers_take_due(&peer->timers, timer, peer->now))
                handlers[timer](peer);
        i3p_timers_find_earliest(&peer->timers);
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
    if (peer->leaving.stage == I3P_SILENT) /* MEMBER-1, MEMBER-10 */
        return false;
    return ghost_transmit_next(peer, datagram);
}

static ghost_time deadline(const void *object)
{
    const ghost_i3p *peer = object;
    if (peer->leaving.stage == I3P_SILENT)
        return GHOST_NEVER;
    if (peer->contacts.any_owed_status)
        return peer->now;
    ghost_time at = min_of(peer->timers.earliest, peer->schedule.send_at);
    if (peer->joining.request_at < at)
        at = min_of(at, ghost_joining_deadline(&peer->joining, peer->game.rate_limit));
    return max_of(at, peer->now);
}

static bool has_event(const void *object)
{
    return ((const ghost_i3p *)object)->events.count;
}

const ghost_event *ghost_i3p_next_event(ghost_i3p *peer)
{
    return ghost_events_next(&peer->events, &peer->pool);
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
        *number = peer->delivery.queue.entry;
    return result;
}

ghost_result ghost_i3p_broadcast(ghost_i3p *peer, ghost_time now, const void *data, size_t size)
{
    return ghost_i3p_broadcast_on(peer, now, WIRE_CHANNEL_APPLICATION, data, size, NULL);
}

ghost_result ghost_i3p_broadcast_paced(ghost_i3p *peer, ghost_time now, const void *data, size_t size)
{
    if (!data && size)
        return GHOST_ERROR_ARGUMENT;
    set_clock(peer, now);
    return ghost_pacing_broadcast(peer, (wire_bytes){data, size});
}

size_t ghost_i3p_broadcasts_held(const ghost_i3p *peer)
{
    return peer->pacing.count;
}

uint32_t ghost_i3p_newest_number(const ghost_i3p *peer)
{
    return peer->delivery.queue.entry;
}

void ghost_i3p_set_urgent(ghost_i3p *peer, ghost_time now, bool urgent)
{
    set_clock(peer, now);
    ghost_selection_set_urgent(peer, urgent);
}

ghost_result ghost_i3p_enter_cell(ghost_i3p *peer, ghost_time now, const wire_cell *cell)
{
    if (!i3p_is_playing(peer))
        return GHOST_ERROR_NOT_JOINED;
    if (!i3p_has_cells(peer))
        return GHOST_ERROR_WRONG_MODE;
    set_clock(peer, now);
    if (!peer->cells.has_cell || memcmp(&cell->at, &peer->cells.cell.at, sizeof cell->at) != 0)
        ghost_cells_enter(peer, cell);
    return GHOST_OK;
}

ghost_result ghost_i3p_set_cell(ghost_i3p *peer, ghost_time now, ghost_point cell)
{
    uint32_t changes = peer->cells.has_cell ? peer->cells.cell.frame + 1 : 0;
    ghost_result result = ghost_i3p_enter_cell(peer, now, &(wire_cell){cell, changes});
    ghost_leaving_check_counter(peer, peer->cells.cell.frame, UINT32_MAX);
    return result;
}

void ghost_i3p_count_drop(ghost_i3p *peer, ghost_reception reception)
{
    peer->stats.received[reception]++;
}

bool ghost_i3p_cell_answered(const ghost_i3p *peer)
{
    return peer->joining.cell_answered;
}

ghost_result ghost_i3p_leave(ghost_i3p *peer, ghost_time now)
{
    set_clock(peer, now);
    ghost_pacing_flush(peer);
    if (i3p_is_joining(peer))
        ghost_leaving_fall_silent(peer, GHOST_EVENT_LEFT, 0);
    else if (i3p_is_playing(peer))
        ghost_leaving_begin(peer);
    else
        return GHOST_ERROR_NOT_JOINED;
    return GHOST_OK;
}
