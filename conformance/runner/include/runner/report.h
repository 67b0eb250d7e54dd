/* The outcome of playing some cases, on a terminal and as JSON, JUnit XML and HTML
 * (docs/validate/running.md). */
#ifndef RUNNER_REPORT_H
#define RUNNER_REPORT_H

#include "runner/play.h"

#include <jansson.h>
#include <stdio.h>

enum {
    REPORT_VERSION = 1
};

/* Texts are terminal-safe, and live in result.memory. */
typedef struct report_case {
    const char *name, *title;
    const requirement_id *tests;
    size_t test_count;
    play_result result;
    bool is_known_failure;   /* it is listed as one */
    const char *rerun;       /* a command */
    const char *capture;     /* the path of its exchange, or NULL */
    const char *information; /* lines for the reader, or NULL */
    json_t *extra;           /* an object whose keys are added to its JSON, or NULL */
} report_case;

typedef struct report {
    const char *implementation, *command;
    unsigned features;
    bool udp;
    LIST(report_case) cases;
    LIST(error_line) unmet; /* why each --require fails */
} report;

void report_free(report *results);
/* Takes `result`, whatever it returns. NULL if memory ran out. */
report_case *report_add_case(report *results, const char *name, const test_case *test, play_result *result);
/* A terminal-safe copy, or NULL for NULL. */
const char *report_copy_text(arena *memory, const char *text, bool keep_lines);
/* Both write the case's exchange, and set its `capture`. The second names the file after the case. */
bool report_write_capture(report_case *entry, const char *path, error_line *error);
bool report_write_capture_in(const report *results, report_case *entry, const char *folder,
                             error_line *error);

/* What a case means for the run as a whole, once known failures are allowed for. */
typedef enum report_standing {
    STANDING_PASSED,
    STANDING_FAILED,
    STANDING_UNSUPPORTED,
    STANDING_ERROR,
    STANDING_KNOWN_FAILURE,
    STANDING_UNEXPECTED_PASS,
    STANDING_COUNT
} report_standing;

report_standing report_standing_of(const report_case *entry);
/* Such as "known failure". */
const char *report_standing_name(report_standing standing);
size_t report_count(const report *results, report_standing standing);
/* PLAY_PASS, PLAY_FAIL or PLAY_ERROR. A run in which nothing was judged is an error. */
play_verdict report_verdict(const report *results);

/* PLAY_FAIL if any case broke it; otherwise the worst verdict of the cases that test it, where one that fails
 * for another requirement counts as an error. PLAY_VERDICT_COUNT if no case tests it. */
play_verdict report_requirement(const report *results, requirement_id id);
bool report_case_tests(const report_case *entry, requirement_id id);
/* Adds to `unmet` unless every MUST that this level or id covers has passed. False if memory ran out. */
bool report_require(report *results, const char *name);

void report_print_case(FILE *out, const report_case *entry, bool with_passes);
void report_print_details(FILE *out, const report_case *entry);
void report_print_totals(FILE *out, const report *results);
bool report_write_json(const report *results, const char *path, error_line *error);
bool report_write_junit(const report *results, const char *path, error_line *error);
bool report_write_html(const report *results, const char *path, error_line *error);

/* Prints `text` in lines of about 100 columns, each after `indent`. */
void report_print_wrapped(FILE *out, const char *indent, const char *text);

#endif
