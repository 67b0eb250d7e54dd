#include "support/list.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 64 * 1024
};

struct arena_block {
    struct arena_block *older;
    size_t used, size;
    alignas(uint64_t) uint8_t bytes[];
};

bool list_reserve(void *items, size_t *capacity, size_t count, size_t item_size)
{
    if (count <= *capacity)
        return true;
    if (count > SIZE_MAX / 4 / item_size)
        return false;
    size_t larger = 2 * count + 8;
    uint8_t *array;
    memcpy(&array, items, sizeof array);
    array = realloc(array, larger * item_size);
    if (!array)
        return false;
    memset(array + *capacity * item_size, 0, (larger - *capacity) * item_size);
    memcpy(items, &array, sizeof array);
    *capacity = larger;
    return true;
}

size_t rank_of(const int64_t *first, size_t count, size_t stride, int64_t key)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        int64_t value;
        memcpy(&value, (const char *)first + middle * stride, sizeof value);
        if (value <= key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

void *arena_allocate(arena *memory, size_t size)
{
    size += -size % alignof(uint64_t);
    struct arena_block *block = memory->newest;
    if (!block || block->size - block->used < size) {
        size_t room = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        block = malloc(sizeof *block + room);
        if (!block)
            return NULL;
        *block = (struct arena_block){.older = memory->newest, .size = room};
        memory->newest = block;
    }
    block->used += size;
    return memset(block->bytes + block->used - size, 0, size);
}

void *arena_copy(arena *memory, const void *bytes, size_t size)
{
    void *copy = arena_allocate(memory, size + 1);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *arena_text(arena *memory, const char *text)
{
    return arena_copy(memory, text, strlen(text));
}

void arena_free(arena *memory)
{
    while (memory->newest) {
        struct arena_block *older = memory->newest->older;
        free(memory->newest);
        memory->newest = older;
    }
}
