/* Events for the application. Room for them is made beforehand, so that none is lost for want of memory. */
#include "i3p/modules.h"

enum {
    FIRST_CAPACITY = 32,
    OWN_EVENTS = 4,        /* joining and leaving, and admitting the sender */
    EVENTS_PER_MEMBER = 2, /* a last gap, and its removal */
    EVENTS_PER_EARLY = 2,  /* the message, and a gap before it */
    EVENTS_PER_SIGNAL = 4  /* admitting, starting, and those of the new member */
};

bool ghost_events_reserve(ghost_i3p *peer, size_t signals)
{
    i3p_events *events = &peer->events;
    size_t needed = events->count + OWN_EVENTS + EVENTS_PER_MEMBER * (size_t)peer->row.count +
                    EVENTS_PER_EARLY * peer->early_count + EVENTS_PER_SIGNAL * signals;
    if (needed <= events->capacity || peer->upper.event)
        return true;
    size_t capacity = FIRST_CAPACITY;
    while (capacity < needed)
        capacity *= 2;
    i3p_queued_event *ring = ghost_allocate(&peer->settings.allocator, capacity * sizeof *ring);
    if (!ring)
        return false;
    for (size_t i = 0; i < events->count; i++)
        ring[i] = events->ring[(events->first + i) & (events->capacity - 1)];
    ghost_release(&peer->settings.allocator, events->ring);
    events->ring = ring;
    events->capacity = capacity;
    events->first = 0;
    return true;
}

static void expand(const i3p_queued_event *queued, ghost_event *event)
{
    const i3p_message *message = queued->message;
    event->kind = (ghost_event_kind)queued->kind;
    event->peer = queued->peer;
    event->reason = (ghost_reason)queued->reason;
    event->detail = queued->detail;
    event->number = queued->number;
    event->last_number = queued->last_number;
    event->data = message ? message->signal + message->payload_offset : NULL;
    event->data_size = message ? message->payload_size : 0;
}

void ghost_events_emit(ghost_i3p *peer, i3p_queued_event event)
{
    i3p_events *events = &peer->events;
    if (peer->upper.event) {
        expand(&event, &events->current);
        peer->upper.event(peer->upper.context, peer->now, &events->current,
                          event.message ? event.message->channel : 0);
        return;
    }
    if (event.message)
        event.message->holders++;
    events->ring[(events->first + events->count++) & (events->capacity - 1)] = event;
}

const ghost_event *ghost_i3p_next_event(ghost_i3p *peer)
{
    i3p_events *events = &peer->events;
    if (events->current_message)
        ghost_pool_release(&peer->pool, events->current_message);
    events->current_message = NULL;
    if (!events->count)
        return NULL;
    const i3p_queued_event *queued = &events->ring[events->first];
    events->first = (events->first + 1) & (events->capacity - 1);
    events->count--;
    events->current_message = queued->message;
    expand(queued, &events->current);
    return &events->current;
}

void ghost_events_free(ghost_i3p *peer)
{
    while (ghost_i3p_next_event(peer))
        continue;
    ghost_release(&peer->settings.allocator, peer->events.ring);
}
