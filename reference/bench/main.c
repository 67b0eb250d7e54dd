#include "bench.h"

#include "support/output.h"
#include "support/parse.h"
#include "support/signals.h"

#include <string.h>

#define PROGRAM "ghost-bench"
#define REPORT_VERSION 1

static const bench_section *const sections[] = {
    &bench_transport,
    &bench_overhead,
    &bench_trust,
};

enum {
    SECTION_COUNT = sizeof sections / sizeof(bench_section *)
};

static void describe_sections(char *text, size_t capacity)
{
    snprintf(text, capacity, "Sections (default: all, or transport with --scenario or --system):");
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        size_t used = strlen(text);
        snprintf(text + used, capacity - used, "\n  %-12s %s", sections[i]->name, sections[i]->summary);
    }
}

static bool select_sections(const command_arguments *arguments, const bench_settings *settings,
                            bool selected[SECTION_COUNT], error_line *error)
{
    const char *names[SECTION_COUNT + 1] = {0};
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        names[i] = sections[i]->name;
        bool narrowed = settings->scenarios.count || settings->systems.count;
        selected[i] = arguments->operand_count == 0 && (!narrowed || sections[i] == &bench_transport);
    }
    for (int i = 0; i < arguments->operand_count; i++) {
        int index = 0;
        if (!parse_choice(arguments->operands[i], names, &index, error))
            return error_prefix(error, "unknown section");
        selected[index] = true;
    }
    return true;
}

static bool run_sections(const bench_settings *settings, const bool selected[SECTION_COUNT],
                         const char *json_path, error_line *error)
{
    json_t *report = json_pack("{s:s, s:i, s:s}", "format", PROGRAM, "version", REPORT_VERSION,
                               "ghost_version", GHOST_VERSION_STRING);
    bool good = report || error_set(error, "out of memory");
    bool is_first = true;
    for (size_t i = 0; good && i < SECTION_COUNT; i++) {
        if (!selected[i])
            continue;
        fprintf(settings->table, "%s%s: %s\n", is_first ? "" : "\n", sections[i]->name, sections[i]->summary);
        is_first = false;
        json_t *result = sections[i]->run(settings, error);
        good = result && (json_object_set_new(report, sections[i]->name, result) == 0 ||
                          error_set(error, "out of memory"));
    }
    good = good && (!json_path || output_json(json_path, report, error));
    json_decref(report);
    return good;
}

static bool is_standard_output(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static bool check_outputs(const bench_settings *settings, const char *json_path, error_line *error)
{
    if (json_path && settings->plot_path && strcmp(json_path, settings->plot_path) == 0)
        return error_set(error, "--json and --plot both name \"%s\"", json_path);
    return true;
}

int main(int argc, char **argv)
{
    bench_settings settings = {0};
    const char *json_path = NULL;
    const option_spec options[] = {
        {"json", 0, "FILE", "write the results as JSON (- for standard output)", .text = &json_path,
         .output = OUTPUT_REPLACED},
        {"plot", 0, "FILE", "draw transport latency against bytes, as SVG", .text = &settings.plot_path,
         .output = OUTPUT_REPLACED},
        {"scenario", 0, "NAME|FILE", "run on this network; may be repeated", .list = &settings.scenarios},
        {"system", 0, "NAME", "scored, naive, enet, enet-frame, repeat, keyed or signed; may be repeated",
         .list = &settings.systems},
        {"duration", 0, "TIME", "virtual time to measure, such as 10s", .duration_us = &settings.duration_us,
         .min = 1e5, .max = 3600e6},
        {"seed", 0, "N", "replace each scenario's seed", .unsigned_integer = &settings.seed,
         .given = &settings.seed_given},
        {0},
    };
    char epilogue[1024];
    describe_sections(epilogue, sizeof epilogue);
    const command_spec spec = {.name = PROGRAM,
                               .operands = "[SECTION...]",
                               .operands_are_no_inputs = true,
                               .summary = "Measures Ghost/I3P beside the alternatives.",
                               .options = options,
                               .max_operands = OPERANDS_UNLIMITED,
                               .epilogue = epilogue};
    command_arguments arguments;
    signals_ignore_broken_output();
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;

    settings.table =
        is_standard_output(json_path) || is_standard_output(settings.plot_path) ? stderr : stdout;
    bool selected[SECTION_COUNT];
    error_line error;
    bool good = select_sections(&arguments, &settings, selected, &error) &&
                check_outputs(&settings, json_path, &error) &&
                run_sections(&settings, selected, json_path, &error) && output_close(stdout, "-", &error);
    return good ? 0 : error_report(PROGRAM, &error);
}
