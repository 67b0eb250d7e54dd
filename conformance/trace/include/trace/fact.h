/* Three-valued logic. Each rule is written once in it: a run shows every fact, and a capture some. */
#ifndef TRACE_FACT_H
#define TRACE_FACT_H

#include "common/minmax.h"

#include <stdbool.h>
#include <stdint.h>

typedef uint8_t fact;

enum {
    NO,
    MAYBE,
    YES
};

static inline fact known(bool value)
{
    return value ? YES : NO;
}

static inline fact known_if(bool is_known, bool value)
{
    return is_known ? known(value) : MAYBE;
}

static inline fact opposite(fact a)
{
    return (fact)(YES - a);
}

static inline fact both(fact a, fact b)
{
    return a < b ? a : b;
}

static inline fact all_of(fact a, fact b, fact c)
{
    return both(a, both(b, c));
}

static inline fact either(fact a, fact b)
{
    return a > b ? a : b;
}

/* What is known when one of two histories is the true one. */
static inline fact agreed(fact a, fact b)
{
    return a == b ? a : MAYBE;
}

static inline fact same(fact a, fact b)
{
    return known_if(a != MAYBE && b != MAYBE, a == b);
}

/* A number that is known to lie from `low` to `high`. */
typedef struct span {
    int64_t low, high;
} span;

static inline bool span_has(span range, int64_t value)
{
    return value >= range.low && value <= range.high;
}

#endif
