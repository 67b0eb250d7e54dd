/* ghost-conform run: plays cases to an implementation. */
#include "commands.h"
#include "crew.h"
#include "runner/suite.h"
#include "session.h"
#include "support/text_file.h"

#include <limits.h>
#include <stdlib.h>

enum {
    KNOWN_FAILURES_VERSION = 1
};

static const char program[] = "ghost-conform run";

static bool mark_matches(const suite *cases, const char *selector, bool *marks)
{
    bool matched = false;
    for (size_t i = 0; i < cases->entries.count; i++) {
        if (!suite_name_matches(selector, cases->entries.items[i].name))
            continue;
        matched = true;
        if (marks)
            marks[i] = true;
    }
    return matched;
}

/* A name that fits no case is only a fault when every case is being run. */
static bool read_known_failures(const char *path, const suite *cases, bool is_whole_suite, bool *marks,
                                error_line *error)
{
    text_file *file = text_file_open(path, error);
    if (!file)
        return false;
    text_file_read_version(file, "ghost-known-failures", KNOWN_FAILURES_VERSION, NULL);
    for (text_line line; text_file_next(file, &line);) {
        if (line.count > 1)
            text_file_fail(file, "a line has one name or glob; a reason goes after #");
        else if (!mark_matches(cases, line.words[0], marks) && is_whole_suite)
            text_file_fail(file, "no case matches '%s'", line.words[0]);
    }
    return text_file_close(file);
}

/* All before the implementation starts, so that a slip in a file costs no time. */
static bool load_cases(const suite *cases, const session_options *options, test_case *tests,
                       error_line *error)
{
    for (size_t i = 0; i < cases->entries.count; i++) {
        const char *stem = cases->entries.items[i].stem;
        char text[PATH_MAX];
        char capture[PATH_MAX];
        snprintf(text, sizeof text, "%s.case", stem);
        snprintf(capture, sizeof capture, "%s.pcapng", stem);
        if (!case_load(&tests[i], stem, error) || !session_spares(options, text, error) ||
            !session_spares(options, capture, error))
            return false;
    }
    return true;
}

static void play_cases(session *run, const suite *cases, const test_case *tests, const bool *known)
{
    const session_options *options = run->options;
    const implementation_settings settings = {.command = run->command, .timeout = options->timeout};
    error_line error;
    crew *workers = crew_start(run->tested, &settings, (size_t)options->jobs, tests, cases->entries.count,
                               options->udp, &error);
    if (!workers) {
        error_report(program, &error);
        return;
    }
    for (size_t i = 0; i < cases->entries.count; i++) {
        const suite_entry *entry = &cases->entries.items[i];
        play_result result;
        bool was_tried = crew_next(workers, &result);
        if (!was_tried && !run->muted)
            fprintf(run->out, "%zu more: %s\n", cases->entries.count - i, result.reason.text);
        run->muted = !was_tried;

        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%s.case", *entry->stem == '-' ? "./" : "", entry->stem);
        const char *rerun[] = {"run", entry->is_built_in ? entry->name : path, NULL};
        session_case played = {
            .name = entry->name, .test = &tests[i], .rerun = rerun, .is_known_failure = known[i]};
        session_add(run, &played, &result);
    }
    crew_finish(workers);
}

static int run_suite(const suite *cases, const session_options *options, const command_arguments *arguments)
{
    size_t count = cases->entries.count;
    if (options->write && count != 1)
        return error_reportf(program, "--write needs a single case, and %zu are selected", count);
    if (options->listen && options->jobs > 1)
        return error_reportf(program, "--listen takes one connection, so --jobs must be 1");
    test_case *tests = calloc(count, sizeof *tests);
    bool *known = calloc(count, sizeof *known);
    error_line error = {"out of memory"};
    session run;
    int status;
    if (tests && known && load_cases(cases, options, tests, &error) &&
        (!options->known_failures ||
         read_known_failures(options->known_failures, cases, !arguments->operand_count, known, &error)) &&
        session_open(&run, program, options, arguments, &error)) {
        play_cases(&run, cases, tests, known);
        status = session_close(&run);
    } else {
        status = error_report(program, &error);
    }
    for (size_t i = 0; tests && i < count; i++)
        case_free(&tests[i]);
    free(tests);
    free(known);
    return status;
}

int run_command(int argc, char **argv)
{
    session_options options = {.jobs = 1};
    const option_spec table[] = {
        SESSION_OPTIONS(options),
        {"jobs", 'j', "N", "play to N copies of the implementation at once (default 1)",
         .integer = &options.jobs, .min = 1, .max = CREW_MAX_JOBS},
        {"known-failures", 0, "FILE", "cases that are to fail; one that passes fails the run",
         .text = &options.known_failures},
        {0}};
    const command_spec spec = {
        .name = program,
        .operands = "[CASE...]",
        .summary = "Plays the suite's captures to an implementation, and judges what it does.",
        .options = table,
        .max_operands = OPERANDS_UNLIMITED,
        .takes_command = true,
        .epilogue = "A CASE is a name, a section, a glob such as 'boot/*wait*', a requirement such as "
                    "BOOT-3, or the\n"
                    "path of a case or of a folder of cases. The default is the whole suite.\n\n"
                    "Exit status: 0 all passed, 1 a case failed or --require is unmet, 2 a wrong call or a "
                    "case that\n"
                    "could not be judged.\n\n"
                    "Example: ghost-conform run boot -- ghost adapter"};
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    suite cases = {0};
    error_line error;
    int status = suite_select(&cases, arguments.operands, (size_t)arguments.operand_count, &error)
                     ? run_suite(&cases, &options, &arguments)
                     : error_report(program, &error);
    suite_free(&cases);
    return status;
}
