/* The last round trips to another peer (spec/ghost.md, "Delay profiles"). */
#ifndef GHOST_GHOST_DELAY_PROFILE_H
#define GHOST_GHOST_DELAY_PROFILE_H

#include <ghost/common.h>

typedef struct delay_profile {
    uint8_t window, count, next;
    uint32_t echoed; /* the highest of our messages that it has echoed */
    uint64_t sum, squares;
    ghost_time sampled_at; /* with no sample, when we started to follow it */
    uint32_t *samples;     /* a ring as long as the window, which the profile's holder owns */
} delay_profile;

void ghost_delay_profile_empty(delay_profile *profile, ghost_time now);
/* Keeps the sample between 0 and WIRE_MAX_DELAY. */
void ghost_delay_profile_add(delay_profile *profile, int64_t sample, ghost_time now);
/* Writes `count` samples, oldest first. */
void ghost_delay_profile_list(const delay_profile *profile, uint32_t samples[UINT8_MAX]);
uint32_t ghost_delay_profile_age(const delay_profile *profile, ghost_time now);
bool ghost_delay_profile_is_slow(const delay_profile *profile, uint32_t threshold);
/* Both are rounded down, and 0 with no sample. */
ghost_time ghost_delay_profile_mean(const delay_profile *profile);
ghost_time ghost_delay_profile_deviation(const delay_profile *profile);

#endif
