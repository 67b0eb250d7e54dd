#include "play/player.h"

#include <stdlib.h>

struct memo_entry {
    wire_bytes key, value;
};

static struct memo_entry *slot_for(const memo *table, wire_bytes key)
{
    uint32_t hash = 2166136261u; /* FNV-1a */
    for (size_t i = 0; i < key.size; i++)
        hash = (hash ^ key.data[i]) * 16777619u;
    for (size_t at = hash;; at++) {
        struct memo_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->key.data ||
            (entry->key.size == key.size && memcmp(entry->key.data, key.data, key.size) == 0))
            return entry;
    }
}

const wire_bytes *memo_find(const memo *table, wire_bytes key)
{
    const struct memo_entry *entry = table->count ? slot_for(table, key) : NULL;
    return entry && entry->key.data ? &entry->value : NULL;
}

bool memo_add(memo *table, wire_bytes key, wire_bytes value)
{
    if (2 * table->count >= table->capacity) {
        memo larger = {.count = table->count, .capacity = table->capacity ? 2 * table->capacity : 256};
        larger.entries = calloc(larger.capacity, sizeof *larger.entries);
        if (!larger.entries)
            return false;
        for (size_t i = 0; i < table->capacity; i++)
            if (table->entries[i].key.data)
                *slot_for(&larger, table->entries[i].key) = table->entries[i];
        free(table->entries);
        *table = larger;
    }
    *slot_for(table, key) = (struct memo_entry){key, value};
    table->count++;
    return true;
}
