/* What each system has its own way to tell. Failures set errno. */
#ifndef SUPPORT_SYSTEM_H
#define SUPPORT_SYSTEM_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

/* Absolute, with '/' between its names. */
bool system_program_path(char path[PATH_MAX]);
/* At least 1. */
size_t system_processor_count(void);
const char *system_temporary_folder(void);

/* A file that lasts until it is closed. Meanwhile each opening of `path` reads it from its start. */
typedef struct temporary_file {
    FILE *stream;
    char path[PATH_MAX];
} temporary_file;

bool temporary_file_open(temporary_file *file);
void temporary_file_close(temporary_file *file);

/* What follows the last of its folders. */
const char *path_file_name(const char *path);
bool path_is_absolute(const char *path);

#endif
