/* Growing arrays, and memory that is freed all at once. All zeros is an empty one of either. */
#ifndef RUNNER_LIST_H
#define RUNNER_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define LIST(type)                                                                                           \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

/* A zeroed item at the end, or NULL if memory ran out. It may move the others. Free `items` when done. */
#define list_add(list)                                                                                       \
    (list_reserve(&(list)->items, &(list)->capacity, (list)->count + 1, sizeof *(list)->items)               \
         ? &(list)->items[(list)->count++]                                                                   \
         : NULL)

/* `items` is the address of the array's pointer. New room is zeroed. */
bool list_reserve(void *items, size_t *capacity, size_t count, size_t item_size);

typedef struct arena {
    struct arena_block *newest;
} arena;

/* Zeroed, or NULL if memory ran out. */
void *arena_allocate(arena *memory, size_t size);
/* A zero byte follows the copy. */
void *arena_copy(arena *memory, const void *bytes, size_t size);
char *arena_text(arena *memory, const char *text);
void arena_free(arena *memory);

#endif
