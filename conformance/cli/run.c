/* ghost-conform run: plays cases to an implementation. */
#include "commands.h"
#include "runner/pool.h"
#include "runner/suite.h"
#include "session.h"
#include "support/json_build.h"
#include "support/system.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char program[] = "ghost-conform run";

enum {
    NAME_SIZE = PATH_MAX + FORM_TEXT_SIZE,
    MOST_SHOWN = 3 /* failures of forms that one transformation is enough for */
};

typedef struct run_options {
    session_options session;
    bool quick, thorough, fail_fast;
    int64_t sample, seed;
} run_options;

typedef struct selected_case {
    const suite_entry *entry;
    test_case plain, transformed; /* the second if a form was asked for by name */
    bool is_known;                /* to fail */
    bool has_passed;
    size_t place;          /* in the report */
    play_result held_pass; /* of one that is known to fail: whether it is unexpected depends on its forms */
} selected_case;

typedef struct suite_run {
    session session;
    const run_options *options;
    selected_case *cases;
    play_task *tasks;
    size_t count, passed_forms;
    bool is_over;
    LIST(case_form) failed_forms;
} suite_run;

static bool load_case(selected_case *chosen, const session_options *options, error_line *error)
{
    const char *stem = chosen->entry->stem;
    char text[PATH_MAX];
    char capture[PATH_MAX];
    snprintf(text, sizeof text, "%s.case", stem);
    snprintf(capture, sizeof capture, "%s.pcapng", stem);
    if (!case_load(&chosen->plain, stem, error) || !session_spares(options, text, error) ||
        !session_spares(options, capture, error))
        return false;
    if (!chosen->entry->form)
        return true;
    transformer *forms = transformer_create(&chosen->plain);
    bool made = forms && transformer_apply(forms, chosen->entry->form, &chosen->transformed, error);
    transformer_destroy(forms);
    return made;
}

/* All before the implementation starts, so that a slip in a file costs no time. */
static bool load_cases(suite_run *run, const suite *cases, bool is_whole_suite, error_line *error)
{
    const session_options *options = &run->options->session;
    bool *known = calloc(run->count, sizeof *known);
    bool loaded = known && run->cases && run->tasks;
    for (size_t i = 0; loaded && i < run->count; i++) {
        run->cases[i].entry = &cases->entries.items[i];
        loaded = load_case(&run->cases[i], options, error);
    }
    if (loaded && options->known_failures)
        loaded = suite_read_known_failures(options->known_failures, cases, is_whole_suite, known, error);
    for (size_t i = 0; loaded && i < run->count; i++)
        run->cases[i].is_known = known[i];
    free(known);
    return loaded;
}

static void report_form(suite_run *run, selected_case *chosen, case_form form, bool is_known,
                        play_result *result)
{
    const suite_entry *entry = chosen->entry;
    char name[NAME_SIZE];
    char path[PATH_MAX];
    char selector[NAME_SIZE];
    snprintf(path, sizeof path, "%s%s.case", *entry->stem == '-' ? "./" : "", entry->stem);
    const char *rerun[] = {
        "run", suite_form_name(entry->is_built_in ? entry->name : path, form, selector, sizeof selector),
        NULL};
    session_case played = {.name = suite_form_name(entry->name, form, name, sizeof name),
                           .test = &chosen->plain,
                           .rerun = rerun,
                           .is_known_failure = is_known};
    run->is_over |= run->options->fail_fast && result->verdict == PLAY_FAIL && !is_known;
    chosen->place = run->session.results.cases.count;
    session_add(&run->session, &played, result);
}

/* A further copy pays for its start only over many cases. On real sockets it could make the others late. */
static size_t choose_jobs(const suite_run *run, size_t count)
{
    const size_t cases_for_a_copy = 100;
    const session_options *options = run->session.options;
    if (options->jobs)
        return (size_t)options->jobs;
    if (options->listen || options->udp ||
        !(implementation_features(run->session.tested) >> FEATURE_PARALLEL & 1))
        return 1;
    return min_size(min_size(system_processor_count(), PLAY_POOL_MAX_JOBS), 1 + count / cases_for_a_copy);
}

