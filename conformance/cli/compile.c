/* ghost-conform compile: makes the two files of a case from its script. */
#include "commands.h"
#include "runner/suite.h"
#include "support/options.h"
#include "support/output_guard.h"
#include "support/system.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char program[] = "ghost-conform compile";

static bool have_same_bytes(const char *path, const char *other_path)
{
    FILE *file = fopen(path, "rb");
    FILE *other = fopen(other_path, "rb");
    bool same = file && other;
    for (int byte = 0; same && byte != EOF;)
        same = (byte = getc(file)) == getc(other);
    if (file)
        fclose(file);
    if (other)
        fclose(other);
    return same;
}

/* Removes the fresh files. */
static int compare(const char *fresh_stem, const char *stem)
{
    static const char *const suffixes[] = {".case", ".pcapng"};
    int status = CONFORM_CLEAN;
    for (size_t i = 0; i < 2; i++) {
        char fresh[PATH_MAX + 16];
        char kept[PATH_MAX + 16];
        snprintf(fresh, sizeof fresh, "%s%s", fresh_stem, suffixes[i]);
        snprintf(kept, sizeof kept, "%s%s", stem, suffixes[i]);
        if (!have_same_bytes(fresh, kept)) {
            error_reportf(program, "%s is not what its script gives", kept);
            status = CONFORM_VIOLATION;
        }
        remove(fresh);
    }
    return status;
}

/* With `scratch` it writes there, and compares. */
static int compile_one(const char *stem, const char *scratch)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s.script", stem);
    output_note_input(path);
    test_case test;
    error_line error;
    bool saved = case_compile(&test, path, &error) && case_save(&test, scratch ? scratch : stem, &error);
    case_free(&test);
    if (!saved)
        return error_report(program, &error);
    return scratch ? compare(scratch, stem) : CONFORM_CLEAN;
}

static int compile_all(const suite *scripts, bool check)
{
    char folder[PATH_MAX - 16];
    char scratch[PATH_MAX];
    error_line error;
    snprintf(folder, sizeof folder, "%s/ghost-conform.XXXXXX", system_temporary_folder());
    if (check && !mkdtemp(folder) && !error_set_errno(&error, "cannot make %s", folder))
        return error_report(program, &error);
    snprintf(scratch, sizeof scratch, "%s/fresh", folder);
    int worst = CONFORM_CLEAN;
    for (size_t i = 0; i < scripts->entries.count; i++) {
        int status = compile_one(scripts->entries.items[i].stem, check ? scratch : NULL);
        worst = status > worst ? status : worst;
    }
    if (check)
        rmdir(folder);
    return worst;
}

int compile_command(int argc, char **argv)
{
    bool check = false;
    const option_spec table[] = {
        {"check", 0, NULL, "write nothing; exit 1 if a case differs from its script", .flag = &check}, {0}};
    const command_spec spec = {
        .name = program,
        .operands = "SCRIPT|FOLDER...",
        .summary = "Makes NAME.pcapng and NAME.case from each NAME.script (docs/validate/cases.md).",
        .options = table,
        .min_operands = 1,
        .operands_are_no_inputs = true, /* NAME.case stands for its script */
        .max_operands = OPERANDS_UNLIMITED};
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    suite scripts = {0};
    error_line error;
    bool found = true;
    for (int i = 0; i < arguments.operand_count && found; i++)
        found = suite_add_path(&scripts, arguments.operands[i], ".script", &error);
    int status = found ? compile_all(&scripts, check) : error_report(program, &error);
    suite_free(&scripts);
    return status;
}
