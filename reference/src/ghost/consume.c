/* Takes in what I3P delivers. Nothing here issues a message: that waits for the next transmit. */
#include "ghost/rules.h"

static void join(ghost_peer *peer)
{
    peer->id = ghost_i3p_id(peer->network);
    peer->game_id = ghost_i3p_game_id(peer->network);
    peer->game = *ghost_i3p_game(peer->network);
    peer->joined_at = peer->ping_at = peer->now;
    peer->game_offset = ghost_i3p_game_time(peer->network, peer->now) - peer->now;
    peer->playing = peer->game.mode != GHOST_MODE_I3P;
}

static void owe_echo(ghost_peer *peer, other_peer *other)
{
    other->evidence.number = other->consumed;
    other->evidence.consumed_at = peer->now;
    other->unechoed_since = min_of(other->unechoed_since, peer->now);
    if (peer->echo_at == GHOST_NEVER)
        ghost_profile_schedule_echo(peer, peer->now);
}

static void take_readable(ghost_peer *peer, other_peer *other, const wire_ghost_message *message)
{
    bool opening = message->play && message->frame > other->evidence.clock;
    ghost_evidence_prune(&other->evidence, peer->frame);
    if (other->evidence.count == EVIDENCE_MAX_MOVES)
        ghost_show_moves(peer, other, evidence_move(&other->evidence, 0)->frame);
    if (!ghost_evidence_add(&other->evidence, &peer->allocator, message, peer->id)) {
        /* A move that cannot be held is missed, as in a gap, and must not lead to a ban. */
        ghost_players_lose_track(peer, other, GHOST_REASON_GAP);
        return;
    }
    owe_echo(peer, other);
    const wire_echo *echo = ghost_wire_echo_for(message, peer->id);
    if (echo)
        ghost_profile_take_echo(peer, other, echo);
    const wire_grounds *grounds = ghost_wire_grounds_for(message, peer->id);
    const wire_grounds *drop = grounds && grounds->type == WIRE_DROP ? grounds : NULL;
    if (drop)
        ghost_boot_take_drop(peer, other, drop);
    ghost_team_take_message(peer, other, drop, opening);
    ghost_show_moves(peer, other, other->active ? peer_current_frame(peer) - 1 : UINT32_MAX);
    if (other->active && ghost_catchup_must_drop(peer, other))
        peer->needs_review = true;
}

static void take_message(ghost_peer *peer, other_peer *other, const ghost_event *event)
{
    other->consumed = event->number;
    if (other->banned) /* BAN-4 */
        return;
    wire_ghost_message message;
    if (ghost_wire_read_ghost_message((wire_bytes){event->data, event->data_size}, other->id, &message)) {
        ghost_players_lose_track(peer, other, GHOST_REASON_UNREADABLE);
        return;
    }
    ghost_ban_cause cause = ghost_ban_test(peer, other, &message);
    if (cause)
        ghost_ban(peer, other, cause);
    else
        take_readable(peer, other, &message);
}

/* A member that found no memory at first gets another try with each message. */
static other_peer *followed_player(ghost_peer *peer, ghost_peer_id id)
{
    other_peer *other = ghost_players_find(peer, id);
    if (other && other->followed)
        return other;
    other = ghost_players_admit(peer, id);
    if (other)
        ghost_players_follow(peer, other);
    return other;
}

static void take_membership(ghost_peer *peer, const ghost_event *event)
{
    other_peer *other = ghost_players_find(peer, event->peer);
    if (event->kind == GHOST_EVENT_MEMBER)
        ghost_players_admit(peer, event->peer);
    else if (event->kind == GHOST_EVENT_STARTED)
        followed_player(peer, event->peer);
    else if (event->kind == GHOST_EVENT_REMOVED && other)
        ghost_players_remove(peer, other, event->reason);
    else if (event->kind == GHOST_EVENT_GAP && other && !other->banned)
        ghost_players_lose_track(peer, other, GHOST_REASON_GAP);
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
    if (peer_is_waiting(peer) || !peer->ready || peer->needs_review || peer->needs_message)
        peer_wake(peer);
}
