/* The numbers behind a verdict or a decision, as a person reads them. */
#ifndef JUDGE_GHOST_WORDS_H
#define JUDGE_GHOST_WORDS_H

#include "ghost/sight.h"

typedef struct words {
    char text[200];
} words;

words words_of(const char *format, ...) PRINTF_LIKE(1, 2);
/* "25 ms", "25.001 ms" */
words words_for_time(ghost_time duration);
/* "mean 21.0 + sd 6.2 ms > threshold 25 ms" */
words words_for_profile(const trace_peer *peer, const standing *kind);
/* "sphere 1.5 l inside the boot radius at frame 212" */
words words_for_sphere(const ghost_game *game, const look *view, uint32_t frame);
/* "2.0 l away, with a sphere of 3 l around its move for frame 209" */
words words_for_distance(const ghost_game *game, const look *view);
/* "a step of 1.5 l" */
words words_for_step(const ghost_game *game, ghost_point from, ghost_point to);
/* "7", or "7 to 9" */
words words_for_span(span range);
/* "{2, 3}" */
words words_for_set(const wire_set *set);

#endif
