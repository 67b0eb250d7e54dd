#include "ghost/events.h"

#include "common/memory.h"

#include <string.h>

/* An advance with every member's move, and a change to each member. */
#define BURST ((sizeof(ghost_move) + sizeof(ghost_event)) * (GHOST_MAX_MEMBERS + 1))

static bool make_room(ghost_event_queue *queue, const ghost_allocator *allocator, size_t size)
{
    if (queue->capacity - queue->written >= size)
        return true;
    size_t unread = queue->written - queue->read;
    size_t capacity = 2 * (unread + size);
    if (capacity <= queue->capacity) {
        memmove(queue->bytes, queue->bytes + queue->read, unread);
    } else {
        uint8_t *bytes = ghost_allocate(allocator, capacity);
        if (!bytes)
            return false;
        if (unread)
            memcpy(bytes, queue->bytes + queue->read, unread);
        ghost_release(allocator, queue->bytes);
        queue->bytes = bytes;
        queue->capacity = capacity;
    }
    queue->read = 0;
    queue->written = unread;
    return true;
}

bool ghost_event_queue_reserve(ghost_event_queue *queue, const ghost_allocator *allocator)
{
    return make_room(queue, allocator, BURST);
}

static size_t attached_size(const ghost_event *event)
{
    return event->move_count ? event->move_count * sizeof(ghost_move) : event->data_size;
}

bool ghost_event_queue_push(ghost_event_queue *queue, const ghost_allocator *allocator,
                            const ghost_event *event)
{
    size_t size = attached_size(event);
    if (!make_room(queue, allocator, sizeof *event + size))
        return false;
    uint8_t *at = queue->bytes + queue->written;
    memcpy(at, event, sizeof *event);
    if (size)
        memcpy(at + sizeof *event, event->move_count ? (const void *)event->moves : event->data, size);
    queue->written += sizeof *event + size;
    return true;
}

const ghost_event *ghost_event_queue_pop(ghost_event_queue *queue)
{
    if (ghost_event_queue_is_empty(queue))
        return NULL;
    ghost_event *event = &queue->current;
    memcpy(event, queue->bytes + queue->read, sizeof *event);
    size_t size = attached_size(event);
    memcpy(&queue->attached, queue->bytes + queue->read + sizeof *event, size);
    event->data = event->kind == GHOST_EVENT_MESSAGE ? queue->attached.data : NULL;
    event->moves = event->move_count ? queue->attached.moves : NULL;
    queue->read += sizeof *event + size;
    if (ghost_event_queue_is_empty(queue))
        queue->read = queue->written = 0;
    return event;
}

bool ghost_event_queue_is_empty(const ghost_event_queue *queue)
{
    return queue->read == queue->written;
}

void ghost_event_queue_release(ghost_event_queue *queue, const ghost_allocator *allocator)
{
    ghost_release(allocator, queue->bytes);
}
