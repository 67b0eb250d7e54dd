#include "support/path_list.h"

#include "support/safe_text.h"

#include <stdlib.h>
#include <string.h>

static size_t count_words(const char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

char *path_list_command(const char *const *before, path_list files, const char *const *after)
{
    size_t head = count_words(before);
    size_t tail = count_words(after);
    const char **all = calloc(head + files.count + tail + 1, sizeof *all);
    if (!all)
        return NULL;
    memcpy(all, before, head * sizeof *all);
    memcpy(all + head, files.paths, files.count * sizeof *all);
    memcpy(all + head + files.count, after, tail * sizeof *all);
    char *command = safe_text_shell_command(all);
    free(all);
    return command;
}
