/* ghost-conform list and explain: the cases, the requirements, and which tests which. */
#include "commands.h"
#include "runner/report.h"
#include "runner/suite.h"
#include "support/json_build.h"
#include "support/options.h"
#include "support/output.h"
#include "support/safe_text.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

enum {
    NAME_COLUMN = 40
};

/* The readable part of some cases. */
typedef struct catalogue {
    suite cases;
    test_case *tests;
} catalogue;

static bool catalogue_read(catalogue *all, char *const *selectors, size_t count, error_line *error)
{
    if (!suite_select(&all->cases, selectors, count, error))
        return false;
    all->tests = calloc(all->cases.entries.count, sizeof *all->tests);
    for (size_t i = 0; all->tests && i < all->cases.entries.count; i++)
        if (!case_load_summary(&all->tests[i], all->cases.entries.items[i].stem, error))
            return false;
    return all->tests || error_set(error, "out of memory");
}

static void catalogue_free(catalogue *all)
{
    for (size_t i = 0; all->tests && i < all->cases.entries.count; i++)
        case_free(&all->tests[i]);
    free(all->tests);
    suite_free(&all->cases);
}

static size_t count_cases(const catalogue *all, requirement_id id)
{
    size_t count = 0;
    for (size_t i = 0; i < all->cases.entries.count; i++)
        count += case_tests(&all->tests[i], id);
    return count;
}

static void print_case(const catalogue *all, size_t index, const char *indent)
{
    const suite_entry *entry = &all->cases.entries.items[index];
    char name[ERROR_LINE_SIZE];
    suite_form_name(entry->name, entry->form, name, sizeof name);
    const test_case *test = &all->tests[index];
    char text[ERROR_LINE_SIZE];
    printf("%s%-*s ", indent, NAME_COLUMN, safe_text(text, sizeof text, name, strlen(name)));
    fputs(safe_text(text, sizeof text, test->title, strlen(test->title)), stdout);
    for (size_t i = 0; !*indent && i < test->tests.count; i++)
        printf("%s%s%s", i ? " " : " (", requirements[test->tests.items[i]].id,
               i + 1 == test->tests.count ? ")" : "");
    putchar('\n');
}

static void print_requirements(const catalogue *all)
{
    printf("%-12s %-8s %-9s %5s  %s\n", "ID", "STRENGTH", "LEVEL", "CASES", "WHERE");
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++)
        printf("%-12s %-8s %-9s %5zu  spec/%s, %s\n", requirements[id].id, requirements[id].strength,
               requirements[id].level, count_cases(all, id), requirements[id].page, requirements[id].section);
}

static json_t *case_json(const suite_entry *entry, case_form form, const test_case *test)
{
    char name[PATH_MAX + FORM_TEXT_SIZE];
    suite_form_name(entry->name, form, name, sizeof name);
    json_t *tests = json_array();
    json_t *needs = json_array();
    for (size_t i = 0; i < test->tests.count; i++)
        json_append(&tests, json_string(requirements[test->tests.items[i]].id));
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
        if (test->needs >> feature & 1)
            json_append(&needs, json_string(case_feature_names[feature]));
    return json_pack("{so so so so so}", "name", output_json_text(name), "title",
                     output_json_text(test->title), "requirements", tests, "needs", needs, "path",
                     output_json_text(entry->stem));
}

static bool append_forms(json_t **cases, const suite_entry *entry, error_line *error)
{
    static const form_choice all = {.features = ~0u, .percent = 100};
    test_case plain;
    test_case made;
    bool read = case_load(&plain, entry->stem, error);
    transformer *forms = read ? transformer_create(&plain) : NULL;
    for (case_form form; forms && (form = transformer_next(forms, &all, &made)); case_free(&made))
        json_append(cases, case_json(entry, form, &made));
    read = read && (forms || error_set(error, "out of memory"));
    transformer_destroy(forms);
    case_free(&plain);
    return read;
}

