#include "support/progress.h"

#include "support/clock.h"
#include "support/safe_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_DRAW_US = 500000,
    REDRAW_US = 100000,
    LABEL_SIZE = 56
};

progress progress_start(const char *label)
{
    const char *terminal = getenv("TERM");
    return (progress){.label = label,
                      .next_draw_us = clock_monotonic_us() + FIRST_DRAW_US,
                      .enabled = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0)};
}

void progress_update(progress *meter, uint64_t done, uint64_t total)
{
    if (!meter->enabled)
        return;
    int64_t now = clock_monotonic_us();
    if (now < meter->next_draw_us)
        return;
    char label[LABEL_SIZE];
    safe_text(label, sizeof label, meter->label, strlen(meter->label));
    if (total)
        (void)fprintf(stderr, "\r%s: %.0f%%\033[K", label, 100.0 * (double)done / (double)total);
    else
        (void)fprintf(stderr, "\r%s: %" PRIu64 "\033[K", label, done);
    meter->next_draw_us = now + REDRAW_US;
    meter->drawn = true;
}

void progress_clear(progress *meter)
{
    if (meter->drawn)
        (void)fputs("\r\033[K", stderr);
    meter->drawn = false;
}
