#include "cause/flight.h"

enum {
    REVEAL_WITHIN = 20 * MILLISECOND, /* PIPELINE-7 */
    LATE_FRAMES = 2,
    STEADY_FRAMES = 16,
    MOST_FOLLOWED = 8 /* moves that came just as a frame advanced */
};

static ghost_time least_transit(const recent_link *link)
{
    ghost_time least = TRACE_FAR_OFF;
    for (size_t i = 0; link && i < link->echoes.count; i++)
        least = min_of(least, link->echoes.items[i].consumed - link->echoes.items[i].time);
    return least;
}

ghost_time least_round_trip(const recent_game *game, ghost_peer_id a, ghost_peer_id b)
{
    ghost_time forth = least_transit(recent_find_link(game, a, b));
    ghost_time back = least_transit(recent_find_link(game, b, a));
    return forth == TRACE_FAR_OFF || back == TRACE_FAR_OFF ? 0 : max_of(forth + back, 0);
}

static const recent_peer *sender_of(const recent_game *game, const recent_link *link)
{
    return recent_find_peer(game, (ghost_peer_id)link->sender);
}

/* The recipient's first row that has the message, or NULL. */
static const recent_entry *arrival_of(const recent_link *link, const recent_message *message)
{
    size_t rank = message ? list_rank(&link->entries, number, message->number - 1) : link->entries.count;
    return rank < link->entries.count ? &link->entries.items[rank] : NULL;
}

ghost_time likely_arrival(const recent_link *link, const recent_message *message)
{
    const recent_entry *arrival = arrival_of(link, message);
    ghost_time least = least_transit(link);
    if (!arrival || least == TRACE_FAR_OFF)
        return arrival ? arrival->time : TRACE_FAR_OFF;
    return min_of(max_of(message->time + least, arrival->lacked_at), arrival->time);
}

/* The Ghost message before this one, unless one is missing in between. */
static const recent_message *message_before(const recent_peer *peer, const recent_message *message)
{
    for (; message > peer->messages.items && message[-1].number + 1 == message->number; message--)
        if (message[-1].is_readable)
            return message - 1;
    return NULL;
}

static const recent_message *first_advanced(const recent_peer *peer, uint32_t frame)
{
    const recent_message *found = NULL;
    for (size_t i = peer->messages.count; i-- > 0;) {
        const recent_message *message = &peer->messages.items[i];
        if (message->is_readable && message->advanced < frame)
            break;
        found = message->is_readable ? message : found;
    }
    return found;
}

const recent_message *done_with(const recent_peer *peer, uint32_t frame)
{
    const recent_message *answer = opening_from(peer, frame);
    if (!peer || !answer || answer->frame > frame)
        return answer;
    for (const recent_message *at = answer; at < peer->messages.items + peer->messages.count; at++)
        if (at->moves_to >= frame)
            return at;
    return NULL;
}

static ghost_time ordinary_wait(const recent_game *game, const recent_peer *peer, ghost_time wait_before)
{
    ghost_time limit = max_wait_of(game, (ghost_peer_id)peer->id);
    ghost_time longest = 0;
    list_each(const recent_link, link, &peer->links) {
        ghost_time trip = least_round_trip(game, (ghost_peer_id)peer->id, (ghost_peer_id)link->sender);
        longest = trip <= limit ? max_of(longest, trip) : longest;
    }
    /* With no round trip to go by, any wait within the limit may be the ordinary one. */
    if (!longest)
        return limit;
    /* A far peer that enters the fight may also open each frame a one-way trip later (PIPELINE-5). */
    return (wait_before < longest ? longest * 3 / 2 : longest) + REVEAL_WITHIN;
}

static bool was_ended_by_drop(const recent_message *opening, const recent_message *last, ghost_time since)
{
    for (const recent_message *at = opening; at <= last; at++)
        if (at->timed_out && at->time > since)
            return true;
    return false;
}