static bool write_json(const catalogue *all, bool with_forms, const char *path, error_line *error)
{
    json_t *cases = json_array();
    const suite_entry *entries = all->cases.entries.items;
    for (size_t i = 0; i < all->cases.entries.count; i++)
        json_append(&cases, case_json(&entries[i], entries[i].form, &all->tests[i]));
    for (size_t i = 0; with_forms && i < all->cases.entries.count; i++) {
        if (!entries[i].form && !append_forms(&cases, &entries[i], error)) {
            json_decref(cases);
            return false;
        }
    }
    json_t *rules = json_array();
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++) {
        json_t *names = json_array();
        for (size_t i = 0; i < all->cases.entries.count; i++)
            if (case_tests(&all->tests[i], id))
                json_append(&names, output_json_text(all->cases.entries.items[i].name));
        const requirement *each = &requirements[id];
        json_append(&rules, json_pack("{ss ss ss ss so}", "id", each->id, "strength", each->strength, "level",
                                      each->level, "text", each->text, "cases", names));
    }
    json_t *whole = json_pack("{ss si si ss so so}", "format", "ghost-conform-list", "report_version",
                              REPORT_VERSION, "spec_version", WIRE_VERSION, "suite_version",
                              GHOST_VERSION_STRING, "cases", cases, "requirements", rules);
    bool written = output_json(path, whole, error);
    json_decref(whole);
    return written;
}

int list_command(int argc, char **argv)
{
    bool of_requirements = false;
    bool quick = false;
    const char *json = NULL;
    const option_spec table[] = {
        {"requirements", 'r', NULL, "list the requirements, with how many cases each has",
         .flag = &of_requirements},
        {"json", 0, "FILE", "write both lists as JSON instead (- for standard output)", .text = &json,
         .output = OUTPUT_REPLACED},
        {"quick", 0, NULL, "leave the transformed forms out of the JSON", .flag = &quick},
        {0}};
    const command_spec spec = {.name = "ghost-conform list",
                               .operands = "[CASE...]",
                               .summary = "Lists the cases, or those that 'run' would select.",
                               .options = table,
                               .max_operands = OPERANDS_UNLIMITED};
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    catalogue all = {0};
    error_line error;
    bool listed = catalogue_read(&all, arguments.operands, (size_t)arguments.operand_count, &error);
    if (listed && json)
        listed = write_json(&all, !quick, json, &error);
    else if (listed && of_requirements)
        print_requirements(&all);
    for (size_t i = 0; listed && !json && !of_requirements && i < all.cases.entries.count; i++)
        print_case(&all, i, "");
    catalogue_free(&all);
    return listed ? CONFORM_CLEAN : error_report(spec.name, &error);
}

static void explain_requirement(requirement_id id)
{
    const requirement *found = &requirements[id];
    printf("%s %s (level %s; spec/%s, %s)\n\n", found->id, found->strength, found->level, found->page,
           found->section);
    report_print_wrapped(stdout, "", found->text);
    catalogue all = {0};
    error_line error;
    if (catalogue_read(&all, NULL, 0, &error)) {
        printf("\n%s\n", count_cases(&all, id) ? "Cases:" : "No case tests it.");
        for (size_t i = 0; i < all.cases.entries.count; i++)
            if (case_tests(&all.tests[i], id))
                print_case(&all, i, "  ");
    } else {
        printf("\nIts cases are unknown: %s\n", error.text);
    }
    catalogue_free(&all);
}

static bool explain_case(char *name, error_line *error)
{
    catalogue all = {0};
    bool found = catalogue_read(&all, &name, 1, error);
    for (size_t i = 0; found && i < all.cases.entries.count; i++) {
        const test_case *test = &all.tests[i];
        const char *stem = all.cases.entries.items[i].stem;
        char text[ERROR_LINE_SIZE];
        print_case(&all, i, "");
        printf("  Capture: %s.pcapng\n", safe_text(text, sizeof text, stem, strlen(stem)));
        for (size_t j = 0; j < test->expectations.count; j++) {
            case_format_expectation(&test->expectations.items[j], text, sizeof text);
            fputs("  ", stdout);
            safe_text_write(stdout, text, strlen(text), false);
            putchar('\n');
        }
    }
    catalogue_free(&all);
    return found;
}

int explain_command(int argc, char **argv)
{
    static const command_spec spec = {
        .name = "ghost-conform explain",
        .operands = "ID|CASE",
        .summary = "Shows what a requirement says and which cases test it, or what a case expects.",
        .min_operands = 1,
        .max_operands = 1};
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    requirement_id id;
    error_line error;
    if (requirement_find(arguments.operands[0], &id))
        explain_requirement(id);
    else if (!explain_case(arguments.operands[0], &error))
        return isupper((unsigned char)*arguments.operands[0]) && !strchr(arguments.operands[0], '/')
                   ? error_reportf(spec.name,
                                   "there is no requirement '%s'; 'ghost-conform list -r' shows them",
                                   arguments.operands[0])
                   : error_report(spec.name, &error);
    return CONFORM_CLEAN;
}
