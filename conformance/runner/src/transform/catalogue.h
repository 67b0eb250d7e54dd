/* The transformations, and how the usual forms combine them. */
#ifndef RUNNER_TRANSFORM_CATALOGUE_H
#define RUNNER_TRANSFORM_CATALOGUE_H

#include "runner/transform.h"

enum {
    USUAL_FORMS = 8
};

/* When a value crosses its boundary: at the first, middle or last thing that the case expects. */
typedef enum moment {
    MOMENT_FIRST,
    MOMENT_MIDDLE,
    MOMENT_LAST,
    MOMENT_COUNT
} moment;

typedef enum id_layout {
    IDS_AROUND_2_15,
    IDS_AROUND_2_8,
    IDS_256_APART,
    IDS_64_APART,
    IDS_REVERSED,
    IDS_SPREAD
} id_layout;

typedef enum address_layout {
    ADDRESSES_BY_PREFIX,
    ADDRESSES_BY_LAST_BYTE,
    ADDRESSES_BY_PORT
} address_layout;

typedef struct transformation {
    const char *name;
    case_aspect aspect;
    unsigned turns; /* bit i: it is in the usual form i, before the rotation */
    int64_t value;  /* its aspect gives the meaning; see arrange.c */
    moment when;
} transformation;

/* Bit i of a form is transformations[i]. They are in the order of their aspects, and end with a NULL name. */
extern const transformation transformations[];

/* NULL if the form leaves that aspect alone. */
const transformation *form_part(case_form form, case_aspect aspect);
/* Each case has its own `rotation`, so that the suite as a whole tries many pairings. */
case_form form_usual(unsigned turn, uint64_t rotation);

#endif