standstill standstill_before(const recent_game *game, const recent_peer *peer, const recent_message *message)
{
    const recent_message *before = message_before(peer, message);
    if (!before || message->advanced <= before->advanced)
        return (standstill){0};
    ghost_time long_wait = LONG_WAIT_FRAMES * (ghost_time)game->parameters.frame_period;
    const recent_message *last_advance = first_advanced(peer, before->advanced);
    if (!last_advance || message->time - last_advance->time < long_wait)
        return (standstill){0};
    const recent_message *opening = opening_from(peer, before->advanced + 1);
    if (!opening || opening >= message || opening->frame > message->advanced)
        return (standstill){0};
    if (was_ended_by_drop(opening, message, last_advance->time))
        return (standstill){0};
    /* A move has the wait of the newest frame that had advanced. */
    const recent_message *newest = message->moves_to ? opening_of(peer, message->advanced) : NULL;
    ghost_time told = newest ? newest->time + message->wait : message->time;
    const recent_message *played = opening_of(peer, before->advanced);
    ghost_time ordinary = ordinary_wait(game, peer, played ? last_advance->time - played->time : 0);
    standstill found = {opening->frame, max_of(last_advance->time, opening->time + ordinary),
                        told >= before->time ? min_of(told, message->time) : message->time};
    return found.to - found.from >= long_wait ? found : (standstill){0};
}

standstill lag_before(const recent_game *game, const recent_peer *peer, const recent_message *message)
{
    ghost_time least = max_of(LONG_WAIT_FRAMES * (ghost_time)game->parameters.frame_period, SHORTEST_STUTTER);
    if (!message->moves_to || message->wait < least)
        return (standstill){0};
    const recent_message *before = message_before(peer, message);
    while (before && !before->moves_to)
        before = message_before(peer, before);
    if (!before || before->wait >= message->wait)
        return (standstill){0};
    ghost_time ordinary = ordinary_wait(game, peer, 0);
    if (before->wait >= ordinary + least || message->wait < ordinary + least)
        return (standstill){0};
    const recent_message *opening = opening_of(peer, message->advanced);
    if (!opening || was_ended_by_drop(opening, message, opening->time))
        return (standstill){0};
    return (standstill){opening->frame, opening->time + ordinary, opening->time + message->wait};
}

static frame_step slower(frame_step a, frame_step b)
{
    return b.peer && (!a.peer || b.excess > a.excess) ? b : a;
}

static frame_step transit(const recent_peer *recipient, const recent_link *link,
                          const recent_message *message, const recent_entry *arrival)
{
    ghost_time least = least_transit(link);
    ghost_time taken = arrival->lacked_at - message->time;
    return (frame_step){(ghost_peer_id)recipient->id, (ghost_peer_id)link->sender, message->time,
                        max_of(arrival->time, message->time + 1),
                        taken - (least == TRACE_FAR_OFF ? 0 : least)};
}

static frame_step late_answer(const recent_peer *peer, const recent_message *opening,
                              const recent_peer *other, const recent_message *answer)
{
    return (frame_step){(ghost_peer_id)peer->id, (ghost_peer_id)other->id, opening->time,
                        max_of(answer->time, opening->time + 1), answer->time - opening->time};
}

frame_step last_answer(const recent_game *game, const recent_peer *peer, const recent_message *opening)
{
    const recent_message *move = done_with(peer, opening->frame);
    const recent_message *end = move ? move : &peer->messages.items[peer->messages.count - 1];
    for (const recent_message *at = opening; at <= end; at++)
        if (at->timed_out && at->time > opening->time)
            return (frame_step){(ghost_peer_id)peer->id, at->timed_out, opening->time, at->time,
                                at->time - opening->time};
    frame_step last = {0};
    ghost_time latest = TRACE_LONG_AGO;
    list_each(const recent_link, link, &peer->links) {
        const recent_peer *other = recent_may_be_active(opening, link->sender) ? sender_of(game, link) : NULL;
        const recent_message *answer = opening_from(other, opening->frame);
        const recent_entry *arrival = arrival_of(link, answer);
        if (!other || !arrival || arrival->lacked_at > end->time || arrival->time < latest)
            continue;
        frame_step step =
            slower(transit(peer, link, answer, arrival), late_answer(peer, opening, other, answer));
        last = arrival->time > latest ? step : slower(last, step);
        latest = arrival->time;
    }
    return last;
}

