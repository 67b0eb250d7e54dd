/* Where a case that is cut from a recording is saved. */
#include "support/output.h"
#include "trial/incident.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const suffixes[] = {".case", ".pcapng"};

bool trial_find_stem(const char *path, const char *input, char stem[PATH_MAX], error_line *error)
{
    const char *dot = strrchr(path, '.');
    bool has_suffix = dot && (strcmp(dot, suffixes[0]) == 0 || strcmp(dot, suffixes[1]) == 0);
    size_t size = has_suffix ? (size_t)(dot - path) : strlen(path);
    if (size + sizeof ".pcapng" > PATH_MAX)
        return error_set(error, "the path is too long: %s", path);
    if (!size || path[size - 1] == '/' || strcmp(path, "-") == 0)
        return error_set(error, "--save needs the name of a case, such as cases/lost-boot, and not '%s'",
                         path);
    for (size_t i = 0; input && i < sizeof suffixes / sizeof *suffixes; i++) {
        snprintf(stem, PATH_MAX, "%.*s%s", (int)size, path, suffixes[i]);
        if (output_is_same_file(stem, input))
            return error_set(error, "the case would overwrite %s", stem);
    }
    snprintf(stem, PATH_MAX, "%.*s", (int)size, path);
    return true;
}

bool trial_stem_is_free(const char *stem, error_line *error)
{
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char path[PATH_MAX + 8];
        snprintf(path, sizeof path, "%s%s", stem, suffixes[i]);
        if (access(path, F_OK) == 0)
            return error_set(error, "%s exists; --force replaces it", path);
    }
    return true;
}

static bool make_folders(const char *stem, error_line *error)
{
    char folder[PATH_MAX];
    for (const char *slash = stem; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - stem), stem);
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return error_set_errno(error, "cannot make %s", folder);
    }
    return true;
}

bool trial_save_incident(const replayer *replay, const trial *whole, const incident *wanted, const char *stem,
                         trial *kept, error_line *error)
{
    *kept = (trial){0};
    return (make_folders(stem, error) && cut_to_incident(replay, whole, wanted, kept, error) &&
            case_save(&kept->test, stem, error)) ||
           error_prefix(error, "no case is saved");
}
