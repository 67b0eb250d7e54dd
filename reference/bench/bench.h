/* ghost-bench is a list of sections. To add one, define it in a file of its own and list it in main.c. */
#ifndef GHOST_BENCH_H
#define GHOST_BENCH_H

#include "support/options.h"

#include <jansson.h>
#include <stdio.h>

typedef struct {
    FILE *table;                    /* for people */
    option_list scenarios, systems; /* empty: the section's own choice */
    const char *plot_path;          /* or NULL */
    int64_t duration_us;            /* 0: the scenario's */
    uint64_t seed;
    bool seed_given;
} bench_settings;

typedef struct {
    const char *name; /* also its key in the JSON report */
    const char *summary;
    /* Prints a table and returns the section's JSON, or NULL with `error` set. */
    json_t *(*run)(const bench_settings *settings, error_line *error);
} bench_section;

extern const bench_section bench_transport, bench_overhead, bench_trust;

#endif
