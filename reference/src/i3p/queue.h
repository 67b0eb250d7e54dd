/* Stored messages: a pool of blocks, and each origin's queue of them. */
#ifndef GHOST_I3P_QUEUE_H
#define GHOST_I3P_QUEUE_H

#include <ghost/common.h>

typedef struct i3p_message {
    struct i3p_message *next_spare;
    ghost_time stored_at;
    uint16_t size; /* of `signal` */
    uint16_t payload_offset, payload_size;
    uint8_t channel;
    uint8_t size_class;
    uint8_t holders;  /* its queue, and an unread event */
    uint8_t signal[]; /* the whole MESSAGE, as its origin wrote it (FORWARD-2) */
} i3p_message;

enum {
    I3P_SIZE_CLASSES = 4
};

/* Reuses blocks, so that steady traffic allocates nothing. */
typedef struct i3p_pool {
    const ghost_allocator *allocator;
    struct i3p_size_class {
        i3p_message *spares;
        uint32_t spare_count, used_count;
    } classes[I3P_SIZE_CLASSES];
} i3p_pool;

/* A block with one holder and room for a signal of `size` bytes, or NULL. */
i3p_message *ghost_pool_acquire(i3p_pool *pool, size_t size);
/* One holder lets go. NULL is allowed. */
void ghost_pool_release(i3p_pool *pool, i3p_message *message);
void ghost_pool_free(i3p_pool *pool);

/* Holds every message in (base, entry], and some in (entry, top]. */
typedef struct i3p_queue {
    i3p_message **ring;
    uint32_t capacity; /* 0 or a power of two */
    uint32_t base, entry, top;
} i3p_queue;

/* NULL if it is not held. */
static inline i3p_message *i3p_queue_get(const i3p_queue *queue, uint32_t number)
{
    return number > queue->base && number <= queue->top ? queue->ring[number & (queue->capacity - 1)] : NULL;
}

/* Raises the entry by one and returns that message, if it is held. NULL otherwise. */
static inline i3p_message *i3p_queue_advance(i3p_queue *queue)
{
    i3p_message *next = i3p_queue_get(queue, queue->entry + 1);
    if (next)
        queue->entry++;
    return next;
}

/* Makes room for `number`, which is above the base. */
bool ghost_queue_reserve(i3p_queue *queue, i3p_pool *pool, uint32_t number);
/* Needs that room. It leaves the entry alone. */
void ghost_queue_put(i3p_queue *queue, uint32_t number, i3p_message *message);
/* Lets go of all up to `number`, and raises the entry to it. */
void ghost_queue_discard(i3p_queue *queue, i3p_pool *pool, uint32_t number);
void ghost_queue_free(i3p_queue *queue, i3p_pool *pool);

#endif
