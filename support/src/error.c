#include "support/error.h"

#include "support/safe_text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool error_set_list(error_line *error, const char *format, va_list arguments)
{
    if (!error)
        return false;
    /* Longer than the result, so that safe_text is what cuts it, between characters. */
    char raw[2 * ERROR_LINE_SIZE];
    if (vsnprintf(raw, sizeof raw, format, arguments) < 0)
        raw[0] = '\0';
    safe_text(error->text, sizeof error->text, raw, strlen(raw));
    return false;
}

bool error_set(error_line *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_errno(error_line *error, const char *format, ...)
{
    int cause = errno;
    error_line context;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&context, format, arguments);
    va_end(arguments);
    error_set(error, "%s: %s", context.text, strerror(cause));
    errno = cause;
    return false;
}

bool error_prefix(error_line *error, const char *format, ...)
{
    if (!error)
        return false;
    error_line context;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&context, format, arguments);
    va_end(arguments);
    return error_set(error, "%s: %s", context.text, error->text);
}

int error_report(const char *program, const error_line *error)
{
    (void)fprintf(stderr, "%s: %s\n", program, error->text);
    return EXIT_USAGE;
}

int error_reportf(const char *program, const char *format, ...)
{
    error_line error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&error, format, arguments);
    va_end(arguments);
    return error_report(program, &error);
}
