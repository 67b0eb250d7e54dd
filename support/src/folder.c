#include "support/folder.h"

#include "support/list.h"
#include "support/system.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef LIST(char *) path_names;

typedef struct level {
    const struct level *parent;
    struct stat status;
} level;

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool add_path(path_names *paths, const char *folder, const char *name)
{
    size_t size = strlen(folder) + strlen(name) + sizeof "/";
    char *path = malloc(size);
    char **added = path ? list_add(paths) : NULL;
    if (!added) {
        free(path);
        return false;
    }
    snprintf(path, size, "%s%s%s", folder, *path_file_name(folder) ? "/" : "", name);
    *added = path;
    return true;
}

static bool list_paths(const char *folder, path_names *paths, error_line *error)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return error_set_errno(error, "cannot read %s", folder);
    bool listed = true;
    for (const struct dirent *entry; listed && (entry = readdir(entries));)
        listed = entry->d_name[0] == '.' || add_path(paths, folder, entry->d_name);
    closedir(entries);
    if (paths->count)
        qsort(paths->items, paths->count, sizeof *paths->items, by_name);
    return listed || error_set(error, "out of memory");
}

static bool closes_circle(const level *folder)
{
    for (const level *above = folder->parent; above; above = above->parent)
        if (above->status.st_dev == folder->status.st_dev && above->status.st_ino == folder->status.st_ino)
            return true;
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): the longest path that the system takes bounds the depth */
static bool walk(const char *path, const level *parent, folder_visitor *visit, void *context,
                 error_line *error)
{
    level here = {.parent = parent};
    if (stat(path, &here.status) != 0) /* below the top, a link that leads nowhere */
        return parent || error_set_errno(error, "cannot read %s", path);
    if (S_ISREG(here.status.st_mode))
        return visit(context, path, error);
    if (!S_ISDIR(here.status.st_mode) || closes_circle(&here))
        return true;
    path_names paths = {0};
    bool walked = list_paths(path, &paths, error);
    for (size_t i = 0; i < paths.count; i++) {
        walked = walked && walk(paths.items[i], &here, visit, context, error);
        free(paths.items[i]);
    }
    free(paths.items);
    return walked;
}

bool folder_walk(const char *path, folder_visitor *visit, void *context, error_line *error)
{
    return walk(path, NULL, visit, context, error);
}
