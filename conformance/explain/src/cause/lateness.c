/* What a running peer was doing while it was awaited, as its own messages tell. */
#include "cause/lateness.h"

ghost_time overlap(const inquiry *ask, ghost_time from, ghost_time to)
{
    /* What it did a little before the wait reaches the waiter during it. */
    return max_of(min_of(to, ask->to) - max_of(from, ask->from - ask->limit / 4), 0);
}

ghost_time longest_lawful_wait(const inquiry *ask, const recent_message *opening)
{
    const ghost_game *game = &ask->game->parameters;
    if (game->mode == GHOST_MODE_PLAIN_AS)
        return TRACE_FAR_OFF;
    return game->mode == GHOST_MODE_FIXED || opening->has_team ? game->stall_limit
                                                               : max_wait_of(ask->game, ask->peer);
}

/* When every other peer had answered this frame, as far as the peer knew; or TRACE_FAR_OFF. */
static ghost_time answered_by_all(const inquiry *ask, const recent_peer *peer, const recent_message *opening)
{
    ghost_time last = opening->time;
    list_each(const recent_link, link, &peer->links) {
        const recent_peer *other = recent_find_peer(ask->game, (ghost_peer_id)link->sender);
        const recent_message *answer = NULL;
        for (size_t i = 0; other && !answer && i < other->messages.count; i++)
            answer = other->messages.items[i].frame >= opening->frame ? &other->messages.items[i] : NULL;
        /* An echo of the answer or of a later message: it was consumed by then at the latest. */
        size_t rank = answer ? list_rank(&link->echoes, time, answer->time) : link->echoes.count;
        if (rank == link->echoes.count)
            return TRACE_FAR_OFF;
        last = max_of(last, link->echoes.items[rank].consumed);
    }
    return last;
}

bool peer_withheld_its_reveal(inquiry *ask)
{
    const recent_peer *peer = recent_find_peer(ask->game, ask->peer);
    if (ask->game->is_pipelined)
        return withheld_in_flight(ask, peer);
    for (played_frame frame = frame_at(peer, ask->from - ask->limit);
         frame.opening && frame.opening->time <= ask->to; frame = frame_after(peer, &frame)) {
        const recent_message *opening = frame.opening;
        if (opening->kind != WIRE_COMMIT || !frame.is_whole || (!frame.move && frame.next_opening))
            continue;
        ghost_time until =
            frame.move ? frame.move->time : peer->messages.items[peer->messages.count - 1].time;
        ghost_time unrevealed = until - opening->time;
        ghost_time half = max_of((ask->to - ask->from) / 2, 2 * (ghost_time)TRACE_SLACK);
        bool is_proved = unrevealed > half && (until - answered_by_all(ask, peer, opening) > half ||
                                               violation_by_peer(ask, REQ_LOCKSTEP_3));
        if (!overlap(ask, opening->time, until) ||
            (!is_proved && unrevealed <= longest_lawful_wait(ask, opening) + 2 * (ghost_time)TRACE_SLACK))
            continue;
        conclude(ask, CAUSE_WITHHELD_REVEAL, ask->peer,
                 "Peer %u committed for frame %u and kept running, but did not reveal for %.0f ms; its own "
                 "max_wait is %.0f ms.",
                 ask->peer, opening->frame, in_ms(unrevealed), in_ms(max_wait_of(ask->game, ask->peer)));
        ask->since = opening->time;
        return true;
    }
    return false;
}

static idleness idleness_after(const inquiry *ask, const recent_peer *peer, const played_frame *frame)
{
    if (!frame->move || !frame->is_whole)
        return (idleness){0};
    ghost_time opened = frame->opening->time;
    ghost_time until =
        frame->next_opening ? frame->next_opening->time : peer->messages.items[peer->messages.count - 1].time;
    ghost_time advanced =
        frame->has_wait ? frame->advanced : opened + longest_lawful_wait(ask, frame->opening);
    return (idleness){min_of(max_of(advanced, opened + ask->game->parameters.frame_period), until), until};
}

