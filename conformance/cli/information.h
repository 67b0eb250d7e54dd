/* The lines that `replay` and `explore` print below a case's verdict. */
#ifndef CONFORM_INFORMATION_H
#define CONFORM_INFORMATION_H

#include "replay/trial.h"

#include <jansson.h>

enum {
    INFORMATION_SIZE = 32768
};

typedef struct information {
    char text[INFORMATION_SIZE];
} information;

/* Adds one line. */
void inform(information *lines, const char *format, ...) PRINTF_LIKE(2, 3);
/* Also adds `tested` and `incident` to `extra`. False if there is an incident, and none of it was tested. */
bool inform_of_assessment(const assessment *found, const char *when, information *lines, json_t *extra);
/* Also adds the path to `extra`. */
void inform_of_saved_case(const trial *kept, const char *stem, information *lines, json_t *extra);

#endif
