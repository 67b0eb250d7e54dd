#include "trace/id_map.h"

#include <string.h>

static void place(id_map *map, id_slot slot)
{
    uint32_t at = id_map_home(map, slot.key);
    while (map->slots[at].value)
        at = (at + 1) & (map->capacity - 1);
    map->slots[at] = slot;
    map->count++;
}

static bool grow(trace *traffic, id_map *map)
{
    id_map larger = {.capacity = map->capacity ? 2 * map->capacity : 8};
    larger.slots = trace_allocate(traffic, larger.capacity * sizeof(id_slot));
    if (!larger.slots)
        return false;
    for (uint32_t at = 0; at < map->capacity; at++)
        if (map->slots[at].value)
            place(&larger, map->slots[at]);
    trace_release(traffic, map->slots);
    *map = larger;
    return true;
}

bool id_map_put(trace *traffic, id_map *map, uint32_t key, void *value)
{
    if (4 * (map->count + 1) > 3 * map->capacity && !grow(traffic, map))
        return false;
    place(map, (id_slot){key, value});
    return true;
}

void *id_map_obtain(trace *traffic, id_map *map, uint32_t key, size_t size)
{
    void *value = id_map_get(map, key);
    if (value)
        return value;
    value = trace_allocate(traffic, size);
    if (value && id_map_put(traffic, map, key, value))
        return value;
    trace_release(traffic, value);
    return NULL;
}

/* Names that share a place take the keys after it. */
static uint32_t key_of_name(const id_map *map, wire_bytes name)
{
    uint32_t key = bytes_place(name);
    for (const void *other; (other = id_map_get(map, key)) && memcmp(other, name.data, name.size) != 0;)
        key++;
    return key;
}

void *id_map_get_named(const id_map *map, wire_bytes name)
{
    return id_map_get(map, key_of_name(map, name));
}

void *id_map_obtain_named(trace *traffic, id_map *map, wire_bytes name, size_t size)
{
    void *value = id_map_obtain(traffic, map, key_of_name(map, name), size);
    return value ? memcpy(value, name.data, name.size) : NULL;
}

void *id_map_remove(id_map *map, uint32_t key)
{
    void *value = id_map_get(map, key);
    if (!value)
        return NULL;
    uint32_t mask = map->capacity - 1;
    uint32_t at = id_map_home(map, key);
    while (map->slots[at].key != key)
        at = (at + 1) & mask;
    map->slots[at].value = NULL;
    map->count--;
    /* Those that had to pass this slot are placed again. */
    for (at = (at + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        id_slot moved = map->slots[at];
        map->slots[at].value = NULL;
        map->count--;
        place(map, moved);
    }
    return value;
}

void *id_map_next(const id_map *map, uint32_t *cursor)
{
    while (*cursor < map->capacity) {
        void *value = map->slots[(*cursor)++].value;
        if (value)
            return value;
    }
    return NULL;
}

void id_map_clear(trace *traffic, id_map *map, bool with_objects)
{
    for (uint32_t at = 0; with_objects && at < map->capacity; at++)
        trace_release(traffic, map->slots[at].value);
    trace_release(traffic, map->slots);
    *map = (id_map){0};
}
