/* The captures that a report points to. */
#include "runner/report.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

/* A name has two parts, and two users' folders can give the same one. */
static bool failure_path(const report *results, const report_case *entry, const char *folder,
                         char path[PATH_MAX], error_line *error)
{
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return error_set_errno(error, "cannot make %s", folder);
    size_t namesakes = 0;
    for (const report_case *other = results->cases.items; other < entry; other++)
        namesakes += strcmp(other->name, entry->name) == 0;
    char number[24] = "";
    if (namesakes)
        snprintf(number, sizeof number, "-%zu", namesakes + 1);
    if (snprintf(path, PATH_MAX, "%s/%s%s.pcapng", folder, entry->name, number) >= PATH_MAX)
        return error_set(error, "the path of a capture in %s is too long", folder);
    for (char *slash = path + strlen(folder) + 1; (slash = strchr(slash, '/'));)
        *slash = '.';
    return true;
}

bool report_write_capture(report_case *entry, const char *path, error_line *error)
{
    if (!play_write_exchange(&entry->result, entry->title, path, error))
        return false;
    entry->capture = report_copy_text(&entry->result.memory, path, false);
    return true;
}

bool report_write_capture_in(const report *results, report_case *entry, const char *folder, error_line *error)
{
    char path[PATH_MAX];
    return failure_path(results, entry, folder, path, error) && report_write_capture(entry, path, error);
}
