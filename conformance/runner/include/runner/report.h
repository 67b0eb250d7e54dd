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
    int64_t real_time;       /* by which it lengthened the run, in µs */
    size_t cause;            /* its place among the report's causes, from 1; or 0 */
} report_case;

/* Cases that went wrong for what looks like one reason. */
typedef struct report_cause {
    requirement_id requirement; /* REQUIREMENT_COUNT for cases that were not judged */
    size_t case_count;
    const report_case *example;
    bool also[REQUIREMENT_COUNT]; /* the other requirements that its cases violate */
    const char *transformation;   /* the only one that provokes it, or NULL */
    bool needs_transformation;    /* its cases pass as they are written */
} report_cause;

typedef struct report {
    const char *implementation, *command;
    unsigned features;
    bool udp;
    LIST(report_case) cases;
    LIST(report_cause) causes; /* failures first, and the widest of those first */
    LIST(error_line) unmet;    /* why each --require fails */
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
    STANDING_AVOIDED,
    STANDING_COUNT
} report_standing;

report_standing report_standing_of(const report_case *entry);
/* Such as "known failure". */
const char *report_standing_name(report_standing standing);
size_t report_count(const report *results, report_standing standing);
/* PLAY_PASS, PLAY_FAIL or PLAY_ERROR. A run in which nothing was judged is an error. */
play_verdict report_verdict(const report *results);

/* Whether it comes after a violation of another requirement in its case, and so may only follow from that. */
bool report_is_consequence(const play_result *result, const play_failure *failure);
/* NULL if there is no failure. */
const play_failure *report_first_failure(const play_result *result);
/* What follows the '@' in its name, or NULL. */
const char *report_transformation(const report_case *entry);
/* The same case as it is written, if it is another in this report. */
const report_case *report_original(const report *results, const report_case *entry);
/* What its example shows. */
const char *report_cause_message(const report_cause *cause);
/* Call once, after the last case. False if memory ran out. */
bool report_find_causes(report *results);

/* PLAY_FAIL if any case broke it first; an error if it was broken only as a consequence; otherwise the worst
 * verdict of the cases that test it, where one that fails for another requirement counts as an error.
 * PLAY_VERDICT_COUNT if no case tests it. */
play_verdict report_requirement(const report *results, requirement_id id);
bool report_case_tests(const report_case *entry, requirement_id id);
/* Adds to `unmet` unless every MUST that this level or id covers has passed. False if memory ran out. */
bool report_require(report *results, const char *name);

void report_print_case(FILE *out, const report *results, const report_case *entry, bool quiet);
void report_print_causes(FILE *out, const report *results);
void report_print_details(FILE *out, const report_case *entry);
void report_print_totals(FILE *out, const report *results);
bool report_write_json(const report *results, const char *path, error_line *error);
bool report_write_junit(const report *results, const char *path, error_line *error);
bool report_write_html(const report *results, const char *path, error_line *error);

/* One page of implementations against requirements, from these JSON reports. */
bool report_write_matrix(char *const *inputs, size_t count, const char *path, error_line *error);

/* Prints `text` in lines of about 100 columns, each after `indent`. */
void report_print_wrapped(FILE *out, const char *indent, const char *text);

#endif
