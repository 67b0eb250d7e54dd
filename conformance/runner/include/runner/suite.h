/* Finds cases: the suite that comes with the program, and users' own folders. */
#ifndef RUNNER_SUITE_H
#define RUNNER_SUITE_H

#include "runner/case.h"

typedef struct suite_entry {
    const char *name; /* "SECTION/NAME": its folder and its file, without the suffix */
    const char *stem; /* its path, without the suffix */
    bool is_built_in;
} suite_entry;

/* All zeros is an empty one. */
typedef struct suite {
    LIST(suite_entry) entries;
    arena memory;
} suite;

void suite_free(suite *cases);

/* Adds each file with this suffix under `path`, in the order of their names; or the one file that it names.
 */
bool suite_add_path(suite *cases, const char *path, const char *suffix, error_line *error);
/* Each word is a name, a section, a glob or a requirement's id among the built-in cases, or else a path. With
 * no words it takes all the built-in cases. A word that selects nothing is an error. */
bool suite_select(suite *cases, char *const *selectors, size_t count, error_line *error);
/* Whether a name, a section or a glob covers this case. */
bool suite_name_matches(const char *selector, const char *name);

#endif
