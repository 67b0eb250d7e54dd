/* One line that tells the user what went wrong. */
#ifndef SUPPORT_ERROR_H
#define SUPPORT_ERROR_H

#include <stdarg.h>
#include <stdbool.h>

/* To MinGW, printf means Microsoft's old formats. */
#ifdef __MINGW32__
#define PRINTF_LIKE(format_index, first_index) __attribute__((format(gnu_printf, format_index, first_index)))
#else
#define PRINTF_LIKE(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#endif

enum {
    ERROR_LINE_SIZE = 1024,
    EXIT_USAGE = 2
};

/* Always terminal-safe UTF-8 on one line, whatever was formatted into it. */
typedef struct error_line {
    char text[ERROR_LINE_SIZE];
} error_line;

/* These return false, for `return error_set(...)`. `error` may be NULL, and may be among the arguments. */
bool error_set(error_line *error, const char *format, ...) PRINTF_LIKE(2, 3);
bool error_set_list(error_line *error, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
/* Appends ": " and the description of errno. */
bool error_set_errno(error_line *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts "CONTEXT: " before the message already held. */
bool error_prefix(error_line *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Print "PROGRAM: message" on standard error and return EXIT_USAGE. */
int error_report(const char *program, const error_line *error);
int error_reportf(const char *program, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
