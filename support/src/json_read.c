#include "support/json_read.h"

#include <stdlib.h>

static _Thread_local bool allocation_failed;

static void *watched_malloc(size_t size)
{
    void *memory = malloc(size);
    allocation_failed |= !memory;
    return memory;
}

/* Before main, since threads may read at the same time. */
__attribute__((constructor)) static void watch_allocations(void)
{
    json_set_alloc_funcs(watched_malloc, free);
}

json_t *json_read(const char *bytes, size_t size, json_error_t *error, bool *out_of_memory)
{
    allocation_failed = false;
    json_t *value = json_loadb(bytes, size, 0, error);
    *out_of_memory = allocation_failed;
    if (!allocation_failed)
        return value;
    json_decref(value);
    return NULL;
}
