#include "session.h"

#include "check.h"
#include "commands.h"
#include "support/address.h"
#include "support/output.h"
#include "support/parse.h"
#include "support/safe_text.h"
#include "support/signals.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A port of 0 lets the system choose one. */
static bool read_listen_address(const char *text, ghost_address *address, error_line *error)
{
    int64_t port;
    if (strchr(text, ':'))
        return address_resolve(text, address, error);
    if (!parse_integer(text, 0, UINT16_MAX, &port, error))
        return false;
    *address = address_from_ipv4(0x7f000001, (uint16_t)port);
    return true;
}

/* Before the run, so that a long one is not lost to a slip in a path. */
static bool can_write(const char *path, error_line *error)
{
    char folder[PATH_MAX];
    const char *slash = strrchr(path, '/');
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
    return access(path, W_OK) == 0 || (errno == ENOENT && access(folder, W_OK) == 0) ||
           error_set_errno(error, "cannot write %s", path);
}

static bool check_options(session *run, error_line *error)
{
    const session_options *options = run->options;
    const char *const outputs[] = {options->json, options->junit, options->html, options->write};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        for (size_t j = 0; outputs[i] && j < i; j++)
            if (outputs[j] && strcmp(outputs[i], outputs[j]) == 0)
                return error_set(error, "two outputs go to '%s'", outputs[i]);
        if (outputs[i] && strcmp(outputs[i], "-") == 0)
            run->out = stderr;
        else if (outputs[i] && !can_write(outputs[i], error))
            return false;
    }
    for (size_t i = 0; i < options->required.count; i++)
        if (!check_can_require(options->required.items[i], error))
            return false;
    if (options->listen && !read_listen_address(options->listen, &run->listen, error))
        return error_prefix(error, "--listen");
    if (options->known_failures && !session_spares(options, options->known_failures, error))
        return false;
    return run->command || options->listen ||
           error_set(error, "name the implementation after '--', as in: %s ... -- ghost adapter",
                     run->program);
}

bool session_spares(const session_options *options, const char *path, error_line *error)
{
    const char *const outputs[] = {options->json, options->junit, options->html, options->write};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++)
        if (outputs[i] && output_is_same_file(outputs[i], path))
            return error_set(error, "an output would overwrite %s", path);
    return true;
}

static const char *keep_safe(arena *memory, const char *text, bool keep_lines)
{
    char *safe = text ? safe_text_copy(text, strlen(text), keep_lines) : NULL;
    const char *kept = safe ? arena_text(memory, safe) : NULL;
    free(safe);
    return kept || !text ? kept : "(out of memory)";
}

static const char *keep_command(arena *memory, const char *const *words)
{
    char *text = safe_text_shell_command(words);
    const char *kept = keep_safe(memory, text ? text : "(out of memory)", false);
    free(text);
    return kept;
}

bool session_open(session *run, const char *program, const session_options *options,
                  const command_arguments *arguments, error_line *error)
{
    *run = (session){.program = program,
                     .options = options,
                     .command = arguments->command_count ? arguments->command : NULL,
                     .out = stdout};
    if (!check_options(run, error))
        return false;
    signals_catch_stop();
    implementation_settings settings = {run->command, options->listen ? &run->listen : NULL,
                                        options->timeout};
    run->tested = implementation_start(&settings, error);
    if (!run->tested)
        return false;
    run->results =
        (report){.implementation = keep_safe(&run->memory, implementation_name(run->tested), false),
                 .command = run->command ? keep_command(&run->memory, (const char *const *)run->command) : "",
                 .features = implementation_features(run->tested),
                 .udp = options->udp};
    return true;
}

static const char *rerun_command(const session *run, const char *const *own_words, arena *memory)
{
    enum {
        MOST_WORDS = 64
    };
    const session_options *options = run->options;
    char timeout[DURATION_TEXT_SIZE];
    const char *words[MOST_WORDS + 8] = {conform_invocation};
    size_t count = 1;
    for (; *own_words && count < MOST_WORDS; own_words++)
        words[count++] = *own_words;
    if (options->udp)
        words[count++] = "--udp";
    if (options->listen) {
        words[count++] = "--listen";
        words[count++] = options->listen;
    }
    if (options->timeout) {
        words[count++] = "--timeout";
        words[count++] = format_duration(options->timeout, timeout);
    }
    const char *start = keep_command(memory, words);
    size_t size = strlen(start) + strlen(run->results.command) + sizeof " -- ";
    char *whole = run->command ? arena_allocate(memory, size) : NULL;
    if (whole)
        snprintf(whole, size, "%s -- %s", start, run->results.command);
    return whole ? whole : start;
}

