/* The calls of <ghost/ghost.h> that make, drive and command a peer. */
#include "ghost/peer.h"

#include "common/memory.h"
#include "common/minmax.h"
#include "ghost/cell.h"
#include "ghost/consume.h"
#include "ghost/events.h"
#include "ghost/frames.h"
#include "ghost/lockstep.h"
#include "ghost/players.h"
#include "ghost/sphere.h"
#include "ghost/team.h"
#include "i3p/upper.h"

enum {
    DEFAULT_WINDOW = 50
};

void ghost_settings_init_sized(ghost_settings *settings, size_t size)
{
    ghost_settings defaults = {.threshold = WIRE_DEFAULT_THRESHOLD, .window = DEFAULT_WINDOW};
    ghost_export_sized(settings, size, &defaults, sizeof defaults);
}

static bool take_settings(ghost_settings *own, const ghost_settings *given)
{
    ghost_settings_init(own);
    if (given && !ghost_import_sized(own, sizeof *own, given))
        return false;
    return own->threshold >= 1 && own->threshold <= WIRE_MAX_DELAY && own->max_wait <= WIRE_MAX_DELAY &&
           own->reveal_wait <= WIRE_MAX_REVEAL_WAIT && own->window >= 1 && own->window <= UINT8_MAX &&
           !own->metric.is_slow == !own->metric.id;
}

ghost_result ghost_create(const ghost_i3p_settings *network, const ghost_settings *settings, ghost_time now,
                          ghost_peer **peer)
{
    ghost_i3p_settings lower;
    ghost_settings own;
    ghost_i3p_settings_init(&lower);
    if (peer)
        *peer = NULL;
    if (!peer || !network || !ghost_import_sized(&lower, sizeof lower, network) ||
        !take_settings(&own, settings))
        return GHOST_ERROR_ARGUMENT;
    ghost_peer *made = ghost_allocate(&lower.allocator, sizeof *made);
    if (!made)
        return GHOST_ERROR_NO_MEMORY;
    made->allocator = lower.allocator;
    made->random = lower.random;
    made->settings = own;
    made->cell = (own_cell){lower.has_cell, lower.cell};
    made->now = now;
    made->wake_at = made->messages.ping_at = made->echoes.due_at = made->reveals.due_at = GHOST_NEVER;
    ghost_result result = ghost_event_queue_reserve(&made->events, &made->allocator)
                              ? ghost_i3p_create(network, now, &made->network)
                              : GHOST_ERROR_NO_MEMORY;
    if (result != GHOST_OK) {
        ghost_destroy(made);
        return result;
    }
    ghost_consume_attach(made, ghost_consume, made);
    *peer = made;
    return GHOST_OK;
}

void ghost_destroy(ghost_peer *peer)
{
    if (!peer)
        return;
    ghost_allocator allocator = peer->allocator;
    ghost_i3p_destroy(peer->network);
    ghost_players_release(&peer->players, &allocator);
    ghost_frames_release(&peer->frames, &allocator);
    ghost_scoreboard_release(&peer->records, &allocator);
    ghost_release(&allocator, peer->digests.log);
    ghost_event_queue_release(&peer->events, &allocator);
    ghost_release(&allocator, peer);
}

static void set_clock(ghost_peer *peer, ghost_time now)
{
    if (now > peer->now) {
        peer->now = now;
        peer->timers_ran = false;
    }
}

static ghost_reception receive(void *object, ghost_time now, const ghost_address *from, const uint8_t *data,
                               size_t size)
{
    ghost_peer *peer = object;
    set_clock(peer, now);
    /* The sender repeats what is not acknowledged, so nothing is lost by refusing it whole. */
    if (!ghost_event_queue_reserve(&peer->events, &peer->allocator)) {
        ghost_i3p_count_drop(peer->network, GHOST_DROPPED_NO_MEMORY);
        return GHOST_DROPPED_NO_MEMORY;
    }
    peer->timers_ran = false;
    if (!peer->joining.ready)
        peer_wake_by(peer, peer->now); /* the server's answer to a cell brings no event */
    return peer->link.receive(peer->link.object, peer->now, from, data, size);
}

static bool rules_are_due(const ghost_peer *peer)
{
    return peer->playing && peer->wake_at <= peer->now;
}

static bool transmit(void *object, ghost_time now, ghost_datagram *datagram)
{
    ghost_peer *peer = object;
    set_clock(peer, now);
    if (!peer->timers_ran)
        ghost_i3p_run_timers(peer->network, peer->now);
    peer->timers_ran = true;
    do {
        if (rules_are_due(peer))
            ghost_lockstep_run(peer);
        if (peer->link.transmit(peer->link.object, peer->now, datagram))
            return true;
    } while (rules_are_due(peer));
    return false;
}

