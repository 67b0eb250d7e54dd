/* Reads files that people type, whichever editor or system saved them. */
#ifndef SUPPORT_TEXT_FILE_H
#define SUPPORT_TEXT_FILE_H

#include "support/error.h"

#include <stddef.h>

enum {
    TEXT_FILE_MAX_LINE = 65536,
    TEXT_FILE_MAX_WORDS = 1024
};

typedef struct text_file text_file;

/* A line that holds at least one word; valid until the next is read. Any kind of space parts words, and a
 * word that starts with # starts a comment. Double quotes keep spaces and # in a word (name="a b" too);
 * inside them \" and \\ stand for " and \. */
typedef struct text_line {
    unsigned long number;
    const char *text; /* the whole line, without its comment and outer spaces */
    size_t count;
    char **words; /* NULL-terminated; the caller may cut them up in place */
} text_line;

/* "-" is standard input. Every later failure is written to `error`, which must outlive the file. */
text_file *text_file_open(const char *path, error_line *error);
/* `bytes` must outlive the file; `name` stands for the path in errors. */
text_file *text_file_open_memory(const char *name, const void *bytes, size_t size, error_line *error);
/* Returns false if anything failed, so that a loop over text_file_next needs no other check. */
bool text_file_close(text_file *file);

/* False at the end of the file, and after any failure. */
bool text_file_next(text_file *file, text_line *line);
/* Fails the file with "FILE:LINE: cause" and returns false. The first failure stands. To pass on a
 * parser's error: text_file_fail(file, "%s", error->text). */
bool text_file_fail(text_file *file, const char *format, ...) PRINTF_LIKE(2, 3);
/* Reads the first line, which must be "FORMAT N" with N from 1 to `newest`. `version` may be NULL. */
bool text_file_read_version(text_file *file, const char *format, unsigned newest, unsigned *version);

#endif
