/* Peers that were not running. STATE-5 has a running one issue a message in every ping_deadline. */
#include "cause/inquiry.h"

static ghost_time longest_pause(const recent_game *game)
{
    return (ghost_time)game->parameters.ping_deadline + TRACE_SLACK;
}

static bool sent_between(const recent_game *game, ghost_peer_id sender, ghost_time from, ghost_time to)
{
    list_each(const recent_peer, recipient, &game->peers) {
        const recent_link *link = recent_find_link(game, sender, (ghost_peer_id)recipient->id);
        if (link && list_rank(&link->datagrams, time, to) > list_rank(&link->datagrams, time, from))
            return true;
    }
    return false;
}

/* The message before the longest pause that touches the span, or NULL. */
static const recent_message *find_pause(const inquiry *ask, ghost_peer_id id, ghost_time *length)
{
    const recent_peer *peer = recent_find_peer(ask->game, id);
    const recent_message *found = NULL;
    const recent_message *before = NULL;
    *length = longest_pause(ask->game);
    for (size_t i = 0; peer && i < peer->messages.count; i++) {
        const recent_message *message = &peer->messages.items[i];
        if (message->field || (i && message->number != message[-1].number + 1))
            before = NULL;
        if (!message->is_readable)
            continue;
        if (before && message->time - before->time > *length && before->time <= ask->to &&
            message->time >= ask->from - ask->limit &&
            !sent_between(ask->game, id, before->time + longest_pause(ask->game),
                          message->time - TRACE_SLACK)) {
            found = before;
            *length = message->time - before->time;
        }
        before = message;
    }
    return found;
}

bool either_was_frozen(inquiry *ask)
{
    ghost_time of_peer;
    ghost_time of_waiter;
    const recent_message *peer_pause = find_pause(ask, ask->peer, &of_peer);
    const recent_message *waiter_pause = find_pause(ask, ask->waiter, &of_waiter);
    if (!peer_pause && !waiter_pause)
        return false;
    bool is_waiter = of_waiter > of_peer;
    const recent_message *last = is_waiter ? waiter_pause : peer_pause;
    if (!last)
        return false;
    ghost_peer_id frozen = is_waiter ? ask->waiter : ask->peer;
    conclude(
        ask, is_waiter ? CAUSE_FROZEN_DROPPER : CAUSE_FROZEN_PEER, frozen,
        "Peer %u%s issued nothing for %.0f ms from %s, and then went on with the next message number: its "
        "process was not running.",
        frozen, is_waiter ? " itself" : "", in_ms(max_of(of_peer, of_waiter)),
        format_moment(recent_moment(ask->game, last->time)).text);
    if (is_waiter)
        conclude_also(ask, "Peer %u and the link are not to blame.", ask->peer);
    ask->since = last->time;
    return true;
}

/* Whether the third peers all fell silent at that same time. */
static bool all_fell_silent(const inquiry *ask, ghost_time time)
{
    bool any = false;
    list_each(const recent_peer, third, &ask->game->peers) {
        if (third->id == ask->peer || third->id == ask->waiter)
            continue;
        if (third->alive_at > time + 2 * longest_pause(ask->game))
            return false;
        any |= third->alive_at > time - 2 * longest_pause(ask->game);
    }
    return any;
}

static bool has_third_peer(const inquiry *ask, ghost_time time)
{
    list_each(const recent_peer, third, &ask->game->peers)
        if (third->id != ask->peer && third->id != ask->waiter && third->alive_at > time)
            return true;
    return false;
}

bool peer_fell_silent(inquiry *ask)
{
    const recent_peer *peer = recent_find_peer(ask->game, ask->peer);
    if (!peer || peer->alive_at == TRACE_LONG_AGO || peer->alive_at > ask->to + TRACE_SLACK)
        return false;
    ghost_time silence = ask->game->newest - peer->alive_at;
    /* Old datagrams that still trickle in are those of a queue, whose end the capture does not reach. */
    if (min_of(silence, ask->game->newest - peer->seen_at) < 3 * longest_pause(ask->game))
        return false;
    moment_text since = format_moment(recent_moment(ask->game, peer->alive_at));
    if (recent_sees_several_hosts(ask->game)) {
        conclude(ask, CAUSE_CRASH, ask->peer,
                 "Peer %u sent nothing to anybody in the %.1f s after %s: it crashed, or hung for good.",
                 ask->peer, in_ms(silence) / 1e3, since.text);
    } else if (all_fell_silent(ask, peer->alive_at)) {
        conclude(ask, CAUSE_DEAD_LINK, ask->waiter,
                 "Peer %u stopped hearing all the others at once, at %s: look at its connection.",
                 ask->waiter, since.text);
        ask->found->place = PLACE_DROPPER;
    } else if (!has_third_peer(ask, peer->alive_at)) {
        conclude(ask, CAUSE_SILENT_PEER, ask->peer,
                 "Peer %u did not hear from peer %u in the %.1f s after %s. With no third peer, this capture "
                 "cannot tell a crash from a fault in the connection of either.",
                 ask->waiter, ask->peer, in_ms(silence) / 1e3, since.text);
        ask->found->other = ask->waiter;
    } else {
        conclude(
            ask, CAUSE_SILENT_PEER, ask->peer,
            "Nobody in the capture heard from peer %u in the %.1f s after %s: it crashed or hung, or lost "
            "its whole connection. A capture on its own host would tell which.",
            ask->peer, in_ms(silence) / 1e3, since.text);
    }
    ask->since = peer->alive_at;
    return true;
}
