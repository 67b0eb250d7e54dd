/* Growing arrays, and memory that is freed all at once. All zeros is an empty one of either. */
#ifndef SUPPORT_LIST_H
#define SUPPORT_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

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

/* `each` points to every item in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type and a new name cannot be in parentheses */
#define list_each(type, each, list)                                                                          \
    for (type *each = (list)->items; each && each < (list)->items + (list)->count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define list_sort(list, compare)                                                                             \
    ((list)->count ? qsort((list)->items, (list)->count, sizeof *(list)->items, compare) : (void)0)

/* What a comparison function returns for these two keys. */
static inline int order_of(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* How many items have a `field` of at most `key`. The list is in that order, and the field is an int64_t. */
#define list_rank(list, field, key)                                                                          \
    ((list)->count ? rank_of(&(list)->items->field, (list)->count, sizeof *(list)->items, key) : 0)
size_t rank_of(const int64_t *first, size_t count, size_t stride, int64_t key);

typedef struct arena {
    struct arena_block *newest;
} arena;

/* Zeroed and aligned for 64-bit words, or NULL if memory ran out. */
void *arena_allocate(arena *memory, size_t size);
/* A zero byte follows the copy. */
void *arena_copy(arena *memory, const void *bytes, size_t size);
char *arena_text(arena *memory, const char *text);
void arena_free(arena *memory);

#endif
