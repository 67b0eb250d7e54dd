/* The sections that run systems on networks, and give a table, JSON and a plot. */
#include "bench.h"
#include "trial.h"

#include "sim/plot/plot.h"
#include "support/output.h"
#include "support/parse.h"
#include "support/safe_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SYSTEMS = 8,
    LABEL_SIZE = 64,
    TRUST_DURATION_US = 20000000 /* signatures are slow to simulate */
};

typedef struct {
    char name[LABEL_SIZE];
    sim_scenario scenario;
    sim_broadcast broadcast;
    bench_result results[MAX_SYSTEMS];
    /* What its panel of the plot points to. */
    plot_series series[MAX_SYSTEMS];
    char note_texts[MAX_SYSTEMS][LABEL_SIZE];
    const char *notes[MAX_SYSTEMS];
} network_row;

typedef struct {
    const bench_system *systems[MAX_SYSTEMS];
    size_t system_count;
    network_row *rows;
    size_t row_count;
} comparison;

static bool select_systems(comparison *c, const option_list *wanted, error_line *error)
{
    const char *names[MAX_SYSTEMS + 1] = {0};
    bool selected[MAX_SYSTEMS] = {0};
    for (size_t i = 0; i < MAX_SYSTEMS && bench_systems[i]; i++)
        names[i] = bench_systems[i]->name;
    for (size_t i = 0; i < wanted->count; i++) {
        int index = 0;
        if (!parse_choice(wanted->items[i], names, &index, error))
            return error_prefix(error, "--system");
        selected[index] = true;
    }
    for (size_t i = 0; names[i]; i++)
        if (selected[i])
            c->systems[c->system_count++] = bench_systems[i];
    return true;
}

static bool load_row(network_row *row, const char *source, const bench_settings *settings, error_line *error)
{
    const sim_extension extensions[] = {{sim_broadcast_directives, &row->broadcast}, {0}};
    if (!sim_scenario_load(&row->scenario, source, extensions, error))
        return false;
    if (settings->duration_us)
        row->scenario.duration_us = (uint64_t)settings->duration_us;
    if (settings->seed_given)
        row->scenario.seed = settings->seed;
    const char *slash = strrchr(source, '/');
    const char *name = slash ? slash + 1 : source;
    const char *dot = strrchr(name, '.');
    safe_text(row->name, sizeof row->name, name, dot && dot != name ? (size_t)(dot - name) : strlen(name));
    return true;
}

static bool load_rows(comparison *c, const bench_settings *settings, error_line *error)
{
    const option_list *sources = &settings->scenarios;
    c->rows = calloc(sources->count, sizeof *c->rows);
    if (!c->rows)
        return error_set(error, "out of memory");
    for (; c->row_count < sources->count; c->row_count++)
        if (!load_row(&c->rows[c->row_count], sources->items[c->row_count], settings, error))
            return false;
    return true;
}

static bool run_trials(comparison *c, FILE *table, error_line *error)
{
    for (size_t r = 0; r < c->row_count; r++) {
        network_row *row = &c->rows[r];
        for (size_t s = 0; s < c->system_count; s++) {
            bench_result *result = &row->results[s];
            if (!bench_run_trial(c->systems[s], &row->scenario, &row->broadcast, result, error))
                return error_prefix(error, "%s on %s", c->systems[s]->name, row->name);
            if (r == 0 && s == 0)
                fprintf(table, "%-12s %-10s %9s %9s %9s %7s %9s %10s %11s\n", "network", "system", "p50 ms",
                        "p99 ms", "max ms", "bytes", "overhead", "delivered", "CPU ns/msg");
            fprintf(table, "%-12s %-10s %9.1f %9.1f %9.1f %6.2fx %8.1f%% %9.3f%% %11.0f\n", row->name,
                    c->systems[s]->name, result->p50_ms, result->p99_ms, result->max_ms, result->bytes_ratio,
                    100 * result->overhead, floor(result->delivered * 1e5) / 1e3, result->cpu_ns_per_message);
            fflush(table);
        }
    }
    return true;
}

static plot_panel make_panel(const comparison *c, network_row *row, double max_ratio)
{
    for (size_t s = 0; s < c->system_count; s++) {
        const bench_result *result = &row->results[s];
        snprintf(row->note_texts[s], LABEL_SIZE, "%.2g%% undelivered", 100 * (1 - result->delivered));
        row->notes[s] = result->delivered < 1 ? row->note_texts[s] : NULL;
        row->series[s] =
            (plot_series){c->systems[s]->name, &result->bytes_ratio, &result->p99_ms, 1, &row->notes[s]};
    }
    return (plot_panel){.kind = PLOT_SCATTER,
                        .title = row->name,
                        .x = {"bytes sent per payload byte", false, 0, max_ratio},
                        .y = {"99th percentile latency, ms", true, 0, 0},
                        .series = row->series,
                        .series_count = c->system_count};
}

