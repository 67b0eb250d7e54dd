#include "cause/inquiry.h"

static const recent_message *end_of(const recent_peer *peer)
{
    return peer->messages.items + peer->messages.count;
}

static const recent_message *move_of(const recent_peer *peer, const recent_message *opening)
{
    for (const recent_message *at = opening; at < end_of(peer); at++)
        if (at->moves_to >= opening->frame)
            return at->moves_to == opening->frame || at->advanced ? at : NULL;
    return NULL;
}

static played_frame frame_from(const recent_peer *peer, const recent_message *opening)
{
    played_frame frame = {.opening = opening, .is_whole = true};
    if (!opening)
        return frame;
    frame.move = move_of(peer, opening);
    for (const recent_message *at = opening + 1; at < end_of(peer) && !frame.next_opening; at++) {
        frame.is_whole &= at->number == at[-1].number + 1;
        if (is_opening(at))
            frame.next_opening = at;
    }
    /* How long it waited in a frame shows in its move for the next one. */
    const recent_message *next_move = frame.next_opening ? move_of(peer, frame.next_opening) : NULL;
    frame.has_wait = next_move && frame.is_whole;
    frame.advanced = frame.has_wait ? opening->time + next_move->wait : 0;
    return frame;
}

played_frame frame_at(const recent_peer *peer, ghost_time time)
{
    const recent_message *found = NULL;
    for (size_t i = peer ? peer->messages.count : 0; i-- > 0 && !(found && found->time <= time);)
        if (is_opening(&peer->messages.items[i]))
            found = &peer->messages.items[i];
    return frame_from(peer, found);
}

played_frame frame_after(const recent_peer *peer, const played_frame *frame)
{
    return frame_from(peer, frame->next_opening);
}

const recent_message *opening_of(const recent_peer *peer, uint32_t frame)
{
    for (size_t i = peer ? peer->messages.count : 0; i-- > 0;) {
        const recent_message *message = &peer->messages.items[i];
        if (is_opening(message) && message->frame <= frame)
            return message->frame == frame ? message : NULL;
    }
    return NULL;
}

const recent_message *opening_from(const recent_peer *peer, uint32_t frame)
{
    const recent_message *found = NULL;
    for (size_t i = peer ? peer->messages.count : 0; i-- > 0;) {
        const recent_message *message = &peer->messages.items[i];
        if (message->is_readable && message->frame < frame)
            break;
        found = is_opening(message) ? message : found;
    }
    return found;
}

ghost_peer_id awaited_until(const recent_peer *peer, ghost_time advanced, bool *was_dropped)
{
    for (size_t i = peer->messages.count; i-- > 0;) {
        const recent_message *message = &peer->messages.items[i];
        *was_dropped = message->timed_out && llabs(message->time - advanced) <= SAME_TIME;
        if (*was_dropped)
            return message->timed_out;
        if (message->is_readable && message->time < advanced - SAME_TIME)
            break;
    }
    *was_dropped = false;
    /* LOCKSTEP-5: it advances as it consumes the last message that it needs, and then echoes that. */
    ghost_peer_id awaited = 0;
    ghost_time nearest = SAME_TIME;
    ghost_time slowest = TRACE_LONG_AGO;
    list_each(const recent_link, link, &peer->links) {
        for (size_t i = link->echoes.count;
             i-- > 0 && link->echoes.items[i].consumed >= advanced - SAME_TIME;) {
            const recent_echo *echo = &link->echoes.items[i];
            ghost_time off = llabs(echo->consumed - advanced);
            if (off < nearest || (off == nearest && echo->consumed - echo->time > slowest)) {
                nearest = off;
                slowest = echo->consumed - echo->time;
                awaited = (ghost_peer_id)link->sender;
            }
        }
    }
    return awaited;
}

ghost_time max_wait_of(const recent_game *game, ghost_peer_id id)
{
    const recent_peer *peer = recent_find_peer(game, id);
    return peer && peer->parameters.max_wait ? peer->parameters.max_wait : game->parameters.default_threshold;
}
