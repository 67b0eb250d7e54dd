/* A capture as one page of pictures that needs no network: docs/inspect/report.md. */
#ifndef REPORT_PAGE_H
#define REPORT_PAGE_H

#include "check/reading.h"

typedef struct page_request {
    reading_settings input;   /* it is read twice, so it must be of regular files; callbacks are ignored */
    const char *const *names; /* of those files, as the user gave them */
    size_t name_count;
    const char *path; /* of the page */
} page_request;

typedef struct page_outcome {
    bool has_traffic, has_violation;
    size_t incidents;
    /* Each may be empty. */
    error_line worst;     /* its headline */
    error_line undecided; /* why the capture shows too little */
    error_line damage;    /* that ended the reading */
    error_line clock;     /* the first file whose clock is off */
} page_outcome;

/* A capture with no traffic gets a page too, which says what it held instead. */
bool page_make(const page_request *request, page_outcome *outcome, error_line *error);

#endif
