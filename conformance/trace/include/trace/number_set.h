/* Which datagram or message numbers have been seen, as runs. All zeros is an empty set. */
#ifndef TRACE_NUMBER_SET_H
#define TRACE_NUMBER_SET_H

#include "trace/memory.h"

typedef struct number_run {
    uint32_t first, last;
} number_run;

enum {
    NUMBER_SET_INLINE_RUNS = 4
};

typedef struct number_set {
    uint32_t count, capacity; /* the capacity of `grown` */
    uint64_t missing;         /* numbers between the lowest and the highest that were never added */
    number_run *grown;
    number_run first_runs[NUMBER_SET_INLINE_RUNS];
} number_set;

/* False if the number was there. Out of room, the set closes its oldest hole, and takes that for seen. */
bool number_set_add(trace *traffic, number_set *set, uint32_t number);
bool number_set_has(number_set *set, uint32_t number);
/* Into an empty set. Out of room, it takes every hole for seen. */
void number_set_copy(trace *traffic, number_set *to, const number_set *from);
void number_set_clear(trace *traffic, number_set *set);

#endif
