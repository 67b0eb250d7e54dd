/* Which case is cut from a recording, and where it is saved. */
#include "support/output.h"
#include "support/system.h"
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
    if (path + size <= path_file_name(path) || strcmp(path, "-") == 0)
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
    for (size_t size = 1; stem + size < path_file_name(stem); size++) {
        snprintf(folder, sizeof folder, "%.*s", (int)size + 1, stem);
        if (*path_file_name(folder))
            continue;
        folder[size] = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return error_set_errno(error, "cannot make %s", folder);
    }
    return true;
}

/* A chosen packet that names nothing of the recorded peer's may name a fault of the implementation. */
static bool shows_fault_near(const replayer *replay, const incident *wanted, ghost_time time, fault *shown,
                             trial *kept)
{
    const ghost_time lead = 1000000;
    ghost_time deadline = replay->game->parameters.forward_deadline;
    excerpt part = {.from = max_of(time - lead - deadline, 0),
                    .until = time + 2 * deadline,
                    .anonymous = !wanted->keeps_data};
    return trial_play(replay, &part, &(play_settings){0}, kept, NULL) && find_fault(kept, NULL, shown);
}

static bool cut(const replayer *replay, const replayer *trusted, const trial *whole, const incident *wanted,
                trial *kept, error_line *error)
{
    fault shown;
    bool has_failed = find_fault(whole, NULL, &shown);
    if (has_failed && !wanted->packet)
        return shrink_recording(replay, wanted, &shown, kept, error) &&
               keep_fault(replay, trusted, wanted, shown, kept, error);
    recorded_incident found;
    bool is_kept =
        find_incident(replay->game, whole->begin, wanted, &found) || error_set(error, "out of memory");
    if (is_kept && has_failed && !found.is_violation && !found.decisions.count &&
        shows_fault_near(replay, wanted, found.time, &shown, kept))
        is_kept = keep_fault(replay, trusted, wanted, shown, kept, error);
    else if (is_kept)
        is_kept = keep_incident(trusted, wanted, &found, kept, error);
    free(found.decisions.items);
    return is_kept;
}

static bool cut_and_play(const replayer *replay, const trial *whole, const incident *wanted, trial *kept,
                         error_line *error)
{
    replayer trusted = *replay;
    trusted.tested = implementation_start(&(implementation_settings){.command = wanted->reference}, error);
    if (!trusted.tested)
        return error_prefix(error, "the reference");
    bool is_cut = cut(replay, &trusted, whole, wanted, kept, error) &&
                  (case_seal(&kept->test) || error_set(error, "out of memory"));
    implementation_stop(trusted.tested);
    if (is_cut)
        trial_play_again(replay, kept);
    return is_cut;
}

bool trial_save_incident(const replayer *replay, const trial *whole, const incident *wanted, const char *stem,
                         trial *kept, error_line *error)
{
    *kept = (trial){0};
    return (make_folders(stem, error) && cut_and_play(replay, whole, wanted, kept, error) &&
            case_save(&kept->test, stem, error)) ||
           error_prefix(error, "no case is saved");
}
