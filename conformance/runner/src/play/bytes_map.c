#include "play/bytes_map.h"

#include <stdlib.h>

struct bytes_map_entry {
    wire_bytes key, value;
};

static struct bytes_map_entry *slot_for(const bytes_map *table, wire_bytes key)
{
    uint32_t hash = 2166136261u; /* FNV-1a */
    for (size_t i = 0; i < key.size; i++)
        hash = (hash ^ key.data[i]) * 16777619u;
    for (size_t at = hash;; at++) {
        struct bytes_map_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->key.data ||
            (entry->key.size == key.size && memcmp(entry->key.data, key.data, key.size) == 0))
            return entry;
    }
}

const wire_bytes *bytes_map_find(const bytes_map *table, wire_bytes key)
{
    const struct bytes_map_entry *entry = table->count ? slot_for(table, key) : NULL;
    return entry && entry->key.data ? &entry->value : NULL;
}

bool bytes_map_add(bytes_map *table, wire_bytes key, wire_bytes value)
{
    if (2 * table->count >= table->capacity) {
        bytes_map larger = {.count = table->count, .capacity = table->capacity ? 2 * table->capacity : 256};
        larger.entries = calloc(larger.capacity, sizeof *larger.entries);
        if (!larger.entries)
            return false;
        for (size_t i = 0; i < table->capacity; i++)
            if (table->entries[i].key.data)
                *slot_for(&larger, table->entries[i].key) = table->entries[i];
        free(table->entries);
        *table = larger;
    }
    *slot_for(table, key) = (struct bytes_map_entry){key, value};
    table->count++;
    return true;
}
