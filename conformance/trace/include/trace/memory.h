/* A trace's memory, which is counted against its limits. */
#ifndef TRACE_MEMORY_H
#define TRACE_MEMORY_H

#include "support/error.h"
#include "wire/bytes.h"

typedef struct trace trace;

typedef enum memory_pool {
    POOL_NEEDED,
    POOL_SPARE,
    POOL_HOLES,
    POOL_LISTING, /* apart, so that a trace at its limit can still be reported */
    POOL_CACHE,   /* what may be forgotten between two packets, at the price of evidence */
    POOL_COUNT
} memory_pool;

/* Zeroed. NULL past the pool's limit, which fails the trace unless the pool is POOL_SPARE or POOL_HOLES. */
void *memory_allocate(trace *traffic, memory_pool pool, size_t size);
/* From POOL_NEEDED. NULL fails the trace: just return. */
void *trace_allocate(trace *traffic, size_t size);
/* For what only sharpens the evidence, such as a longer history. NULL fails nothing: do with less. */
void *trace_allocate_spare(trace *traffic, size_t size);
/* NULL is allowed. */
void trace_release(trace *traffic, void *memory);
/* The first failure stands, and the trace takes nothing more. */
void trace_fail(trace *traffic, const char *format, ...) PRINTF_LIKE(2, 3);

/* The first member of each object in POOL_CACHE. */
typedef struct cached {
    struct cached *next;
    void (*forget)(trace *traffic, struct cached *object); /* unhooks it; the cache then releases it */
    bool used;
} cached;

void *cache_allocate(trace *traffic, size_t size, void (*forget)(trace *traffic, cached *object));
/* Forgets what has not been used lately until the pool has room again, or else everything. */
void cache_trim(trace *traffic, bool everything);

/* See trace/digest.h. Each trace has its own key. */
uint64_t trace_digest(const trace *traffic, wire_bytes bytes);
/* Chooses a place in a table, the same in every run. It is never compared. */
uint32_t bytes_place(wire_bytes bytes);

#endif
