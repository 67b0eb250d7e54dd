/* The parts of the HTML report. */
#ifndef RUNNER_REPORT_HTML_H
#define RUNNER_REPORT_HTML_H

#include "runner/report.h"

enum {
    HTML_TIME_SIZE = 32
};

/* page.c */
void html_begin_page(FILE *out, const char *subject);
/* `text` stays text; the other two are markup. */
void html_write_element(FILE *out, const char *before, const char *text, const char *after);
void html_write_standard_text(FILE *out, const char *text);
/* A page has one unit of time, the millisecond. The second puts the durations of a sentence into it. */
char *html_format_time(ghost_time time, char out[HTML_TIME_SIZE]);
void html_write_finding(FILE *out, const char *text);

/* timeline.c. A chart of the whole exchange, then its packets, commands and events around each failure. */
void html_write_timeline(FILE *out, const play_result *result);

#endif
