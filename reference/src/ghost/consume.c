#include "ghost/consume.h"

#include "ghost/application.h"
#include "ghost/ban.h"
#include "ghost/boot.h"
#include "ghost/catchup.h"
#include "ghost/clock.h"
#include "ghost/delay_profile.h"
#include "ghost/evidence.h"
#include "ghost/frames.h"
#include "ghost/peer.h"
#include "ghost/players.h"
#include "ghost/profile.h"
#include "ghost/team.h"
#include "i3p/upper.h"

/* PIPELINE-3 */
static void take_defaults(ghost_peer *peer)
{
    ghost_settings *settings = &peer->settings;
    if (settings->threshold == WIRE_DEFAULT_THRESHOLD && !settings->keep_threshold)
        settings->threshold = peer->game.default_threshold;
    if (!settings->max_wait)
        settings->max_wait = settings->threshold;
    if (!settings->reveal_wait)
        settings->reveal_wait = 2 * settings->max_wait;
    if (!peer->pipelined || settings->reveal_wait < settings->max_wait)
        settings->reveal_wait = settings->max_wait;
    ghost_consume_attach(peer, peer->taker.take, peer->taker.context);
}

static void join(ghost_peer *peer)
{
    peer->id = ghost_i3p_id(peer->network);
    peer->game_id = ghost_i3p_game_id(peer->network);
    peer->game = *ghost_i3p_game(peer->network);
    peer->joining.joined_at = peer->messages.ping_at = peer->now;
    peer->game_offset = ghost_i3p_game_time(peer->network, peer->now) - peer->now;
    peer->playing = peer->game.mode != GHOST_MODE_I3P;
    peer->pipelined = ghost_game_is_pipelined(&peer->game);
    peer->records.own.owner = peer->id;
    take_defaults(peer);
}

/* NULL if there is no memory. */
static other_peer *admit(ghost_peer *peer, ghost_peer_id id)
{
    other_peer *other = ghost_players_find(&peer->players, id);
    if (!other)
        other = ghost_players_add(&peer->players, &peer->allocator, id, (uint8_t)peer->settings.window,
                                  peer->now);
    if (other) {
        other->member = true;
        other->banned = ghost_bans_has(&peer->bans, id); /* BAN-4 */
    }
    return other;
}

static void follow(ghost_peer *peer, other_peer *other)
{
    other->followed = true;
    ghost_delay_profile_empty(&other->profile, peer->now);
    other->followed_at = other->viewed_at = peer->now;
    other->echoes_sent = 0;
    other->rejoin = (rejoin_state){0};
}

static void end_record(ghost_peer *peer, other_peer *other)
{
    ghost_scoreboard_end(&peer->records, &peer->allocator, other->record);
    other->record = NULL;
}

/* Empties the evidence, and ends play with the peer for this reason. */
static void lose_track(ghost_peer *peer, other_peer *other, ghost_reason reason)
{
    ghost_boot_owe_drop(peer, other, reason, 0); /* BOOT-6 */
    ghost_show_moves(peer, other, UINT32_MAX);
    ghost_evidence_empty(&other->evidence);
    other->shown = 0;
    other->unechoed_since = GHOST_NEVER;
    ghost_team_update_bond(peer, other);
    ghost_rejoin_end_run(&other->rejoin);
    end_record(peer, other);
}

static void remove_member(ghost_peer *peer, other_peer *other, ghost_reason reason)
{
    lose_track(peer, other, reason);
    other->member = other->followed = false;
    other->booted = false; /* BOOT-8 */
    ghost_team_set_aggrieved(peer, other, false);
    ghost_players_sweep(&peer->players, &peer->allocator);
}

/* What only a pipelined message brings, once it is in the evidence. */
static void take_pipelined(ghost_peer *peer, other_peer *other, const wire_ghost_message *message)
{
    if (message->frame > peer->highest_heard && !ghost_clock_is_racing(peer, other)) { /* PIPELINE-5 */
        peer->highest_heard = message->frame;
        if (peer->frames.has_submitted)
            peer_wake_by(peer, peer->now);
    }
    if (!other->record) /* PIPELINE-15 */
        other->record = ghost_scoreboard_begin(&peer->records, &peer->allocator, other->id,
                                               (uint32_t)max_of(message->frame, peer->frames.last_opened));
    if (other->record)
        ghost_record_take(other->record, &peer->allocator, message);
    ghost_digest_take_message(peer, other, message);
}

/* The application gets the moves that make way for the message's. False if there is no memory. */
static bool make_room_for(ghost_peer *peer, other_peer *other, const wire_ghost_message *message)
{
    ghost_evidence *evidence = &other->evidence;
    ghost_evidence_prune(evidence,
                         (uint32_t)min_of(peer->frames.last_opened, ghost_frames_current(&peer->frames)));
    size_t needed = evidence->count + (peer->pipelined ? ghost_evidence_moves_in(evidence, message) : 1);
    if (needed > EVIDENCE_MAX_MOVES)
        ghost_show_moves(peer, other, evidence_move(evidence, needed - EVIDENCE_MAX_MOVES - 1)->frame);
    return !peer->pipelined || ghost_evidence_reserve(evidence, &peer->allocator, peer->game.depth, message);
}

