/* The smaller and the larger of two times, counters or sizes. */
#ifndef GHOST_COMMON_MINMAX_H
#define GHOST_COMMON_MINMAX_H

#include <stddef.h>
#include <stdint.h>

static inline int64_t min_of(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_of(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

#endif
