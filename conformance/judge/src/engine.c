/* The engine's life and memory. */
#include "engine.h"

#include "common/memory.h"
#include "wire/crypto.h"

#include <stdio.h>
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

judge *judge_create(const judge_settings *settings)
{
    judge *engine = ghost_crypto_ready() ? calloc(1, sizeof *engine) : NULL;
    if (!engine)
        return NULL;
    engine->settings = *settings;
    if (!settings->verify_mac)
        engine->settings.verify_mac = judge_keys_verify;
    if (!settings->verify_signature)
        engine->settings.verify_signature = ghost_wire_signature_is_correct;
    return engine;
}

void judge_destroy(judge *engine)
{
    if (!engine)
        return;
    cache_trim(engine, true);
    games_release(engine);
    witness_release(engine);
    judge_release(engine, (void *)engine->listing);
    free(engine);
}

void engine_fail(judge *engine, const char *format, ...)
{
    if (engine->failure[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(engine->failure, sizeof engine->failure, format, arguments);
    va_end(arguments);
}

const char *judge_failure(const judge *engine)
{
    return engine->failure[0] ? engine->failure : NULL;
}

bool judge_is_witness(const judge *engine)
{
    return engine->witness;
}

uint64_t judge_packet_number(const judge *engine)
{
    return engine->packet;
}

void *memory_allocate(judge *engine, memory_pool pool, size_t size)
{
    size_t room = pool_limits[pool] - engine->used[pool];
    size_t overhead = sizeof(block_header) + MALLOC_OVERHEAD;
    bool fits = room >= overhead && size <= room - overhead;
    block_header *header = fits ? calloc(1, sizeof *header + size) : NULL;
    if (header) {
        header->block.size = size + overhead;
        header->block.pool = pool;
        engine->used[pool] += size + overhead;
        return header + 1;
    }
    if (fits)
        engine_fail(engine, "out of memory");
    else if (pool == POOL_SPARE || pool == POOL_HOLES)
        engine->lacks.forgotten++;
    else
        engine_fail(engine, "judging %zu peers in %zu games needs more than the limit of %d MiB",
                    engine->peer_count, engine->game_count, JUDGE_MAX_MIB);
    return NULL;
}

void *judge_allocate(judge *engine, size_t size)
{
    return memory_allocate(engine, POOL_NEEDED, size);
}

void *judge_allocate_spare(judge *engine, size_t size)
{
    return memory_allocate(engine, POOL_SPARE, size);
}

void judge_release(judge *engine, void *memory)
{
    if (!memory)
        return;
    block_header *header = (block_header *)memory - 1;
    engine->used[header->block.pool] -= header->block.size;
    free(header);
}

static void cache_append(judge *engine, cached *object)
{
    object->next = NULL;
    *(engine->oldest_cached ? &engine->newest_cached->next : &engine->oldest_cached) = object;
    engine->newest_cached = object;
}

void *cache_allocate(judge *engine, size_t size, void (*forget)(judge *engine, cached *object))
{
    cached *object = memory_allocate(engine, POOL_CACHE, size);
    if (object) {
        object->forget = forget;
        object->used = true;
        cache_append(engine, object);
    }
    return object;
}

void cache_trim(judge *engine, bool everything)
{
    while (engine->oldest_cached && (everything || engine->used[POOL_CACHE] > CACHE_TARGET)) {
        cached *object = engine->oldest_cached;
        engine->oldest_cached = object->next;
        if (object->used && !everything) {
            object->used = false;
            cache_append(engine, object);
        } else {
            object->forget(engine, object);
            judge_release(engine, object);
            engine->lacks.forgotten++;
        }
    }
}

uint64_t digest_of(wire_bytes bytes)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t digest = (bytes.size + 1) * odd;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= bytes.size; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        digest = (digest ^ word) * odd;
        digest ^= digest >> 32;
    }
    uint64_t tail = 0;
    for (; at < bytes.size; at++)
        tail = tail << 8 | bytes.data[at];
    digest = (digest ^ tail) * odd;
    return digest ^ digest >> 32;
}
