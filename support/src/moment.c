#include "support/moment.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SECONDS_SIZE = 28
};

static const char *seconds(int64_t us, char text[SECONDS_SIZE])
{
    uint64_t ms = ((us < 0 ? 0 - (uint64_t)us : (uint64_t)us) + 500) / 1000;
    snprintf(text, SECONDS_SIZE, "%s%" PRIu64 ".%03u s", us < 0 && ms ? "-" : "", ms / 1000,
             (unsigned)(ms % 1000));
    return text;
}

moment_text format_moment(moment when)
{
    char capture[SECONDS_SIZE];
    char game[SECONDS_SIZE];
    moment_text out;
    if (when.game_us == MOMENT_NO_GAME_TIME)
        snprintf(out.text, sizeof out.text, "%s", seconds(when.capture_us, capture));
    else
        snprintf(out.text, sizeof out.text, "%s (game %s)", seconds(when.capture_us, capture),
                 seconds(when.game_us, game));
    return out;
}

int64_t moment_capture_us(int64_t time_ns, int64_t first_ns)
{
    return time_ns / 1000 - first_ns / 1000;
}
