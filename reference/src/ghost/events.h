/* The events that wait for the application, with the data and moves that they point to. */
#ifndef GHOST_GHOST_EVENTS_H
#define GHOST_GHOST_EVENTS_H

#include <ghost/i3p.h>

typedef struct ghost_event_queue {
    uint8_t *bytes; /* each event, then its data or moves */
    size_t capacity, read, written;
    ghost_event current;
    union {
        uint8_t data[GHOST_MAX_PAYLOAD];
        ghost_move moves[GHOST_MAX_MEMBERS];
    } attached;
} ghost_event_queue;

/* Makes room for a burst of events, so that the caller can put work off while memory is short. */
bool ghost_event_queue_reserve(ghost_event_queue *queue, const ghost_allocator *allocator);
/* Copies the event and what it points to. False if there is no memory. */
bool ghost_event_queue_push(ghost_event_queue *queue, const ghost_allocator *allocator,
                            const ghost_event *event);
/* NULL if there is none. The event stays in `current` until the next is taken. */
const ghost_event *ghost_event_queue_pop(ghost_event_queue *queue);
bool ghost_event_queue_is_empty(const ghost_event_queue *queue);
void ghost_event_queue_release(ghost_event_queue *queue, const ghost_allocator *allocator);

#endif
