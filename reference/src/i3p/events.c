#include "i3p/events.h"

#include "common/memory.h"

enum {
    FIRST_CAPACITY = 32,
    OWN_EVENTS = 4,        /* joining and leaving, and admitting the sender */
    EVENTS_PER_MEMBER = 2, /* a last gap, and its removal */
    EVENTS_PER_EARLY = 2,  /* the message, and a gap before it */
    EVENTS_PER_SIGNAL = 4  /* admitting, starting, and those of the new member */
};

bool ghost_events_reserve(i3p_events *events, const ghost_allocator *allocator, size_t columns, size_t early,
                          size_t signals)
{
    size_t needed = events->count + OWN_EVENTS + EVENTS_PER_MEMBER * columns + EVENTS_PER_EARLY * early +
                    EVENTS_PER_SIGNAL * signals;
    if (needed <= events->capacity)
        return true;
    size_t capacity = FIRST_CAPACITY;
    while (capacity < needed)
        capacity *= 2;
    i3p_queued_event *ring = ghost_allocate(allocator, capacity * sizeof *ring);
    if (!ring)
        return false;
    for (size_t i = 0; i < events->count; i++)
        ring[i] = events->ring[(events->first + i) & (events->capacity - 1)];
    ghost_release(allocator, events->ring);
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

void ghost_events_emit(i3p_events *events, const i3p_upper_layer *upper, ghost_time now,
                       const i3p_queued_event *event)
{
    if (upper->event) {
        expand(event, &events->current);
        upper->event(upper->context, now, &events->current, event->message ? event->message->channel : 0);
        return;
    }
    if (event->message)
        event->message->holders++;
    events->ring[(events->first + events->count++) & (events->capacity - 1)] = *event;
}

const ghost_event *ghost_events_next(i3p_events *events, i3p_pool *pool)
{
    if (events->current_message)
        ghost_pool_release(pool, events->current_message);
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

void ghost_events_free(i3p_events *events, i3p_pool *pool)
{
    while (ghost_events_next(events, pool))
        continue;
    ghost_release(pool->allocator, events->ring);
}
