/* A trace's memory. */
#include "trace/trace.h"

#include "common/memory.h"

#include <stdlib.h>

enum {
    MIB = 1 << 20,
    CACHE_TARGET = 20 * MIB, /* the rest of its pool is for one packet's needs */
    MALLOC_OVERHEAD = 16
};

static const size_t pool_limits[POOL_COUNT] = {[POOL_NEEDED] = 24 * MIB,
                                               [POOL_SPARE] = 8 * MIB,
                                               [POOL_HOLES] = MIB,
                                               [POOL_LISTING] = MIB,
                                               [POOL_CACHE] = 22 * MIB};

typedef union block_header {
    struct {
        size_t size;
        memory_pool pool;
    } block;
    uint64_t alignment[2];
} block_header;

void *memory_allocate(trace *traffic, memory_pool pool, size_t size)
{
    size_t room = pool_limits[pool] - traffic->used[pool];
    size_t overhead = sizeof(block_header) + MALLOC_OVERHEAD;
    bool fits = room >= overhead && size <= room - overhead;
    block_header *header = fits ? calloc(1, sizeof *header + size) : NULL;
    if (header) {
        header->block.size = size + overhead;
        header->block.pool = pool;
        traffic->used[pool] += size + overhead;
        return header + 1;
    }
    if (fits)
        trace_fail(traffic, "out of memory");
    else if (pool == POOL_SPARE || pool == POOL_HOLES)
        traffic->lacks.forgotten++;
    else
        trace_fail(traffic, "judging %zu peers in %zu games needs more than the limit of %d MiB",
                   traffic->peer_count, traffic->game_count, TRACE_MAX_MIB);
    return NULL;
}

void *trace_allocate(trace *traffic, size_t size)
{
    return memory_allocate(traffic, POOL_NEEDED, size);
}

void *trace_allocate_spare(trace *traffic, size_t size)
{
    return memory_allocate(traffic, POOL_SPARE, size);
}

void trace_release(trace *traffic, void *memory)
{
    if (!memory)
        return;
    block_header *header = (block_header *)memory - 1;
    traffic->used[header->block.pool] -= header->block.size;
    free(header);
}

static void cache_append(trace *traffic, cached *object)
{
    object->next = NULL;
    *(traffic->oldest_cached ? &traffic->newest_cached->next : &traffic->oldest_cached) = object;
    traffic->newest_cached = object;
}

void *cache_allocate(trace *traffic, size_t size, void (*forget)(trace *traffic, cached *object))
{
    cached *object = memory_allocate(traffic, POOL_CACHE, size);
    if (object) {
        object->forget = forget;
        object->used = true;
        cache_append(traffic, object);
    }
    return object;
}

void cache_trim(trace *traffic, bool everything)
{
    while (traffic->oldest_cached && (everything || traffic->used[POOL_CACHE] > CACHE_TARGET)) {
        cached *object = traffic->oldest_cached;
        traffic->oldest_cached = object->next;
        if (object->used && !everything) {
            object->used = false;
            cache_append(traffic, object);
        } else {
            object->forget(traffic, object);
            trace_release(traffic, object);
            traffic->lacks.forgotten++;
        }
    }
}

uint64_t trace_digest(const trace *traffic, wire_bytes bytes)
{
    return digest_bytes(&traffic->digest_key, bytes);
}

uint32_t bytes_place(wire_bytes bytes)
{
    uint32_t hash = 2166136261u; /* FNV-1a */
    for (size_t at = 0; at < bytes.size; at++)
        hash = (hash ^ bytes.data[at]) * 16777619u;
    return hash ^ hash >> 16;
}
