/* A window of bytes limits the broadcasts that some member lacks. It grows while the round trips stay near
 * their shortest and shrinks when they do not, so that a queue on the way stays short for the moves. */
#include "i3p/pacing.h"

#include "i3p/peer.h"

enum {
    LEAST_WINDOW = 1400, /* chat goes at once */
    MOST_EXTRA_WINDOW = 32768,
    GROWTH = 350,   /* in each round trip */
    RATE_SHARE = 5, /* of the rate limit, which leaves room for repeats */
    TOLERATED_QUEUE = 8 * I3P_MILLISECOND,
    PATIENCE = 900 * I3P_MILLISECOND, /* with a member that lags, inside the second of DELIVER-6 */
    LOOK_EVERY = 2 * I3P_MILLISECOND
};

struct i3p_held_broadcast {
    i3p_held_broadcast *next;
    size_t size;
    uint8_t payload[];
};

static size_t bytes_on_their_way(ghost_i3p *peer)
{
    const i3p_queue *queue = &peer->delivery.queue;
    uint32_t floor = (uint32_t)max_of(ghost_forwarding_unneeded(peer, I3P_SELF), queue->base);
    size_t bytes = 0;
    for (uint32_t number = queue->entry; number > floor; number--) {
        const i3p_message *message = i3p_queue_get(queue, number);
        if (peer->now - message->stored_at >= PATIENCE)
            break;
        bytes += message->channel == WIRE_CHANNEL_APPLICATION ? message->size : 0;
    }
    return bytes;
}

static bool some_link_is_queueing(const ghost_i3p *peer)
{
    for (i3p_slots rest = peer->membership.members; rest;) {
        const i3p_member *member = i3p_next(peer, &rest);
        const i3p_quality *quality = &member->quality;
        ghost_time usual = ghost_quality_shortest_round_trip(quality) + 4 * quality->jitter;
        if (i3p_is_reachable(peer, member->contact) &&
            min_of(quality->last_sample, quality->round_trip) > usual + TOLERATED_QUEUE)
            return true;
    }
    return false;
}

static ghost_time time_for(const ghost_i3p *peer, size_t bytes)
{
    return (ghost_time)bytes * I3P_SECOND * RATE_SHARE / peer->game.rate_limit;
}

static bool may_go(ghost_i3p *peer, size_t size)
{
    const i3p_pacing *pacing = &peer->pacing;
    size_t ahead = bytes_on_their_way(peer);
    return !ahead || (ahead + size <= LEAST_WINDOW + pacing->extra_window &&
                      pacing->busy_until + time_for(peer, size) <= peer->now + time_for(peer, LEAST_WINDOW));
}

static ghost_result release(ghost_i3p *peer, wire_bytes payload)
{
    ghost_result result = ghost_delivery_add(peer, WIRE_CHANNEL_APPLICATION, payload);
    peer->pacing.busy_until = max_of(peer->pacing.busy_until, peer->now) + time_for(peer, payload.size);
    return result;
}

static ghost_result hold(ghost_i3p *peer, wire_bytes payload)
{
    i3p_pacing *pacing = &peer->pacing;
    i3p_held_broadcast *held = ghost_allocate(&peer->settings.allocator, sizeof *held + payload.size);
    if (!held)
        return GHOST_ERROR_NO_MEMORY;
    held->size = payload.size;
    if (payload.size)
        memcpy(held->payload, payload.data, payload.size);
    *(pacing->count++ ? &pacing->last->next : &pacing->first) = held;
    pacing->last = held;
    return GHOST_OK;
}

ghost_result ghost_pacing_broadcast(ghost_i3p *peer, wire_bytes payload)
{
    i3p_pacing *pacing = &peer->pacing;
    if (!i3p_is_playing(peer) || payload.size > GHOST_MAX_PAYLOAD)
        return ghost_delivery_broadcast(peer, WIRE_CHANNEL_APPLICATION, payload); /* which refuses it */
    if (!pacing->count && peer->now - pacing->busy_until > I3P_SECOND) /* the links may have changed */
        pacing->extra_window = 0;
    bool is_full = pacing->count ? pacing->count >= peer->game.queue_limit : ghost_delivery_is_full(peer);
    if (!is_full && !pacing->count && (peer->game.mode == GHOST_MODE_I3P || may_go(peer, payload.size)))
        return release(peer, payload);
    pacing->owes_event = true;
    i3p_arm(&peer->timers, I3P_TIMER_PACING, peer->now + LOOK_EVERY);
    return is_full ? GHOST_ERROR_QUEUE_FULL : hold(peer, payload); /* DELIVER-5 */
}

static void forget_first(i3p_pacing *pacing, const ghost_allocator *allocator)
{
    i3p_held_broadcast *held = pacing->first;
    pacing->first = held->next;
    pacing->count--;
    ghost_release(allocator, held);
}

static bool release_first(ghost_i3p *peer)
{
    const i3p_held_broadcast *held = peer->pacing.first;
    if (!i3p_is_playing(peer) || release(peer, (wire_bytes){held->payload, held->size}) != GHOST_OK)
        return false;
    forget_first(&peer->pacing, &peer->settings.allocator);
    return true;
}

/* Over one round trip it halves, or gains GROWTH. */
static void adapt_window(ghost_i3p *peer, size_t released)
{
    int64_t extra = peer->pacing.extra_window;
    int64_t size = (int64_t)released;
    extra += some_link_is_queueing(peer) ? -size : (GROWTH * size + extra) / (LEAST_WINDOW + extra);
    peer->pacing.extra_window = (uint32_t)min_of(max_of(extra, 0), MOST_EXTRA_WINDOW);
}

void ghost_pacing_run(ghost_i3p *peer)
{
    i3p_pacing *pacing = &peer->pacing;
    while (pacing->count && may_go(peer, pacing->first->size)) {
        adapt_window(peer, pacing->first->size);
        if (!release_first(peer))
            break;
    }
    if (!i3p_is_playing(peer) || !pacing->owes_event)
        return;
    if (pacing->count || ghost_delivery_is_full(peer)) {
        i3p_arm(&peer->timers, I3P_TIMER_PACING, peer->now + LOOK_EVERY);
        return;
    }
    pacing->owes_event = false;
    i3p_emit(peer, (i3p_queued_event){.kind = GHOST_EVENT_DRAINED});
}

void ghost_pacing_flush(ghost_i3p *peer)
{
    while (peer->pacing.count && release_first(peer))
        continue;
}

void ghost_pacing_free(i3p_pacing *pacing, const ghost_allocator *allocator)
{
    while (pacing->count)
        forget_first(pacing, allocator);
}
