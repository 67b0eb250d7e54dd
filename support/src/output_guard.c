#include "support/output_guard.h"

#include "support/output.h"
#include "support/system.h"
#include "support/text_file.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40
};

typedef struct noted_input {
    struct noted_input *next;
    dev_t device;
    ino_t inode;
} noted_input;

typedef enum key_content {
    NO_KEYS,
    KEY_LOG, /* the keys of games that have been played */
    KEY_FILE /* a key to play with, which cannot be read once another stands beside it */
} key_content;

static noted_input *inputs;

static bool is_regular(const char *path, struct stat *status)
{
    return strcmp(path, "-") != 0 && stat(path, status) == 0 && S_ISREG(status->st_mode);
}

static bool is_input(const struct stat *status)
{
    const noted_input *input = inputs;
    while (input && (input->device != status->st_dev || input->inode != status->st_ino))
        input = input->next;
    return input;
}

void output_note_input(const char *path)
{
    struct stat status;
    bool found = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) == 0 : is_regular(path, &status);
    noted_input *input = found && !is_input(&status) ? malloc(sizeof *input) : NULL;
    if (!input)
        return;
    *input = (noted_input){inputs, status.st_dev, status.st_ino};
    inputs = input;
}

static bool is_key_to_play_with(const text_line *line)
{
    return strcmp(line->words[0], "server-key") == 0 || strcmp(line->words[0], "server-seed") == 0 ||
           (line->count > 1 && strcmp(line->words[0], "game") == 0 && strcmp(line->words[1], "*") == 0);
}

/* By the same reader as for --key, so in every encoding that it takes. */
static key_content find_keys(const char *path)
{
    error_line ignored;
    text_line line;
    text_file *file = text_file_open(path, &ignored);
    key_content content =
        file && text_file_next(file, &line) && strcmp(line.words[0], "ghost-keys") == 0 ? KEY_LOG : NO_KEYS;
    while (content == KEY_LOG && text_file_next(file, &line))
        content = is_key_to_play_with(&line) ? KEY_FILE : KEY_LOG;
    text_file_close(file);
    return content;
}

bool output_may_replace(const char *path, error_line *error)
{
    struct stat status;
    if (!is_regular(path, &status))
        return true;
    if (find_keys(path) != NO_KEYS)
        return error_set(error, "%s holds the keys of a game, and the output would overwrite them", path);
    return !is_input(&status) || error_set(error, "%s is an input, and the output would overwrite it", path);
}

bool output_may_append_keys(const char *path, error_line *error)
{
    struct stat status;
    if (!is_regular(path, &status))
        return true;
    if (find_keys(path) == KEY_FILE)
        return error_set(error, "%s is a key file; the log needs a file of its own", path);
    return !is_input(&status) || error_set(error, "%s is an input; the log needs a file of its own", path);
}

/* Where a file that does not exist would be created: a link may lead there already. */
static bool find_place(const char *path, struct stat *folder, char name[PATH_MAX])
{
    char whole[2 * PATH_MAX];
    snprintf(whole, sizeof whole, "%s", path);
    for (int links = 0; links < MOST_LINKS; links++) {
        char *last = whole + (path_file_name(whole) - whole);
        ssize_t size = readlink(whole, name, PATH_MAX - 1);
        if (size < 0) {
            snprintf(name, PATH_MAX, "%.*s", PATH_MAX - 1, last);
            *last = '\0';
            return stat(*whole ? whole : ".", folder) == 0;
        }
        name[size] = '\0';
        last = path_is_absolute(name) ? whole : last;
        snprintf(last, sizeof whole - (size_t)(last - whole), "%s", name);
    }
    return false;
}

bool output_will_be_same_file(const char *path, const char *other)
{
    struct stat folders[2];
    char names[2][PATH_MAX];
    if (strcmp(path, "-") == 0 || strcmp(other, "-") == 0)
        return false;
    if (access(path, F_OK) == 0)
        return output_is_same_file(path, other);
    return find_place(path, &folders[0], names[0]) && find_place(other, &folders[1], names[1]) &&
           folders[0].st_dev == folders[1].st_dev && folders[0].st_ino == folders[1].st_ino &&
           strcmp(names[0], names[1]) == 0;
}

bool output_can_write(const char *path, error_line *error)
{
    char folder[PATH_MAX];
    struct stat status;
    snprintf(folder, sizeof folder, "%s", path);
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return error_set(error, "cannot write %s: it is a folder", path);
    return access(exists ? path : dirname(folder), W_OK) == 0 ||
           error_set_errno(error, "cannot write %s", path);
}
