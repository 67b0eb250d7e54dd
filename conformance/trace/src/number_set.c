#include "trace/number_set.h"

#include "trace/trace.h"

enum {
    MAX_RUNS = 2048
};

static number_run *runs_of(number_set *set)
{
    return set->grown ? set->grown : set->first_runs;
}

static void erase(number_set *set, uint32_t at)
{
    number_run *runs = runs_of(set);
    set->count--;
    memmove(runs + at, runs + at + 1, (set->count - at) * sizeof *runs);
}

static bool has_room(trace *traffic, number_set *set)
{
    uint32_t capacity = set->grown ? set->capacity : NUMBER_SET_INLINE_RUNS;
    if (set->count < capacity)
        return true;
    number_run *grown =
        capacity < MAX_RUNS ? memory_allocate(traffic, POOL_HOLES, 2 * sizeof *grown * capacity) : NULL;
    if (!grown)
        return false;
    memcpy(grown, runs_of(set), set->count * sizeof *grown);
    trace_release(traffic, set->grown);
    set->grown = grown;
    set->capacity = 2 * capacity;
    return true;
}

/* Closes the older half of the holes, so that the cost is spread over many additions. */
static uint32_t forget_old_holes(number_set *set)
{
    number_run *runs = runs_of(set);
    uint32_t closed = set->count / 2;
    runs[closed].first = runs[0].first;
    set->count -= closed;
    memmove(runs, runs + closed, set->count * sizeof *runs);
    return closed;
}

/* The index of the first run that starts above the number. */
static uint32_t find_above(number_set *set, uint32_t number)
{
    const number_run *runs = runs_of(set);
    uint32_t low = 0;
    uint32_t high = set->count;
    if (high && runs[high - 1].first <= number)
        return high;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (runs[middle].first <= number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert(trace *traffic, number_set *set, uint32_t at, uint32_t number)
{
    if (!has_room(traffic, set)) {
        uint32_t closed = forget_old_holes(set);
        if (at && at <= closed)
            return;
        at -= at ? closed : 0;
    }
    number_run *runs = runs_of(set);
    memmove(runs + at + 1, runs + at, (set->count++ - at) * sizeof *runs);
    runs[at] = (number_run){number, number};
}

bool number_set_add(trace *traffic, number_set *set, uint32_t number)
{
    number_run *runs = runs_of(set);
    uint32_t at = find_above(set, number);
    if (at && number <= runs[at - 1].last)
        return false;
    if (at && at < set->count)
        set->missing--;
    else if (at)
        set->missing += number - runs[at - 1].last - 1;
    else if (set->count)
        set->missing += runs[0].first - number - 1;

    bool joins_below = at && runs[at - 1].last + 1 == number;
    bool joins_above = at < set->count && runs[at].first - 1 == number;
    if (joins_below && joins_above) {
        runs[at - 1].last = runs[at].last;
        erase(set, at);
    } else if (joins_below) {
        runs[at - 1].last = number;
    } else if (joins_above) {
        runs[at].first = number;
    } else {
        insert(traffic, set, at, number);
    }
    return true;
}

bool number_set_has(number_set *set, uint32_t number)
{
    uint32_t at = find_above(set, number);
    return at && number <= runs_of(set)[at - 1].last;
}

void number_set_copy(trace *traffic, number_set *to, const number_set *from)
{
    *to = *from;
    if (!from->grown)
        return;
    to->grown = memory_allocate(traffic, POOL_HOLES, from->capacity * sizeof *to->grown);
    if (to->grown)
        memcpy(to->grown, from->grown, from->count * sizeof *to->grown);
    else
        *to = (number_set){.count = 1,
                           .first_runs = {{from->grown[0].first, from->grown[from->count - 1].last}}};
}

void number_set_clear(trace *traffic, number_set *set)
{
    trace_release(traffic, set->grown);
    *set = (number_set){0};
}
