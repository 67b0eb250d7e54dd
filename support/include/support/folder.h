/* The files under a folder. */
#ifndef SUPPORT_FOLDER_H
#define SUPPORT_FOLDER_H

#include "support/error.h"

typedef bool folder_visitor(void *context, const char *path, error_line *error);

/* Visits each regular file in the order of the names, until a visit fails. It follows links, but not round a
 * circle, and leaves out names that start with a dot. */
bool folder_walk(const char *path, folder_visitor *visit, void *context, error_line *error);

#endif
