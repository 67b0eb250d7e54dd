/* A progress line on standard error: only on a terminal, and only once a run has taken a while. */
#ifndef SUPPORT_PROGRESS_H
#define SUPPORT_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct progress {
    const char *label;
    int64_t next_draw_us;
    bool enabled;
    bool drawn;
} progress;

/* `label` must outlive the result. */
progress progress_start(const char *label);
/* Shows a percentage, or the count alone if `total` is 0. Costs at most one reading of the clock. */
void progress_update(progress *meter, uint64_t done, uint64_t total);
/* Erases the line: call it before printing anything else, and at the end. */
void progress_clear(progress *meter);

#endif
