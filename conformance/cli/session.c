#include "session.h"

#include "check/result.h"
#include "commands.h"
#include "support/address.h"
#include "support/clock.h"
#include "support/output.h"
#include "support/output_guard.h"
#include "support/parse.h"
#include "support/safe_text.h"
#include "support/signals.h"
#include "support/system.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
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
    snprintf(folder, sizeof folder, "%.*s.", (int)(path_file_name(path) - path), path);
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
    return run->command || options->listen ||
           error_set(error, "name the implementation after '--', as in: %s ... -- ghost adapter",
                     run->program);
}

bool session_spares(const session_options *options, const char *path, error_line *error)
{
    const char *const outputs[] = {options->json, options->junit, options->html, options->write};
    output_note_input(path);
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++)
        if (outputs[i] && !output_may_replace(outputs[i], error))
            return false;
    return true;
}

static const char *keep_command(arena *memory, const char *const *words)
{
    char *text = safe_text_shell_command(words);
    const char *kept = report_copy_text(memory, text ? text : "(out of memory)", false);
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
        (report){.implementation = report_copy_text(&run->memory, implementation_name(run->tested), false),
                 .command = run->command ? keep_command(&run->memory, (const char *const *)run->command) : "",
                 .features = implementation_features(run->tested),
                 .udp = options->udp};
    run->last_added_at = clock_monotonic_us();
    return true;
}

static const char *rerun_command(const session *run, const char *const *own_words, arena *memory)
{
    enum {
        OTHER_WORDS = 8
    };
    const session_options *options = run->options;
    char timeout[DURATION_TEXT_SIZE];
    size_t own_count = 0;
    while (own_words[own_count])
        own_count++;
    const char **words = arena_allocate(memory, (own_count + OTHER_WORDS) * sizeof *words);
    if (!words)
        return NULL;
    size_t count = 0;
    words[count++] = conform_invocation;
    for (size_t i = 0; i < own_count; i++)
        words[count++] = own_words[i];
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

static void write_capture(session *run, report_case *entry)
{
    report_standing standing = report_standing_of(entry);
    const char *asked = run->options->write;
    if (!asked &&
        (!entry->result.exchange.count || (standing != STANDING_FAILED && standing != STANDING_ERROR)))
        return;
    const char *folder = run->options->failures ? run->options->failures : "ghost-failures";
    error_line error;
    if (asked ? report_write_capture(entry, asked, &error)
              : report_write_capture_in(&run->results, entry, folder, &error))
        return;
    error_report(run->program, &error);
    run->failed_output |= asked != NULL;
}

void session_add(session *run, const session_case *played, play_result *result)
{
    report_case *entry = report_add_case(&run->results, played->name, played->test, result);
    if (!entry) {
        run->failed_output = error_reportf(run->program, "out of memory");
        json_decref(played->extra);
        return;
    }
    arena *memory = &entry->result.memory;
    entry->is_known_failure = played->is_known_failure;
    entry->extra = played->extra;
    entry->real_time = clock_monotonic_us() - run->last_added_at;
    run->last_added_at += entry->real_time;
    entry->information = report_copy_text(memory, played->information, true);
    if (played->rerun && (entry->result.verdict == PLAY_FAIL || entry->result.verdict == PLAY_ERROR))
        entry->rerun = rerun_command(run, played->rerun, memory);
    write_capture(run, entry);
    if (!run->muted)
        report_print_case(run->out, &run->results, entry, run->options->quiet);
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
    if (!report_find_causes(results))
        run->failed_output = error_reportf(run->program, "out of memory");
    report_print_causes(run->out, results);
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
