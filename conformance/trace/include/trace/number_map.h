/* A map from numbers to records that only grows. It is a tree of pages, as deep as its largest key needs, so
 * keys that come close together are cheap and no capture can make it slow. All zeros is an empty map. */
#ifndef TRACE_NUMBER_MAP_H
#define TRACE_NUMBER_MAP_H

#include <stddef.h>
#include <stdint.h>

enum {
    NUMBER_MAP_PAGE_BITS = 5,
    NUMBER_MAP_PAGE_SIZE = 1 << NUMBER_MAP_PAGE_BITS
};

typedef struct number_map {
    void **root;
    uint32_t shift; /* of a key, for its place in the root */
} number_map;

static inline void *number_map_get(const number_map *map, uint32_t key)
{
    void **page = key >> map->shift < NUMBER_MAP_PAGE_SIZE ? map->root : NULL;
    for (uint32_t shift = map->shift; page && shift; shift -= NUMBER_MAP_PAGE_BITS)
        page = page[(key >> shift) % NUMBER_MAP_PAGE_SIZE];
    return page ? page[key % NUMBER_MAP_PAGE_SIZE] : NULL;
}

#endif
