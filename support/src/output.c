#include "support/output.h"

#include "support/output_guard.h"
#include "support/safe_text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

FILE *output_open(const char *path, error_line *error)
{
    if (!output_may_replace(path, error))
        return NULL;
    FILE *stream = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    if (!stream)
        error_set_errno(error, "cannot write %s", path);
    return stream;
}

bool output_close(FILE *stream, const char *path, error_line *error)
{
    bool standard = stream == stdout;
    bool failed = ferror(stream) != 0;
    if ((standard ? fflush(stream) : fclose(stream)) == 0 && !failed)
        return true;
    errno = errno ? errno : EIO;
    return error_set_errno(error, "cannot write %s", standard ? "standard output" : path);
}

bool output_json(const char *path, const json_t *value, error_line *error)
{
    if (!value)
        return error_set(error, "cannot write %s: out of memory", path);
    FILE *stream = output_open(path, error);
    if (!stream)
        return false;
    bool written =
        json_dumpf(value, stream, JSON_INDENT(2) | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)) == 0 &&
        fputc('\n', stream) != EOF;
    return output_close(stream, path, error) &&
           (written || error_set(error, "cannot write %s: out of memory", path));
}

json_t *output_json_text(const char *text)
{
    char *safe = safe_text_copy(text, strlen(text), true);
    json_t *value = json_string(safe);
    free(safe);
    return value;
}

bool output_is_same_file(const char *path, const char *other)
{
    struct stat first;
    struct stat second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}
