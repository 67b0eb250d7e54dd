/* Keeps a command's outputs off key files, off its own inputs and off each other, whatever the spelling of a
 * path and through any link. options_parse asks before the command starts. output_open and pcapng_writer_open
 * ask again, for the files whose names the command makes up. */
#ifndef SUPPORT_OUTPUT_GUARD_H
#define SUPPORT_OUTPUT_GUARD_H

#include "support/error.h"

/* From now on no output of this process may be that file. "-" is standard input. */
void output_note_input(const char *path);
/* These take "-", and anything that is no regular file. */
bool output_may_replace(const char *path, error_line *error);
bool output_may_append_keys(const char *path, error_line *error);

/* Whether two paths name one regular file, or will once it is created. */
bool output_will_be_same_file(const char *path, const char *other);
/* Before a long run, and without touching the file. */
bool output_can_write(const char *path, error_line *error);

#endif
