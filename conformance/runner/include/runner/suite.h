/* Finds cases: the suite that comes with the program, and users' own folders. */
#ifndef RUNNER_SUITE_H
#define RUNNER_SUITE_H

#include "runner/transform.h"

typedef struct suite_entry {
    const char *name; /* "SECTION/NAME": its folder and its file, without the suffix */
    const char *stem; /* its path, without the suffix */
    bool is_built_in;
    case_form form; /* the one that was asked for after '@', or 0 */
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
 * no words it takes all the built-in cases. A word that selects nothing is an error. A word may end in
 * "@FORM", and then selects that form of each of its cases that it fits. */
bool suite_select(suite *cases, char *const *selectors, size_t count, error_line *error);
/* Appends "@FORM" unless the form is 0. Returns `out`. */
char *suite_form_name(const char *name, case_form form, char *out, size_t capacity);
/* Sets marks[i] for each case that the file lists. A name that fits no case is an error only when every case
 * is being run. */
bool suite_read_known_failures(const char *path, const suite *cases, bool is_whole_suite, bool *marks,
                               error_line *error);

#endif