/* A name has two parts, and two users' folders can give the same one. */
static bool failure_path(const session *run, const report_case *entry, char path[PATH_MAX], error_line *error)
{
    const char *folder = run->options->failures ? run->options->failures : "ghost-failures";
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return error_set_errno(error, "cannot make %s", folder);
    size_t namesakes = 0;
    for (const report_case *other = run->results.cases.items; other < entry; other++)
        namesakes += strcmp(other->name, entry->name) == 0;
    char number[24] = "";
    if (namesakes)
        snprintf(number, sizeof number, "-%zu", namesakes + 1);
    if (snprintf(path, PATH_MAX, "%s/%s%s.pcapng", folder, entry->name, number) >= PATH_MAX)
        return error_set(error, "the path of a capture in %s is too long", folder);
    for (char *slash = path + strlen(folder) + 1; (slash = strchr(slash, '/'));)
        *slash = '.';
    return true;
}

static void write_capture(session *run, report_case *entry)
{
    report_standing standing = report_standing_of(entry);
    const char *asked = run->options->write;
    if (!asked &&
        (!entry->result.exchange.count || (standing != STANDING_FAILED && standing != STANDING_ERROR)))
        return;
    char path[PATH_MAX];
    error_line error;
    if ((asked || failure_path(run, entry, path, &error)) &&
        play_write_exchange(&entry->result, entry->title, asked ? asked : path, &error)) {
        entry->capture = keep_safe(&entry->result.memory, asked ? asked : path, false);
        return;
    }
    error_report(run->program, &error);
    run->failed_output |= asked != NULL;
}

void session_add(session *run, const session_case *played, play_result *result)
{
    report_case *entry = list_add(&run->results.cases);
    if (!entry) {
        run->failed_output = error_reportf(run->program, "out of memory");
        play_result_free(result);
        json_decref(played->extra);
        return;
    }
    *entry = (report_case){
        .result = *result, .is_known_failure = played->is_known_failure, .extra = played->extra};
    *result = (play_result){0};
    arena *memory = &entry->result.memory;
    const test_case *test = played->test;
    entry->name = keep_safe(memory, played->name, false);
    entry->title = keep_safe(memory, test->title ? test->title : "", false);
    entry->information = keep_safe(memory, played->information, true);
    entry->tests = arena_copy(memory, test->tests.items, test->tests.count * sizeof *test->tests.items);
    entry->test_count = entry->tests ? test->tests.count : 0;
    if (entry->result.verdict == PLAY_FAIL || entry->result.verdict == PLAY_ERROR)
        entry->rerun = rerun_command(run, played->rerun, memory);
    write_capture(run, entry);
    if (!run->muted)
        report_print_case(run->out, entry, !run->options->quiet);
    fflush(run->out);
}

int session_close(session *run)
{
    const session_options *options = run->options;
    report *results = &run->results;
    implementation_stop(run->tested);
    for (size_t i = 0; i < options->required.count; i++)
        if (!report_require(results, options->required.items[i]))
            run->failed_output = error_reportf(run->program, "out of memory");
    report_print_totals(run->out, results);
    if (results->cases.count && report_count(results, STANDING_UNSUPPORTED) == results->cases.count)
        error_reportf(run->program, "nothing was judged: the implementation lacks a feature of every case");

    const struct {
        const char *path;
        bool (*write)(const report *results, const char *path, error_line *error);
    } outputs[] = {{options->json, report_write_json},
                   {options->junit, report_write_junit},
                   {options->html, report_write_html}};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        error_line error;
        if (outputs[i].path && !outputs[i].write(results, outputs[i].path, &error))
            run->failed_output = error_report(run->program, &error);
    }
    play_verdict verdict = report_verdict(results);
    report_free(results);
    arena_free(&run->memory);
    if (run->failed_output || verdict == PLAY_ERROR)
        return CONFORM_ERROR;
    return verdict == PLAY_FAIL ? CONFORM_VIOLATION : CONFORM_CLEAN;
}
