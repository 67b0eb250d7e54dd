/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/sparse.h"

static void *key_of(uint32_t page_number)
{
    return GUINT_TO_POINTER(page_number); /* NOLINT(performance-no-int-to-ptr) */
}

bool sparse_turn_to(sparse *map, uint32_t key, bool create)
{
    uint32_t page_number = key / SPARSE_PAGE_SIZE;
    void **page = map->pages ? wmem_map_lookup(map->pages, key_of(page_number)) : NULL;
    if (!page && !create)
        return false;
    if (!page) {
        page = wmem_alloc0_array(wmem_file_scope(), void *, SPARSE_PAGE_SIZE);
        if (map->page && !map->pages) {
            map->pages = wmem_map_new(wmem_file_scope(), g_direct_hash, g_direct_equal);
            wmem_map_insert(map->pages, key_of(map->page_number), map->page);
        }
        if (map->pages)
            wmem_map_insert(map->pages, key_of(page_number), page);
    }
    map->page = page;
    map->page_number = page_number;
    return true;
}
