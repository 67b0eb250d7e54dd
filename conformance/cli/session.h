/* What the commands that drive an implementation share: its options, the reports and the exit status. */
#ifndef CONFORM_SESSION_H
#define CONFORM_SESSION_H

#include "runner/report.h"
#include "support/options.h"

typedef struct session_options {
    bool udp, quiet;
    int64_t timeout, jobs;
    const char *listen, *known_failures, *failures, *write, *json, *junit, *html;
    option_list required;
} session_options;

/* Rows for a command's table of options; `o` is a session_options. */
/* clang-format off */
#define SESSION_OPTIONS(o) \
    {"udp", 0, NULL, "use real loopback sockets and real time", .flag = &(o).udp}, \
    {"listen", 0, "[HOST:]PORT", "take the adapter's lines over a TCP connection (host 127.0.0.1)", .text = &(o).listen}, \
    {"timeout", 0, "DURATION", "how long a reply may take (default 5s)", .duration_us = &(o).timeout, .min = 1e3, .max = 864e8}, \
    {"require", 0, "LEVEL|ID", "also fail unless this was tested and passed; may be repeated", .list = &(o).required}, \
    {"failures", 0, "FOLDER", "for the captures of failures (default ghost-failures)", .text = &(o).failures}, \
    {"write", 'w', "FILE", "write the exchange of a single case, whatever its verdict", .text = &(o).write, .output = OUTPUT_REPLACED}, \
    {"json", 0, "FILE", "write a report as JSON (- for standard output)", .text = &(o).json, .output = OUTPUT_REPLACED}, \
    {"junit", 0, "FILE", "write a report as JUnit XML", .text = &(o).junit, .output = OUTPUT_REPLACED}, \
    {"html", 0, "FILE", "write a report as one HTML page", .text = &(o).html, .output = OUTPUT_REPLACED}, \
    {"quiet", 'q', NULL, "print only what went wrong, and the totals", .flag = &(o).quiet}
/* clang-format on */

typedef struct session {
    const char *program; /* "ghost-conform run" */
    const session_options *options;
    char **command;
    ghost_address listen;
    implementation *tested;
    FILE *out; /* for people: standard error if a report goes to standard output */
    report results;
    arena memory;
    int64_t last_added_at;
    bool muted; /* cases are not printed */
    bool failed_output;
} session;

/* For an input that the call does not name. False if one of the outputs would overwrite it. */
bool session_spares(const session_options *options, const char *path, error_line *error);
/* Checks the options, catches Ctrl-C and starts the implementation. Call session_close only after a success.
 */
bool session_open(session *run, const char *program, const session_options *options,
                  const command_arguments *arguments, error_line *error);

typedef struct session_case {
    const char *name;
    const test_case *test;
    const char *const *rerun; /* the words between "ghost-conform" and the session's options, then NULL */
    bool is_known_failure;
    const char *information; /* may be NULL */
    json_t *extra;           /* may be NULL; the session takes it */
} session_case;

/* Takes `result`, writes its capture if one is due, and prints it. */
void session_add(session *run, const session_case *played, play_result *result);
/* Stops the implementation, writes the reports, and returns the exit status. */
int session_close(session *run);

#endif
