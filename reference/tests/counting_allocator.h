/* An allocator that counts what is live, and can refuse. */
#ifndef TESTS_COUNTING_ALLOCATOR_H
#define TESTS_COUNTING_ALLOCATOR_H

#include <ghost/common.h>
#include <stdlib.h>

typedef struct counting_allocator {
    long live, calls;
    long refused_call; /* counted from 1; 0 refuses none */
} counting_allocator;

static inline void *counting_allocate(void *context, size_t size)
{
    counting_allocator *counts = context;
    if (++counts->calls == counts->refused_call)
        return NULL;
    counts->live++;
    return malloc(size);
}

static inline void counting_release(void *context, void *memory)
{
    ((counting_allocator *)context)->live--;
    free(memory);
}

static inline ghost_allocator counting_allocator_of(counting_allocator *counts)
{
    return (ghost_allocator){counting_allocate, counting_release, counts};
}

#endif
