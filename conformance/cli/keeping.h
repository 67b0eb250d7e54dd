/* What `replay` and `explore` share: keeping an incident as a case, and lines of information. */
#ifndef CONFORM_KEEPING_H
#define CONFORM_KEEPING_H

#include "replay/trial.h"
#include "session.h"

#include <limits.h>

enum {
    INFORMATION_SIZE = 32768
};

typedef struct information {
    char text[INFORMATION_SIZE];
} information;

/* Adds one line. */
void inform(information *lines, const char *format, ...) PRINTF_LIKE(2, 3);

/* `path` may end in ".case" or ".pcapng". False if a file of that case is `input`, which may be NULL. */
bool keeping_find_stem(const char *path, const char *input, char stem[PATH_MAX], error_line *error);
/* Cuts `whole` down to the incident, and saves that. Call trial_free on `kept` whatever it returns. */
bool keep_incident(const replayer *stage, const trial *whole, incident wanted, const char *stem, trial *kept,
                   error_line *error);
void keeping_describe(const trial *kept, const char *stem, information *lines, json_t *extra);

/* With no case to say what is under test, that is whatever the game exercised. */
void list_exercised(trial *whole);

#endif
