#include "table.h"

#include "support/json_build.h"

enum {
    SHORTEST_US = 20000, /* about a frame */
    FEWEST_INTERVALS = 8,
    MOST_INTERVALS = 12000,
    LONGEST_CODE = 5
};

static size_t step_at(const time_table *table, int64_t time_us)
{
    return (size_t)min_of(max_of(time_us - table->start_us, 0) / table->step_us, (int64_t)table->steps - 1);
}

/* Sets each step's count of intervals in `first`. */
static void divide_steps(time_table *table, const table_plan *plan, size_t room)
{
    uint32_t parts = 1;
    while (table->step_us / parts > SHORTEST_US && parts < room / 12)
        parts *= 2;
    table->intervals = table->steps;
    for (size_t step = 0; step < table->steps; step++)
        table->first[step] = 1;
    for (const time_span *detail = plan->details; detail < plan->details + plan->detail_count; detail++) {
        size_t earliest = step_at(table, detail->from_us);
        for (size_t step = step_at(table, detail->to_us) + 1; step-- > earliest;) {
            if (table->intervals + parts - table->first[step] > room)
                return;
            table->intervals += parts - table->first[step];
            table->first[step] = parts;
        }
    }
}

bool table_create(time_table *table, const table_plan *plan)
{
    int64_t room = (int64_t)(plan->most_values / (plan->series ? plan->series : 1));
    room = max_of(min_of(room, MOST_INTERVALS), FEWEST_INTERVALS);
    int64_t length_us = plan->span.to_us - plan->span.from_us;
    *table = (time_table){.start_us = plan->span.from_us, .step_us = SHORTEST_US, .series = plan->series};
    if (length_us / table->step_us >= room)
        while (length_us / table->step_us >= (plan->detail_count ? room * 2 / 3 : room))
            table->step_us *= 2;
    table->steps = (size_t)(length_us / table->step_us) + 1;
    table->first = calloc(table->steps + 1, sizeof *table->first);
    if (!table->first)
        return false;
    divide_steps(table, plan, (size_t)room);
    uint32_t next = 0;
    for (size_t step = 0; step <= table->steps; step++) {
        uint32_t parts = table->first[step];
        table->first[step] = next;
        next += parts;
    }
    size_t count = table->intervals * table->series;
    table->values = calloc(count + 1, sizeof *table->values);
    for (size_t i = 0; table->values && i < count; i++)
        table->values[i] = TABLE_NO_VALUE;
    return table->values;
}

void table_release(time_table *table)
{
    free(table->first);
    free(table->values);
}

int32_t *table_at(const time_table *table, int64_t time_us)
{
    size_t step = step_at(table, time_us);
    int64_t parts = table->first[step + 1] - table->first[step];
    int64_t into_us = max_of(time_us - table->start_us - (int64_t)step * table->step_us, 0);
    size_t part = (size_t)min_of(into_us / (table->step_us / parts), parts - 1);
    return table->values + (table->first[step] + part) * table->series;
}

json_t *table_edges(const time_table *table)
{
    json_t *edges = json_array();
    int64_t time_us = table->start_us;
    json_append(&edges, json_integer(time_us));
    for (size_t step = 0; step < table->steps; step++) {
        int64_t parts = table->first[step + 1] - table->first[step];
        for (int64_t part = 0; part < parts; part++) {
            time_us += table->step_us / parts;
            json_append(&edges, json_integer(time_us));
        }
    }
    return edges;
}

/* A code has 7 bits in each byte, the lowest first. 0 is no value. Any other is the change from the series'
 * last value: 1 for none, 2 for -1, 3 for +1 and so on. */
bool table_encode(const time_table *table, byte_list *out)
{
    for (size_t series = 0; series < table->series; series++) {
        if (!list_reserve(&out->items, &out->capacity, out->count + LONGEST_CODE * table->intervals, 1))
            return false;
        int64_t last = 0;
        for (size_t interval = 0; interval < table->intervals; interval++) {
            int64_t value = table->values[interval * table->series + series];
            uint64_t code = 0;
            if (value != TABLE_NO_VALUE) {
                code = (uint64_t)(value >= last ? 2 * (value - last) + 1 : 2 * (last - value));
                last = value;
            }
            for (; code >= 0x80; code >>= 7)
                out->items[out->count++] = (uint8_t)(code | 0x80);
            out->items[out->count++] = (uint8_t)code;
        }
    }
    return true;
}