ghost_time ready_at(const recent_game *game, const recent_peer *peer, const recent_message *opening)
{
    ghost_time ready = opening->time;
    list_each(const recent_link, link, &peer->links) {
        if (!recent_may_be_active(opening, link->sender))
            continue;
        const recent_entry *arrival = arrival_of(link, opening_from(sender_of(game, link), opening->frame));
        ready = max_of(ready, arrival ? arrival->time : TRACE_FAR_OFF);
    }
    return ready;
}

/* What made the other's move late, before it set out. */
static frame_step late_move(const recent_game *game, const recent_peer *peer, const recent_message *opening,
                            const recent_peer *other, const recent_message *move)
{
    const recent_message *answer = opening_from(other, opening->frame);
    frame_step step = late_answer(peer, opening, other, answer);
    if (answer == move)
        return step;
    ghost_time ready = min_of(ready_at(game, other, answer), move->time - 1);
    frame_step held = {step.waiter, step.peer, ready, move->time, move->time - ready - REVEAL_WITHIN};
    frame_step awaited = last_answer(game, other, answer);
    return slower(slower(step, held), awaited);
}

frame_step slowest_step(const recent_game *game, const recent_peer *peer, uint32_t frame, ghost_time advanced)
{
    const recent_message *opening = opening_of(peer, frame);
    if (!opening)
        return (frame_step){0};
    frame_step slowest = {0};
    size_t followed = 0;
    list_each(const recent_link, link, &peer->links) {
        const recent_peer *other = recent_may_be_active(opening, link->sender) ? sender_of(game, link) : NULL;
        const recent_message *move = done_with(other, frame);
        const recent_entry *arrival = arrival_of(link, move);
        if (!other || !arrival || arrival->lacked_at > advanced + SAME_TIME ||
            arrival->time < advanced - game->parameters.frame_period - SAME_TIME)
            continue;
        slowest = slower(slowest, transit(peer, link, move, arrival));
        if (followed++ < MOST_FOLLOWED)
            slowest = slower(slowest, late_move(game, peer, opening, other, move));
    }
    return slowest;
}

ghost_time could_open_at(const recent_game *game, const recent_peer *peer, uint32_t frame,
                         ghost_peer_id *first)
{
    ghost_time heard = TRACE_FAR_OFF;
    list_each(const recent_link, link, &peer->links) {
        const recent_message *opening = opening_of(sender_of(game, link), frame);
        const recent_entry *arrival = arrival_of(link, opening);
        if (arrival && arrival->time < heard) {
            heard = arrival->time;
            *first = (ghost_peer_id)link->sender;
        }
    }
    uint32_t depth = game->parameters.depth;
    if (frame <= depth)
        return heard;
    const recent_message *room = first_advanced(peer, frame - depth);
    return max_of(heard, room ? room->time : TRACE_FAR_OFF);
}

ghost_time steady_lateness(const recent_game *game, const recent_peer *peer, const recent_message *opening,
                           ghost_peer_id *waiter)
{
    ghost_time period = game->parameters.frame_period;
    const recent_message *first = is_opening(opening) && opening->frame % STEADY_FRAMES == 0
                                      ? opening_of(peer, opening->frame - STEADY_FRAMES + 1)
                                      : NULL;
    /* A peer that is catching up opens its late frames all at once. */
    if (!first || opening->time - first->time < STEADY_FRAMES * period * 3 / 4)
        return 0;
    ghost_time late = 0;
    for (const recent_message *at = first; at <= opening; at++) {
        if (!is_opening(at))
            continue;
        late = at->time - could_open_at(game, peer, at->frame, waiter);
        if (late < LATE_FRAMES * period || !recent_may_be_active(at, *waiter))
            return 0;
    }
    return late;
}
