/* Random games to try an implementation on (docs/validate/exploring.md). The reference plays each one in the
 * simulator, and the implementation is then put in one player's place. */
#ifndef EXPLORE_EXPLORE_H
#define EXPLORE_EXPLORE_H

#include "replay/recording.h"

enum {
    EXPLORED_TITLE_SIZE = 160
};

typedef struct explored_game {
    uint64_t seed;
    recorder gathered; /* it has one game */
    char title[EXPLORED_TITLE_SIZE];
} explored_game;

/* The same seed, preset and features, a set of case_feature, give the same game. Call recorder_free whatever
 * it returns. */
bool explore_draw_game(uint64_t seed, ghost_preset preset, unsigned features, explored_game *drawn,
                       error_line *error);

/* For replayer.alter_case, with an explored_game. With an odd seed it adds what no simulated peer would send:
 * late copies, datagrams that must be dropped, and unknown signals. */
bool explore_add_odd_datagrams(const void *drawn, test_case *test);

#endif
