/* A hash table from bytes to bytes. All zeros is an empty one; free `entries` when done. */
#ifndef RUNNER_PLAY_BYTES_MAP_H
#define RUNNER_PLAY_BYTES_MAP_H

#include "wire/bytes.h"

typedef struct bytes_map {
    struct bytes_map_entry *entries;
    size_t count, capacity;
} bytes_map;

const wire_bytes *bytes_map_find(const bytes_map *table, wire_bytes key);
/* The bytes of both must outlive the table. False if memory ran out. */
bool bytes_map_add(bytes_map *table, wire_bytes key, wire_bytes value);

#endif
