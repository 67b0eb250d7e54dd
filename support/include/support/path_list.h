/* The files that a command was given. */
#ifndef SUPPORT_PATH_LIST_H
#define SUPPORT_PATH_LIST_H

#include "support/options.h"

typedef struct path_list {
    const char *const *paths;
    size_t count;
} path_list;

static inline path_list path_list_of(const command_arguments *arguments)
{
    return (path_list){(const char *const *)arguments->operands, (size_t)arguments->operand_count};
}

/* A command to paste, with the paths between two NULL-terminated lists of words. Free it. NULL: no memory. */
char *path_list_command(const char *const *before, path_list files, const char *const *after);

#endif
