/* Events for the application. Room for them is made beforehand, so that none is lost for want of memory. */
#ifndef GHOST_I3P_EVENTS_H
#define GHOST_I3P_EVENTS_H

#include "i3p/queue.h"
#include "i3p/upper.h"

typedef struct i3p_queued_event {
    i3p_message *message;
    uint32_t number, last_number, detail;
    ghost_peer_id peer;
    uint8_t kind, reason;
} i3p_queued_event;

typedef struct i3p_events {
    i3p_queued_event *ring;
    size_t capacity, first, count;
    ghost_event current;
    i3p_message *current_message;
} i3p_events;

/* Makes room for all that this many signals, and the timers after them, can cause in a peer with this many
 * columns and messages taken early. */
bool ghost_events_reserve(i3p_events *events, const ghost_allocator *allocator, size_t columns, size_t early,
                          size_t signals);
/* Gives it to the upper layer if there is one. Otherwise it needs that room. */
void ghost_events_emit(i3p_events *events, const i3p_upper_layer *upper, ghost_time now,
                       const i3p_queued_event *event);
/* NULL for none. It is valid until the next call. */
const ghost_event *ghost_events_next(i3p_events *events, i3p_pool *pool);
void ghost_events_free(i3p_events *events, i3p_pool *pool);

#endif
