/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A map from numbers to records, for the life of the capture file. Keys mostly come close together, so it
 * keeps them in pages and remembers the last page. All zeros is an empty map. */
#ifndef GHOST_DISSECTOR_SPARSE_H
#define GHOST_DISSECTOR_SPARSE_H

#include "compat.h"

enum {
    SPARSE_PAGE_SIZE = 32
};

typedef struct sparse {
    wmem_map_t *pages; /* NULL while there is at most one */
    void **page;
    uint32_t page_number;
} sparse;

/* Makes the page of `key` the remembered one. False if there is none and `create` is false. */
bool sparse_turn_to(sparse *map, uint32_t key, bool create);

static inline bool sparse_is_at(const sparse *map, uint32_t key)
{
    return map->page && map->page_number == key / SPARSE_PAGE_SIZE;
}

static inline void *sparse_get(sparse *map, uint32_t key)
{
    return sparse_is_at(map, key) || sparse_turn_to(map, key, false) ? map->page[key % SPARSE_PAGE_SIZE]
                                                                     : NULL;
}

static inline void **sparse_slot(sparse *map, uint32_t key)
{
    if (!sparse_is_at(map, key))
        sparse_turn_to(map, key, true);
    return &map->page[key % SPARSE_PAGE_SIZE];
}

/* Makes a record of zeros if there is none. */
static inline void *sparse_obtain(sparse *map, uint32_t key, size_t size)
{
    void **slot = sparse_slot(map, key);
    if (!*slot)
        *slot = wmem_alloc0(wmem_file_scope(), size);
    return *slot;
}

#endif
