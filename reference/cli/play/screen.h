/* The arena in a terminal. */
#ifndef CLI_PLAY_SCREEN_H
#define CLI_PLAY_SCREEN_H

#include "play/arena.h"

/* What the keys, or the options, do to this player's own traffic. */
typedef struct handicap {
    int64_t lag; /* added to each round trip */
    double loss; /* in each direction */
} handicap;

enum {
    HANDICAP_MAX_LAG = 2000000
};

/* Whether standard input and output are a terminal that the arena can be drawn on. */
bool screen_check(error_line *error);
/* After screen_check. */
void screen_open(void);
void screen_close(void);
void screen_draw(arena *game, const handicap *added, ghost_time now);
void screen_read_keys(arena *game, handicap *added, ghost_time now);

#endif
