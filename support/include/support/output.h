/* Reports written to a file, or to standard output for "-", with every write checked. */
#ifndef SUPPORT_OUTPUT_H
#define SUPPORT_OUTPUT_H

#include "support/error.h"

#include <jansson.h>
#include <stdio.h>

FILE *output_open(const char *path, error_line *error);
/* Fails if any write since output_open did. Standard output is flushed and stays open. */
bool output_close(FILE *stream, const char *path, error_line *error);
/* Indented, in insertion order, with a final newline. A NULL `value` is reported as lack of memory. */
bool output_json(const char *path, const json_t *value, error_line *error);
/* A JSON string from untrusted bytes; json_string refuses invalid UTF-8. */
json_t *output_json_text(const char *text);
/* Whether two paths name one existing regular file: check before an output overwrites an input. */
bool output_is_same_file(const char *path, const char *other);

#endif