static bool stalls_only_once(const inquiry *ask, const recent_peer *peer, idleness stall)
{
    ghost_time around = FRAMES_AROUND * (ghost_time)ask->game->parameters.frame_period;
    for (played_frame frame = frame_at(peer, stall.from - around);
         frame.opening && frame.opening->time <= stall.to + around; frame = frame_after(peer, &frame)) {
        idleness other = idleness_after(ask, peer, &frame);
        if (other.from != stall.from && other.to - other.from > (stall.to - stall.from) / 2)
            return false;
    }
    return true;
}

bool shows_life(const recent_peer *peer, const played_frame *frame, idleness stall)
{
    for (const recent_message *at = frame->opening; at < peer->messages.items + peer->messages.count; at++)
        if (at->is_readable && at->time > stall.from)
            return at->time < stall.to;
    return false;
}

bool peer_was_idle(inquiry *ask, double share)
{
    const recent_peer *peer = recent_find_peer(ask->game, ask->peer);
    if (ask->game->is_pipelined)
        return opened_late(ask, peer, share);
    ghost_time total = 0;
    idleness longest = {0};
    played_frame before = {0};
    for (played_frame frame = frame_at(peer, ask->from - ask->limit);
         frame.opening && frame.opening->time <= ask->to; frame = frame_after(peer, &frame)) {
        idleness idle = idleness_after(ask, peer, &frame);
        ghost_time within = overlap(ask, idle.from, idle.to);
        total += within;
        if (within && idle.to - idle.from > longest.to - longest.from) {
            longest = idle;
            before = frame;
        }
    }
    if (!before.opening || (double)total < share * (double)(ask->to - ask->from))
        return false;
    ghost_time late = longest.to - longest.from;
    if (!stalls_only_once(ask, peer, longest))
        conclude(ask, CAUSE_SLOW_APPLICATION, ask->peer,
                 "Peer %u was running, but its application submitted move after move late: by %.0f ms after "
                 "frame %u, with frames of %.0f ms.",
                 ask->peer, in_ms(late), before.opening->frame, in_ms(ask->game->parameters.frame_period));
    else if (!shows_life(peer, &before, longest))
        conclude(
            ask, CAUSE_UNKNOWN, ask->peer,
            "Peer %u moved %.0f ms late after frame %u. That is too short to tell whether its application "
            "or its whole process stood still.",
            ask->peer, in_ms(late), before.opening->frame);
    else if (!looked_ahead(ask, peer, &before, longest))
        conclude(
            ask, CAUSE_SLOW_APPLICATION, ask->peer,
            "Peer %u was running and waited for nobody, but its application submitted no move for %.0f ms "
            "after frame %u.",
            ask->peer, in_ms(late), before.opening->frame);
    ask->since = longest.from;
    return true;
}

bool peer_was_held_up(inquiry *ask)
{
    const recent_peer *peer = recent_find_peer(ask->game, ask->peer);
    if (ask->game->is_pipelined)
        return held_up_in_flight(ask, peer);
    for (played_frame frame = frame_at(peer, ask->from - ask->limit);
         frame.opening && frame.opening->time <= ask->to; frame = frame_after(peer, &frame)) {
        if (!frame.has_wait || overlap(ask, frame.opening->time, frame.advanced) < (ask->to - ask->from) / 3)
            continue;
        bool was_dropped;
        ghost_peer_id third = awaited_until(peer, frame.advanced, &was_dropped);
        if (!third || third == ask->waiter)
            continue;
        conclude(ask, CAUSE_HELD_UP, third, "Peer %u itself waited %.1f ms in frame %u, for peer %u%s.",
                 ask->peer, in_ms(frame.advanced - frame.opening->time), frame.opening->frame, third,
                 was_dropped ? ", which it then dropped" : "");
        ask->found->other = ask->peer;
        return true;
    }
    return false;
}
