/* The numbers behind a finding or a decision, as a person reads them. */
#ifndef TRACE_GHOST_WORDS_H
#define TRACE_GHOST_WORDS_H

#include "trace/ghost/knowledge.h"

typedef struct words {
    char text[200];
} words;

words words_of(const char *format, ...) PRINTF_LIKE(1, 2);
/* "25 ms", "25.001 ms" */
words words_for_time(ghost_time duration);
/* "mean 21.0 + sd 6.2 ms > threshold 25 ms" */
words words_for_profile(const trace_peer *peer, const profile_kind *kind);
/* "sphere 1.5 l inside the boot radius at frame 212" */
words words_for_sphere(const ghost_game *game, const peer_sphere *sphere, uint32_t frame);
/* "2.0 l away, with a sphere of 3 l around its move for frame 209" */
words words_for_distance(const ghost_game *game, const peer_sphere *sphere);
/* "a step of 1.5 l" */
words words_for_step(const ghost_game *game, ghost_point from, ghost_point to);
/* "7", or "7 to 9" */
words words_for_span(span range);
/* "{2, 3}" */
words words_for_set(const wire_set *set);

#endif
