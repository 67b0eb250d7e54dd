#include "keeping.h"

#include "commands.h"
#include "support/output.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

void inform(information *lines, const char *format, ...)
{
    error_line line;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&line, format, arguments);
    va_end(arguments);
    size_t used = strlen(lines->text);
    snprintf(lines->text + used, sizeof lines->text - used, "%s\n", line.text);
}

bool keeping_find_stem(const char *path, const char *input, char stem[PATH_MAX], error_line *error)
{
    static const char *const suffixes[] = {".case", ".pcapng"};
    const char *dot = strrchr(path, '.');
    bool has_suffix = dot && (strcmp(dot, suffixes[0]) == 0 || strcmp(dot, suffixes[1]) == 0);
    size_t size = has_suffix ? (size_t)(dot - path) : strlen(path);
    if (size + sizeof ".pcapng" > PATH_MAX)
        return error_set(error, "the path is too long: %s", path);
    if (!size || path[size - 1] == '/' || strcmp(path, "-") == 0)
        return error_set(error, "--save needs the name of a case, such as cases/lost-boot, and not '%s'",
                         path);
    for (size_t i = 0; input && i < sizeof suffixes / sizeof *suffixes; i++) {
        snprintf(stem, PATH_MAX, "%.*s%s", (int)size, path, suffixes[i]);
        if (output_is_same_file(stem, input))
            return error_set(error, "the case would overwrite %s", stem);
    }
    snprintf(stem, PATH_MAX, "%.*s", (int)size, path);
    return true;
}

static bool make_folders(const char *stem, error_line *error)
{
    char folder[PATH_MAX];
    for (const char *slash = stem; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - stem), stem);
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return error_set_errno(error, "cannot make %s", folder);
    }
    return true;
}

bool keep_incident(const replayer *stage, const trial *whole, incident wanted, const char *stem, trial *kept,
                   error_line *error)
{
    char self[PATH_MAX];
    char word[] = "reference";
    *kept = (trial){0};
    if (!realpath("/proc/self/exe", self))
        snprintf(self, sizeof self, "%s", conform_invocation);
    wanted.reference = (char *[]){self, word, NULL};
    return (make_folders(stem, error) && trial_cut_to_incident(stage, whole, &wanted, kept, error) &&
            case_save(&kept->test, stem, error)) ||
           error_prefix(error, "no case is saved");
}

void keeping_describe(const trial *kept, const char *stem, information *lines, json_t *extra)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s.case", stem);
    inform(lines, "Saved %s: %zu datagrams in %.3f s, which this implementation %s.", path,
           kept->test.packets.count, (double)kept->test.end / 1e6,
           kept->result.verdict == PLAY_PASS ? "passes" : "does not pass");
    json_object_set_new(extra, "saved", output_json_text(path));
}

void list_exercised(trial *whole)
{
    whole->test.tests.count = 0;
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++) {
        const judge_tally *tally = &whole->result.tallies[id];
        requirement_id *tested = tally->held || tally->violated ? list_add(&whole->test.tests) : NULL;
        if (tested)
            *tested = id;
    }
}

int reference_command(int argc, char **argv)
{
    const command_spec spec = {.name = "ghost-conform reference",
                               .summary =
                                   "Puts the reference behind the adapter protocol, as 'ghost adapter' does.",
                               .epilogue = "Example: ghost-conform run -- ghost-conform reference"};
    command_arguments arguments;
    error_line error;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    return serve_reference(&error) ? CONFORM_CLEAN : error_report(spec.name, &error);
}
