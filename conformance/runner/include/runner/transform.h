/* Lawful transformations: the same case with other ids, numbers, times, places, addresses and company
 * (docs/validate/transformations.md). */
#ifndef RUNNER_TRANSFORM_H
#define RUNNER_TRANSFORM_H

#include "runner/case.h"

enum {
    FORM_TEXT_SIZE = 256
};

/* A set of transformations, with at most one for each case_aspect. 0 is the plain case. */
typedef uint64_t case_form;

/* The text is as after the '@' of a name: "large-ids+wrap". */
bool form_parse(const char *text, case_form *form, error_line *error);
char *form_format(case_form form, char out[FORM_TEXT_SIZE]);

/* Which of a case's usual forms are wanted. */
typedef struct form_choice {
    unsigned features; /* that the implementation has */
    bool thorough;     /* all of them, even for a long case */
    unsigned percent;  /* a sample of this size, drawn with `seed` */
    uint64_t seed;
} form_choice;

typedef struct transformer transformer;

/* `plain` must outlive it and all that it makes. NULL if memory ran out. */
transformer *transformer_create(const test_case *plain);
void transformer_destroy(transformer *forms);
/* False, with the reason, if the form does not fit the case. Free `made` only after true. */
bool transformer_apply(const transformer *forms, case_form form, test_case *made, error_line *why);
/* Makes the next of the usual forms; all of them together hold each transformation that fits. 0 after the
 * last. */
case_form transformer_next(transformer *forms, const form_choice *choice, test_case *made);

#endif