static play_pool *start_pool(suite_run *run, size_t count)
{
    const session_options *options = run->session.options;
    const implementation_settings settings = {.command = run->session.command, .timeout = options->timeout};
    error_line error;
    play_pool *pool = play_pool_start(run->session.tested, &settings, choose_jobs(run, count), run->tasks,
                                      count, options->udp, &error);
    if (!pool)
        run->is_over = run->session.failed_output = error_report(program, &error);
    return pool;
}

/* A real clock has no time for them, and --write is for one exchange. */
static bool can_have_forms(const suite_run *run, const selected_case *chosen)
{
    return !chosen->entry->form && !run->options->session.udp && !run->options->session.write;
}

static void play_as_selected(suite_run *run)
{
    for (size_t i = 0; i < run->count; i++) {
        const selected_case *chosen = &run->cases[i];
        run->tasks[i] = (play_task){.test = chosen->entry->form ? &chosen->transformed : &chosen->plain};
    }
    play_pool *pool = start_pool(run, run->count);
    for (size_t i = 0; i < run->count && !run->is_over; i++) {
        selected_case *chosen = &run->cases[i];
        play_result result;
        forms_outcome none;
        bool was_tried = play_pool_next(pool, &result, &none);
        if (!was_tried && !run->session.muted)
            fprintf(run->session.out, "%zu more: %s\n", run->count - i, result.reason.text);
        run->session.muted = !was_tried;
        bool passed = result.verdict == PLAY_PASS;
        chosen->has_passed = passed && can_have_forms(run, chosen);
        if (chosen->has_passed && chosen->is_known)
            chosen->held_pass = result;
        else
            report_form(run, chosen, chosen->entry->form,
                        chosen->is_known && !(passed && chosen->entry->form), &result);
    }
    run->is_over |= run->session.muted;
    if (pool)
        play_pool_finish(pool);
}

static size_t count_failures_of(const suite_run *run, case_form form)
{
    size_t count = 0;
    list_each(const case_form, each, &run->failed_forms)
        count += *each == form;
    return count;
}

static void note_passed_forms(suite_run *run, const selected_case *chosen, const forms_outcome *forms)
{
    json_t *names = json_array();
    char text[FORM_TEXT_SIZE];
    list_each(const case_form, each, &forms->passed)
        json_append(&names, json_string(form_format(*each, text)));
    json_t *extra = json_pack("{so}", "passed_forms", names);
    if (chosen->place < run->session.results.cases.count)
        run->session.results.cases.items[chosen->place].extra = extra;
    else
        json_decref(extra);
    run->passed_forms += forms->passed.count;
}

/* Only a form that goes wrong is a case of the report, and only a few with one name are printed. */
static void report_forms(suite_run *run, selected_case *chosen, const forms_outcome *forms,
                         play_result *result)
{
    bool all_passed = result->verdict == PLAY_PASS;
    if (chosen->is_known)
        report_form(run, chosen, 0, all_passed, &chosen->held_pass);
    chosen->has_passed = false;
    note_passed_forms(run, chosen, forms);
    case_form *failed = all_passed ? NULL : list_add(&run->failed_forms);
    if (failed)
        *failed = forms->failed;
    run->session.muted = count_failures_of(run, forms->failed) > MOST_SHOWN;
    if (!all_passed)
        report_form(run, chosen, forms->failed, chosen->is_known, result);
    run->session.muted = false;
}

static void print_folded(const suite_run *run)
{
    list_each(const case_form, each, &run->failed_forms) {
        const case_form *first = run->failed_forms.items;
        while (*first != *each)
            first++;
        char text[FORM_TEXT_SIZE];
        if (first == each && count_failures_of(run, *each) > MOST_SHOWN)
            fprintf(run->session.out, "%zu more did not pass as @%s\n",
                    count_failures_of(run, *each) - MOST_SHOWN, form_format(*each, text));
    }
}

/* A case that is known to fail has all its forms played, so that one list serves every kind of run. */
static bool wants_forms(const suite_run *run, const selected_case *chosen)
{
    return chosen->has_passed && (chosen->is_known || !run->options->quick);
}

