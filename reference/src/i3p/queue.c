#include "i3p/queue.h"

#include "common/memory.h"

enum {
    FIRST_CAPACITY = 16,
    SPARES_ALWAYS_KEPT = 32,
    BLOCKS_AT_A_TIME = 4
};

/* The last holds the largest MESSAGE. */
static const uint16_t class_sizes[I3P_SIZE_CLASSES] = {112, 224, 416, 776};

static void add_spare(struct i3p_size_class *blocks, i3p_message *message)
{
    message->next_spare = blocks->spares;
    blocks->spares = message;
    blocks->spare_count++;
}

static i3p_message *take_spare(struct i3p_size_class *blocks)
{
    i3p_message *message = blocks->spares;
    blocks->spares = message->next_spare;
    blocks->spare_count--;
    return message;
}

/* Takes more than is needed now, so that a load which wavers soon stops allocating. */
static void restock(i3p_pool *pool, uint8_t size_class)
{
    struct i3p_size_class *blocks = &pool->classes[size_class];
    while (blocks->spare_count < BLOCKS_AT_A_TIME + blocks->used_count / 8) {
        i3p_message *message = ghost_allocate(pool->allocator, sizeof *message + class_sizes[size_class]);
        if (!message)
            return;
        message->size_class = size_class;
        add_spare(blocks, message);
    }
}

i3p_message *ghost_pool_acquire(i3p_pool *pool, size_t size)
{
    uint8_t size_class = 0;
    while (size_class < I3P_SIZE_CLASSES - 1 && class_sizes[size_class] < size)
        size_class++;
    struct i3p_size_class *blocks = &pool->classes[size_class];
    if (!blocks->spares)
        restock(pool, size_class);
    if (!blocks->spares)
        return NULL;
    i3p_message *message = take_spare(blocks);
    __builtin_prefetch(blocks->spares, 1); /* a spare has been idle for a second, and has left the cache */
    blocks->used_count++;
    message->holders = 1;
    return message;
}

void ghost_pool_release(i3p_pool *pool, i3p_message *message)
{
    if (!message || --message->holders)
        return;
    struct i3p_size_class *blocks = &pool->classes[message->size_class];
    blocks->used_count--;
    add_spare(blocks, message);
    while (blocks->spares && blocks->spare_count > SPARES_ALWAYS_KEPT + 2 * blocks->used_count)
        ghost_release(pool->allocator, take_spare(blocks));
}

void ghost_pool_free(i3p_pool *pool)
{
    for (size_t i = 0; i < I3P_SIZE_CLASSES; i++)
        while (pool->classes[i].spares)
            ghost_release(pool->allocator, take_spare(&pool->classes[i]));
}

bool ghost_queue_reserve(i3p_queue *queue, i3p_pool *pool, uint32_t number)
{
    if (number - queue->base <= queue->capacity)
        return true;
    uint32_t capacity = FIRST_CAPACITY;
    while (capacity < number - queue->base)
        capacity *= 2;
    i3p_message **ring = ghost_allocate(pool->allocator, capacity * sizeof(i3p_message *));
    if (!ring)
        return false;
    for (uint32_t held = queue->base + 1; held <= queue->top; held++)
        ring[held & (capacity - 1)] = i3p_queue_get(queue, held);
    ghost_release(pool->allocator, queue->ring);
    queue->ring = ring;
    queue->capacity = capacity;
    return true;
}

void ghost_queue_put(i3p_queue *queue, uint32_t number, i3p_message *message)
{
    queue->ring[number & (queue->capacity - 1)] = message;
    if (number > queue->top)
        queue->top = number;
}

void ghost_queue_discard(i3p_queue *queue, i3p_pool *pool, uint32_t number)
{
    for (uint32_t held = queue->base + 1; held <= number && held <= queue->top; held++) {
        i3p_message **place = &queue->ring[held & (queue->capacity - 1)];
        ghost_pool_release(pool, *place);
        *place = NULL;
    }
    if (number > queue->base)
        queue->base = number;
    if (number > queue->entry)
        queue->entry = number;
    if (number > queue->top)
        queue->top = number;
}

void ghost_queue_free(i3p_queue *queue, i3p_pool *pool)
{
    ghost_queue_discard(queue, pool, queue->top);
    ghost_release(pool->allocator, queue->ring);
    *queue = (i3p_queue){0};
}
