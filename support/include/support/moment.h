/* A time in a capture, on the two clocks that a reader needs. */
#ifndef SUPPORT_MOMENT_H
#define SUPPORT_MOMENT_H

#include <stdint.h>

#define MOMENT_NO_GAME_TIME INT64_MIN

typedef struct moment {
    uint64_t packet;
    int64_t capture_us; /* since the capture's first packet, as in Wireshark's Time column */
    int64_t game_us;    /* or MOMENT_NO_GAME_TIME */
} moment;

typedef struct moment_text {
    char text[72];
} moment_text;

/* "3.141 s (game 63.150 s)", whatever the locale. */
moment_text format_moment(moment when);
/* From two times of the capture's own clock, which may be anything. */
int64_t moment_capture_us(int64_t time_ns, int64_t first_ns);

#endif
