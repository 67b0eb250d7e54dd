/* Numbers over time, in a size that does not depend on the capture's length. Time is divided into intervals,
 * which are shorter around incidents. Each series has one value for each interval. */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include "census.h"

#include <jansson.h>

#define TABLE_NO_VALUE INT32_MIN

typedef struct time_table {
    int64_t start_us, step_us;
    size_t steps, intervals, series;
    uint32_t *first; /* the first interval of each step, and then `intervals` */
    int32_t *values; /* all series of the first interval, then of the next */
} time_table;

typedef LIST(uint8_t) byte_list;

typedef struct table_plan {
    time_span span;
    size_t series, most_values;
    const time_span *details; /* the most wanted first */
    size_t detail_count;
} table_plan;

/* False if memory ran out. Release it either way. */
bool table_create(time_table *table, const table_plan *plan);
void table_release(time_table *table);
/* The values of all series at that time, or at the nearest that the table has. */
int32_t *table_at(const time_table *table, int64_t time_us);

/* The times between the intervals, with the first and the last. */
json_t *table_edges(const time_table *table);
/* Appends one series after another, as page/data.js reads them. False if memory ran out. */
bool table_encode(const time_table *table, byte_list *out);

static inline void value_set(int32_t *value, int64_t to)
{
    *value = (int32_t)max_of(min_of(to, INT32_MAX), -INT32_MAX);
}

static inline void value_add(int32_t *value, int64_t more)
{
    value_set(value, *value == TABLE_NO_VALUE ? more : *value + more);
}

static inline void value_raise(int32_t *value, int64_t to)
{
    value_set(value, *value == TABLE_NO_VALUE ? to : max_of(*value, to));
}

#endif
