/* Keeps untrusted bytes as plain text in a terminal, a page, a report or a command. */
#ifndef SUPPORT_SAFE_TEXT_H
#define SUPPORT_SAFE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* The size of the valid UTF-8 character at `bytes`, or 0 if there is none. */
size_t utf8_decode(const void *bytes, size_t size, uint32_t *code_point);
/* Writes 1 to 4 bytes and returns how many. */
size_t utf8_encode(uint32_t code_point, char out[4]);

/* Copies `bytes` as one line of valid UTF-8. Controls, invalid bytes and characters that reorder text
 * become visible escapes (\n, \x1b, \u202e). What does not fit ends in "...". Returns `out`. */
char *safe_text(char *out, size_t capacity, const void *bytes, size_t size);
/* The same without a limit; `keep_lines` lets newlines and tabs through. Free the result. NULL: no memory. */
char *safe_text_copy(const void *bytes, size_t size, bool keep_lines);

/* The writers return false if the stream has failed. */
bool safe_text_write(FILE *out, const void *bytes, size_t size, bool keep_lines);
/* For XML and HTML, in element content or a quoted attribute. */
bool safe_text_write_markup(FILE *out, const char *text);
/* A NULL-terminated argument list as a command to paste. Free the result. NULL: no memory. */
char *safe_text_shell_command(const char *const *words);

#endif