static ghost_time deadline(const void *object)
{
    const ghost_peer *peer = object;
    return min_of(peer->link.deadline(peer->link.object), peer->playing ? peer->wake_at : GHOST_NEVER);
}

static bool has_event(const void *object)
{
    const ghost_peer *peer = object;
    return !ghost_event_queue_is_empty(&peer->events);
}

ghost_endpoint ghost_peer_endpoint(ghost_peer *peer)
{
    return (ghost_endpoint){peer, receive, transmit, deadline, has_event};
}

static ghost_result begin_command(ghost_peer *peer, ghost_time now)
{
    set_clock(peer, now);
    if (peer->playing)
        return GHOST_OK;
    return peer->id && peer->game.mode == GHOST_MODE_I3P ? GHOST_ERROR_WRONG_MODE : GHOST_ERROR_NOT_JOINED;
}

ghost_result ghost_submit_move(ghost_peer *peer, ghost_time now, ghost_point position, const void *data,
                               size_t size)
{
    ghost_result result = begin_command(peer, now);
    if (result != GHOST_OK)
        return result;
    if ((size && !data) || !ghost_in_world(position))
        return GHOST_ERROR_ARGUMENT;
    if (size > GHOST_MAX_MOVE_DATA)
        return GHOST_ERROR_TOO_LONG;
    if (!ghost_frames_can_submit(&peer->frames))
        return GHOST_ERROR_MOVE_PENDING;
    if (peer->frames.last_opened &&
        !ghost_within(peer->frames.position, position, peer->game.radius)) /* STATE-4 */
        return GHOST_ERROR_STEP_TOO_LONG;
    if (peer->frames.last_opened == UINT32_MAX) { /* no counter wraps */
        ghost_leave(peer, now);
        return GHOST_ERROR_NOT_JOINED;
    }
    if (!ghost_frames_reserve(&peer->frames, &peer->allocator, peer->game.depth))
        return GHOST_ERROR_NO_MEMORY;
    ghost_frames_submit(&peer->frames, position, data, size);
    if (!peer->frames.last_opened && !peer->cell.known)
        ghost_cell_follow_move(peer, position, 0);
    peer_wake_by(peer, peer->now);
    return GHOST_OK;
}

void ghost_player_move_init_sized(ghost_player_move *move, size_t size)
{
    ghost_player_move defaults = {0};
    ghost_export_sized(move, size, &defaults, sizeof defaults);
}

ghost_result ghost_submit(ghost_peer *peer, ghost_time now, const ghost_player_move *move)
{
    ghost_player_move own;
    ghost_player_move_init(&own);
    if (!move || !ghost_import_sized(&own, sizeof own, move))
        return GHOST_ERROR_ARGUMENT;
    return ghost_submit_move(peer, now, own.position, own.data, own.data_size);
}

ghost_result ghost_publish_digest(ghost_peer *peer, ghost_time now, uint32_t frame,
                                  const uint8_t digest[GHOST_DIGEST_SIZE])
{
    ghost_result result = begin_command(peer, now);
    if (result != GHOST_OK)
        return result;
    if (!peer->pipelined)
        return GHOST_ERROR_WRONG_MODE;
    return digest ? ghost_digest_publish(peer, frame, digest) : GHOST_ERROR_ARGUMENT;
}

ghost_result ghost_broadcast(ghost_peer *peer, ghost_time now, const void *data, size_t size)
{
    set_clock(peer, now);
    return ghost_i3p_broadcast_paced(peer->network, peer->now, data, size);
}

ghost_result ghost_set_team(ghost_peer *peer, ghost_time now, const ghost_peer_id *ids, size_t count)
{
    ghost_result result = begin_command(peer, now);
    if (result != GHOST_OK)
        return result;
    return count && !ids ? GHOST_ERROR_ARGUMENT : ghost_team_offer(peer, ids, count);
}

ghost_result ghost_leave(ghost_peer *peer, ghost_time now)
{
    set_clock(peer, now);
    ghost_result result = ghost_i3p_leave(peer->network, peer->now);
    if (result == GHOST_OK)
        peer->playing = false; /* MEMBER-10 */
    return result;
}

const ghost_event *ghost_next_event(ghost_peer *peer)
{
    return ghost_event_queue_pop(&peer->events);
}