static void take_readable(ghost_peer *peer, other_peer *other, const wire_ghost_message *message)
{
    bool opening = message->play && message->frame > other->evidence.clock;
    if (!make_room_for(peer, other, message) ||
        !ghost_evidence_add(&other->evidence, &peer->allocator, message, peer->id)) {
        /* A move that cannot be held is missed, as in a gap, and must not lead to a ban. */
        lose_track(peer, other, GHOST_REASON_GAP);
        return;
    }
    ghost_profile_owe_echo(peer, other);
    const wire_echo *echo = ghost_wire_echo_for(message, peer->id);
    if (echo)
        ghost_profile_take_echo(peer, other, echo);
    const wire_grounds *grounds = ghost_wire_grounds_for(message, peer->id);
    const wire_grounds *drop = grounds && grounds->type == WIRE_DROP ? grounds : NULL;
    if (drop)
        ghost_boot_take_drop(peer, other, drop);
    ghost_team_take_message(peer, other, drop, opening);
    ghost_show_moves(peer, other, other->active ? ghost_frames_current(&peer->frames) - 1 : UINT32_MAX);
    if (other->active && ghost_catchup_must_drop(peer, other))
        peer->booting.needs_review = true;
    if (peer->pipelined)
        take_pipelined(peer, other, message);
}

static void take_message(ghost_peer *peer, other_peer *other, const ghost_event *event)
{
    other->consumed = event->number;
    if (other->banned) /* BAN-4 */
        return;
    wire_ghost_message message; /* STATE-6: the codec skips an unknown field that is not critical */
    wire_bytes payload = {event->data, event->data_size};
    if (ghost_wire_read_game_message(payload, other->id, peer->pipelined, &message)) { /* PIPELINE-4 */
        lose_track(peer, other, GHOST_REASON_UNREADABLE);
        return;
    }
    ghost_ban_cause cause = ghost_ban_test(peer, other, &message);
    if (cause)
        ghost_ban(peer, other, cause);
    else
        take_readable(peer, other, &message);
    if (other->banned)
        end_record(peer, other);
}

/* A member that found no memory at first gets another try with each message. */
static other_peer *followed_player(ghost_peer *peer, ghost_peer_id id)
{
    other_peer *other = ghost_players_find(&peer->players, id);
    if (other && other->followed)
        return other;
    other = admit(peer, id);
    if (other)
        follow(peer, other);
    return other;
}

static void take_membership(ghost_peer *peer, const ghost_event *event)
{
    other_peer *other = ghost_players_find(&peer->players, event->peer);
    if (event->kind == GHOST_EVENT_MEMBER)
        admit(peer, event->peer);
    else if (event->kind == GHOST_EVENT_STARTED)
        followed_player(peer, event->peer);
    else if (event->kind == GHOST_EVENT_REMOVED && other)
        remove_member(peer, other, event->reason);
    else if (event->kind == GHOST_EVENT_GAP && other && !other->banned)
        lose_track(peer, other, GHOST_REASON_GAP);
}

void ghost_consume(void *context, ghost_time now, const ghost_event *event, uint8_t channel)
{
    ghost_peer *peer = context;
    peer->now = now;
    if (event->kind == GHOST_EVENT_MESSAGE && channel != WIRE_CHANNEL_APPLICATION) {
        other_peer *other =
            peer->playing && channel == WIRE_CHANNEL_GHOST ? followed_player(peer, event->peer) : NULL;
        if (other)
            take_message(peer, other, event);
    } else {
        ghost_tell(peer, event);
        if (event->kind == GHOST_EVENT_JOINED)
            join(peer);
        else if (event->kind == GHOST_EVENT_LEFT)
            peer->playing = false;
        else if (peer->playing)
            take_membership(peer, event);
    }
    if (ghost_frames_any_open(&peer->frames) || !peer->joining.ready || peer->booting.needs_review ||
        peer->messages.due_now)
        peer_wake_by(peer, peer->now);
}

void ghost_consume_attach(ghost_peer *peer, i3p_event_function *take_event, void *context)
{
    const ghost_settings *settings = &peer->settings;
    i3p_upper_layer layer = {.context = context,
                             .event = take_event,
                             .capabilities = WIRE_CAN_TEAMS | WIRE_CAN_CELLS, /* TEAM-8 */
                             .parameters = {.threshold = settings->threshold,
                                            .max_wait = settings->max_wait,
                                            .window = (uint8_t)settings->window,
                                            .metric = settings->metric.id}};
    if (peer->pipelined) /* PIPELINE-3 */
        layer.parameters.reveal_wait = settings->reveal_wait;
    peer->taker = (event_taker){take_event, context};
    ghost_i3p_attach(peer->network, &layer);
    peer->link = ghost_i3p_endpoint(peer->network);
}
