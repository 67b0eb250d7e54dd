#include "common/memory.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_SIZED_STRUCT = 4096
};

void *ghost_allocate(const ghost_allocator *allocator, size_t size)
{
    if (!allocator->allocate)
        return calloc(1, size);
    void *memory = allocator->allocate(allocator->context, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void ghost_release(const ghost_allocator *allocator, void *memory)
{
    if (!allocator->allocate)
        free(memory);
    else if (memory && allocator->release)
        allocator->release(allocator->context, memory);
}

void *ghost_enlarge(const ghost_allocator *allocator, void *memory, size_t old_size, size_t new_size)
{
    void *larger = ghost_allocate(allocator, new_size);
    if (larger && memory) {
        memcpy(larger, memory, old_size);
        ghost_release(allocator, memory);
    }
    return larger;
}

bool ghost_crypto_ready(void)
{
    return sodium_init() >= 0;
}

void ghost_fill_random(const ghost_random *random, void *bytes, size_t size)
{
    if (random->fill)
        random->fill(random->context, bytes, size);
    else
        randombytes_buf(bytes, size);
}

void ghost_export_sized(void *theirs, size_t their_size, const void *ours, size_t our_size)
{
    uint32_t size = (uint32_t)their_size;
    if (their_size < sizeof size)
        return;
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, their_size < our_size ? their_size : our_size);
    memcpy(theirs, &size, sizeof size);
}

bool ghost_import_sized(void *ours, size_t our_size, const void *theirs)
{
    uint32_t size;
    memcpy(&size, theirs, sizeof size);
    if (size <= sizeof size || size > LARGEST_SIZED_STRUCT)
        return false;
    memcpy(ours, theirs, size < our_size ? size : our_size);
    size = (uint32_t)our_size;
    memcpy(ours, &size, sizeof size);
    return true;
}
