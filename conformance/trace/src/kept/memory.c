/* The memory of a kept trace, counted against its limit. */
#include "state.h"

#include <string.h>

bool kept_charge(kept_trace *kept, size_t size)
{
    size_t most_mib = kept->settings.most_mib;
    kept->used += size;
    return !most_mib || kept->used <= most_mib << 20 ||
           error_set(&kept->failure, "keeping the traffic needs more than the limit of %zu MiB", most_mib);
}

void *kept_out_of_memory(kept_trace *kept)
{
    error_set(&kept->failure, "out of memory");
    return NULL;
}

const char *kept_failure(const kept_trace *kept)
{
    return kept->failure.text[0] ? kept->failure.text : NULL;
}

void *kept_allocate(kept_trace *kept, size_t size)
{
    if (!kept_charge(kept, size))
        return NULL;
    void *record = arena_allocate(&kept->memory, size);
    return record ? record : kept_out_of_memory(kept);
}

const uint8_t *kept_copy_bytes(kept_trace *kept, wire_bytes bytes)
{
    uint8_t *copy = kept_allocate(kept, bytes.size);
    return copy ? memcpy(copy, bytes.data, bytes.size) : NULL;
}

static void **new_page(kept_trace *kept)
{
    return kept_allocate(kept, NUMBER_MAP_PAGE_SIZE * sizeof(void *));
}

void **kept_slot(kept_trace *kept, number_map *map, uint32_t key)
{
    while (!map->root || key >> map->shift >= NUMBER_MAP_PAGE_SIZE) {
        void **root = new_page(kept);
        if (!root)
            return NULL;
        root[0] = map->root;
        map->shift += map->root ? NUMBER_MAP_PAGE_BITS : 0;
        map->root = root;
    }
    void **page = map->root;
    for (uint32_t shift = map->shift; page && shift; shift -= NUMBER_MAP_PAGE_BITS) {
        void **below = &page[(key >> shift) % NUMBER_MAP_PAGE_SIZE];
        if (!*below)
            *below = new_page(kept);
        page = *below;
    }
    return page ? &page[key % NUMBER_MAP_PAGE_SIZE] : NULL;
}

void *kept_insert(kept_trace *kept, number_map *map, uint32_t key, size_t size)
{
    void **slot = kept_slot(kept, map, key);
    return slot ? *slot = kept_allocate(kept, size) : NULL;
}
