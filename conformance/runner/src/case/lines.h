/* The lines that a case file and a script have in common, and the packet comments. */
#ifndef RUNNER_CASE_LINES_H
#define RUNNER_CASE_LINES_H

#include "case/values.h"

#include <stdio.h>

enum {
    BINDING_TEXT_SIZE = 1200
};

/* These end with NULL, and are in the order of their enums. */
extern const char *const case_command_names[];
extern const char *const case_ack_names[];
extern const char *const case_mac_names[];

/* False if `keyword` starts no header line. */
bool case_read_header(test_case *test, const char *keyword, words *line);
void case_read_game_fields(words *line, ghost_game *game);
/* A time that starts with + counts from `previous`. */
ghost_time case_read_time(words *line, const char *text, ghost_time previous);
/* Both take the line from after its time. `window` is as written. */
void case_read_command(test_case *test, ghost_time time, words *line);
void case_read_expectation(test_case *test, const char *window, ghost_time previous, words *line);
/* Checks that nothing essential is missing. */
bool case_is_complete(const test_case *test, error_line *error);

bool case_read_text(test_case *test, const char *path, error_line *error);
void case_write_text(const test_case *test, FILE *out);
/* As on a case's line, such as "move 1000,0,0". Free the result. NULL: no memory. */
char *case_format_command(const judge_command *command);

/* From after the word "bind". */
void case_read_binding(words *line, case_binding *binding);
/* Takes the option NAME=OFFSET[:BITS], if the line has it. */
void case_read_flip(words *line, const char *name, case_flip *flip);
/* Takes `alter_key`, `alter` and `corrupt` from the line. */
void case_read_flips(words *line, case_binding *binding);
/* NULL if there is nothing to say. */
char *case_format_binding(const case_binding *binding, char out[BINDING_TEXT_SIZE]);

#endif
