/* A hash table from numbers to objects. All zeros is an empty map. */
#ifndef TRACE_ID_MAP_H
#define TRACE_ID_MAP_H

#include "trace/memory.h"

typedef struct id_slot {
    uint32_t key;
    void *value; /* NULL in a free slot */
} id_slot;

typedef struct id_map {
    id_slot *slots;
    uint32_t capacity, count;
} id_map;

static inline uint32_t id_map_home(const id_map *map, uint32_t key)
{
    return (uint32_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> 40) & (map->capacity - 1);
}

static inline void *id_map_get(const id_map *map, uint32_t key)
{
    if (!map->count)
        return NULL;
    uint32_t at = id_map_home(map, key);
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return map->slots[at].value;
}

/* The key must be new. False if memory ran out, which fails the engine. */
bool id_map_put(trace *traffic, id_map *map, uint32_t key, void *value);
/* The object under `key`, or else a new one of `size` zero bytes. NULL if memory ran out. */
void *id_map_obtain(trace *traffic, id_map *map, uint32_t key, size_t size);
/* For a map whose objects begin with their names, which are bytes of one size. Nothing is removed from it. */
void *id_map_get_named(const id_map *map, wire_bytes name);
void *id_map_obtain_named(trace *traffic, id_map *map, wire_bytes name, size_t size);
/* Gives the object that was there, or NULL. */
void *id_map_remove(id_map *map, uint32_t key);
/* Start with *cursor at 0. NULL at the end. Add and remove nothing meanwhile. */
void *id_map_next(const id_map *map, uint32_t *cursor);
/* Releases the table and, if asked, each object. */
void id_map_clear(trace *traffic, id_map *map, bool with_objects);

#endif