static bool write_plot(const comparison *c, const char *path, error_line *error)
{
    plot_panel panels[OPTION_LIST_MAX];
    double max_ratio = 1;
    for (size_t r = 0; r < c->row_count; r++)
        for (size_t s = 0; s < c->system_count; s++)
            max_ratio = fmax(max_ratio, c->rows[r].results[s].bytes_ratio);
    for (size_t r = 0; r < c->row_count; r++) {
        panels[r] = make_panel(c, &c->rows[r], ceil(max_ratio + 0.5));
        double low_ms = INFINITY;
        double high_ms = 0;
        for (size_t s = 0; s < c->system_count; s++) {
            low_ms = fmin(low_ms, c->rows[r].results[s].p99_ms);
            high_ms = fmax(high_ms, c->rows[r].results[s].p99_ms);
        }
        /* Whole decades, so that panels can be compared at a glance. */
        panels[r].y.min = fmin(10, pow(10, floor(log10(low_ms))));
        panels[r].y.max = fmax(1000, pow(10, ceil(log10(high_ms))));
    }
    const plot_figure figure = {.title = "Latency against bytes",
                                .panels = panels,
                                .panel_count = c->row_count,
                                .columns = c->row_count < 3 ? c->row_count : 3,
                                .panel_width = 350,
                                .panel_height = 290,
                                .shared_legend = true};
    FILE *out = output_open(path, error);
    if (!out)
        return false;
    bool written = plot_write(out, &figure);
    return output_close(out, path, error) && (written || error_set(error, "can't write %s", path));
}

static json_t *number_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *make_json(const comparison *c, error_line *error)
{
    json_t *list = json_array();
    for (size_t i = 0; i < c->row_count * c->system_count; i++) {
        const network_row *row = &c->rows[i / c->system_count];
        const bench_result *result = &row->results[i % c->system_count];
        json_t *entry = json_pack(
            "{s:s, s:s, s:o, s:o, s:o, s:f, s:o, s:f, s:o}", "name", row->name, "system",
            c->systems[i % c->system_count]->name, "p50_ms", number_or_null(result->p50_ms), "p99_ms",
            number_or_null(result->p99_ms), "max_ms", number_or_null(result->max_ms), "bytes_ratio",
            result->bytes_ratio, "overhead", number_or_null(result->overhead), "delivered", result->delivered,
            "cpu_ns_per_message", number_or_null(round(result->cpu_ns_per_message)));
        if (json_array_append_new(list, entry) != 0) {
            json_decref(list);
            error_set(error, "out of memory");
            return NULL;
        }
    }
    return list;
}

static json_t *compare(const bench_settings *settings, error_line *error)
{
    comparison c = {0};
    bool good = select_systems(&c, &settings->systems, error) && load_rows(&c, settings, error) &&
                run_trials(&c, settings->table, error) &&
                (!settings->plot_path || write_plot(&c, settings->plot_path, error));
    json_t *list = good ? make_json(&c, error) : NULL;
    for (size_t r = 0; r < c.row_count; r++)
        sim_scenario_free(&c.rows[r].scenario);
    free(c.rows);
    return list;
}

/* What the command line leaves open is the section's choice. */
static bench_settings complete(const bench_settings *given, option_list scenarios, option_list systems)
{
    bench_settings settings = *given;
    if (!settings.scenarios.count)
        settings.scenarios = scenarios;
    if (!settings.systems.count)
        settings.systems = systems;
    return settings;
}

static json_t *run_transport(const bench_settings *given, error_line *error)
{
    bench_settings settings =
        complete(given, (option_list){6, {"clean", "loss5", "loss20", "bursts", "outages", "cut"}},
                 (option_list){5, {"scored", "naive", "enet", "enet-frame", "repeat"}});
    return compare(&settings, error);
}

static json_t *run_overhead(const bench_settings *given, error_line *error)
{
    bench_settings settings =
        complete(given, (option_list){1, {"overhead"}}, (option_list){2, {"scored", "naive"}});
    settings.plot_path = NULL;
    return compare(&settings, error);
}

static json_t *run_trust(const bench_settings *given, error_line *error)
{
    bench_settings settings =
        complete(given, (option_list){1, {"clean"}}, (option_list){3, {"scored", "keyed", "signed"}});
    settings.plot_path = NULL;
    if (!settings.duration_us)
        settings.duration_us = TRUST_DURATION_US;
    return compare(&settings, error);
}

const bench_section bench_transport = {"transport", "latency, bytes and processor time on simulated networks",
                                       run_transport};
const bench_section bench_overhead = {"overhead", "bytes at the I3P paper's setting", run_overhead};
const bench_section bench_trust = {"trust", "what keyed and signed games cost", run_trust};
