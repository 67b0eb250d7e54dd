/* The parts of the HTML report. */
#ifndef RUNNER_REPORT_HTML_H
#define RUNNER_REPORT_HTML_H

#include "runner/report.h"

/* A chart of the whole exchange, then its packets, commands and events around each failure. */
void html_write_timeline(FILE *out, const play_result *result);

#endif
