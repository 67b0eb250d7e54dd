/* Reads a script, and unrolls its loops, values and included files into plain lines. */
#ifndef RUNNER_SCRIPT_EXPAND_H
#define RUNNER_SCRIPT_EXPAND_H

#include "case/values.h"

enum {
    SCRIPT_VERSION = 1,
    SCRIPT_MAX_LINES = 100000
};

typedef struct script_line {
    const char *path;
    unsigned long number;
    const char **items;
    size_t count;
} script_line;

typedef LIST(script_line) script_lines;

/* The words live in `memory`. Free lines->items whatever this returns. */
bool script_expand(const char *path, arena *memory, script_lines *lines, error_line *error);

#endif
