/* Strict parsers of typed values. The whole text must be the value; the locale plays no part. */
#ifndef SUPPORT_PARSE_H
#define SUPPORT_PARSE_H

#include "support/error.h"

#include <stddef.h>
#include <stdint.h>

/* Ranges include both ends. On failure the result is untouched and the error quotes the text. */

/* Decimal, or hexadecimal after "0x". */
bool parse_integer(const char *text, int64_t min, int64_t max, int64_t *value, error_line *error);
bool parse_unsigned(const char *text, uint64_t min, uint64_t max, uint64_t *value, error_line *error);
/* "2", "-0.25", ".5"; no exponent, infinity or NaN. */
bool parse_decimal(const char *text, double min, double max, double *value, error_line *error);
/* "250us", "16ms", "1.5s", "2min", "1h" or "0", exactly, in microseconds. */
bool parse_duration(const char *text, int64_t min_us, int64_t max_us, int64_t *us, error_line *error);
/* "0%" to "100%", as a share from 0 to 1. */
bool parse_percentage(const char *text, double *share, error_line *error);
/* Pairs of hex digits. With `size` NULL there must be exactly `capacity` bytes. */
bool parse_hex(const char *text, uint8_t *bytes, size_t capacity, size_t *size, error_line *error);
/* The index of `text` in a NULL-terminated list. */
bool parse_choice(const char *text, const char *const *choices, int *index, error_line *error);

enum {
    DURATION_TEXT_SIZE = 32
};

/* The inverses. Both return `out`, which for hex holds 2 * size + 1 characters. */
char *format_duration(int64_t us, char out[DURATION_TEXT_SIZE]);
char *format_hex(const uint8_t *bytes, size_t size, char *out);

#endif
