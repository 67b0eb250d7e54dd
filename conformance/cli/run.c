/* ghost-conform run: plays cases to an implementation. */
#include "commands.h"
#include "runner/pool.h"
#include "runner/suite.h"
#include "session.h"

#include <limits.h>
#include <stdlib.h>

static const char program[] = "ghost-conform run";

typedef struct run_options {
    session_options session;
    bool quick, fail_fast;
} run_options;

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

static void play_cases(session *run, const suite *cases, const test_case *tests, const bool *known,
                       bool fail_fast)
{
    const session_options *options = run->options;
    const implementation_settings settings = {.command = run->command, .timeout = options->timeout};
    error_line error;
    play_pool *pool = play_pool_start(run->tested, &settings, (size_t)options->jobs, tests,
                                      cases->entries.count, options->udp, &error);
    if (!pool) {
        error_report(program, &error);
        return;
    }
    for (size_t i = 0; i < cases->entries.count; i++) {
        const suite_entry *entry = &cases->entries.items[i];
        play_result result;
        bool was_tried = play_pool_next(pool, &result);
        if (!was_tried && !run->muted)
            fprintf(run->out, "%zu more: %s\n", cases->entries.count - i, result.reason.text);
        run->muted = !was_tried;

        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%s.case", *entry->stem == '-' ? "./" : "", entry->stem);
        const char *rerun[] = {"run", entry->is_built_in ? entry->name : path, NULL};
        session_case played = {
            .name = entry->name, .test = &tests[i], .rerun = rerun, .is_known_failure = known[i]};
        session_add(run, &played, &result);
        if (fail_fast && report_count(&run->results, STANDING_FAILED))
            break;
    }
    play_pool_finish(pool);
}

static int run_suite(const suite *cases, const run_options *asked, const command_arguments *arguments)
{
    const session_options *options = &asked->session;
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
        (!options->known_failures || suite_read_known_failures(options->known_failures, cases,
                                                               !arguments->operand_count, known, &error)) &&
        session_open(&run, program, options, arguments, &error)) {
        play_cases(&run, cases, tests, known, asked->fail_fast);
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
    run_options options = {.session.jobs = 1};
    const option_spec table[] = {
        SESSION_OPTIONS(options.session),
        {"quick", 0, NULL, "play the cases only as they are written", .flag = &options.quick},
        {"fail-fast", 0, NULL, "stop at the first case that fails", .flag = &options.fail_fast},
        {"jobs", 'j', "N", "play to N copies of the implementation at once (default 1)",
         .integer = &options.session.jobs, .min = 1, .max = PLAY_POOL_MAX_JOBS},
        {"known-failures", 0, "FILE", "cases that are to fail; one that passes fails the run",
         .text = &options.session.known_failures},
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