static void play_forms(suite_run *run)
{
    const form_choice all = {.features = implementation_features(run->session.tested),
                             .thorough = run->options->thorough,
                             .percent = 100};
    form_choice sample = all;
    sample.percent = (unsigned)run->options->sample;
    sample.seed = (uint64_t)run->options->seed;
    size_t count = 0;
    for (const selected_case *chosen = run->cases; chosen < run->cases + run->count; chosen++)
        if (wants_forms(run, chosen))
            run->tasks[count++] = (play_task){&chosen->plain, chosen->is_known ? &all : &sample};
    if (!count || run->is_over)
        return;
    if (!run->options->quick && isatty(fileno(run->session.out)))
        fputs("Playing the transformed forms, which --quick skips\n", run->session.out);
    play_pool *pool = start_pool(run, count);
    for (selected_case *chosen = run->cases; chosen < run->cases + run->count && !run->is_over; chosen++) {
        if (!wants_forms(run, chosen))
            continue;
        play_result result;
        forms_outcome forms;
        if (play_pool_next(pool, &result, &forms)) {
            report_forms(run, chosen, &forms, &result);
        } else {
            fprintf(run->session.out, "The forms of %zu more: %s\n", count, result.reason.text);
            run->is_over = true;
            run->session.failed_output |= !run->failed_forms.count;
        }
        free(forms.passed.items);
        count--;
    }
    if (pool)
        play_pool_finish(pool);
    print_folded(run);
    if (!run->options->quick)
        fprintf(run->session.out, "Transformed forms: %zu passed, %zu did not\n", run->passed_forms,
                run->failed_forms.count);
}

static int run_suite(const suite *cases, const run_options *asked, const command_arguments *arguments)
{
    const session_options *options = &asked->session;
    size_t count = cases->entries.count;
    if (options->write && count != 1)
        return error_reportf(program, "--write needs a single case, and %zu are selected", count);
    if (options->listen && options->jobs > 1)
        return error_reportf(program, "--listen takes one connection, so --jobs must be 1");
    if (asked->quick && asked->thorough)
        return error_reportf(program, "--quick and --thorough exclude each other");
    suite_run run = {.options = asked,
                     .cases = calloc(count, sizeof *run.cases),
                     .tasks = calloc(count, sizeof *run.tasks),
                     .count = count};
    error_line error = {"out of memory"};
    int status;
    if (load_cases(&run, cases, !arguments->operand_count, &error) &&
        session_open(&run.session, program, options, arguments, &error)) {
        play_as_selected(&run);
        play_forms(&run);
        for (selected_case *chosen = run.cases; chosen < run.cases + count; chosen++)
            if (chosen->has_passed && chosen->is_known)
                report_form(&run, chosen, 0, false, &chosen->held_pass);
        status = session_close(&run.session);
    } else {
        status = error_report(program, &error);
    }
    for (size_t i = 0; run.cases && i < count; i++) {
        case_free(&run.cases[i].transformed);
        case_free(&run.cases[i].plain);
    }
    free(run.cases);
    free(run.tasks);
    free(run.failed_forms.items);
    return status;
}

int run_command(int argc, char **argv)
{
    run_options options = {.sample = 100};
    const option_spec table[] = {
        SESSION_OPTIONS(options.session),
        {"quick", 0, NULL, "play the cases only as they are written", .flag = &options.quick},
        {"thorough", 0, NULL, "give even a long case every transformation that fits",
         .flag = &options.thorough},
        {"sample", 0, "PERCENT", "play only this share of the transformed forms", .integer = &options.sample,
         .min = 1, .max = 100},
        {"seed", 0, "N", "draws the sample (default 0)", .integer = &options.seed, .min = 0,
         .max = UINT32_MAX},
        {"fail-fast", 0, NULL, "stop at the first case that fails", .flag = &options.fail_fast},
        {"jobs", 'j', "N",
         "play to N copies of the implementation at once (default: 1, unless it declares 'parallel')",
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
                    "path of a case or of a folder of cases. The default is the whole suite. Each case that "
                    "passes is\n"
                    "then played in its transformed forms; CASE@FORM, such as boot/gap@large-ids, plays one "
                    "alone.\n\n"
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
