/* The peer's timers. All times in I3P are on the caller's clock. */
#ifndef GHOST_I3P_TIMERS_H
#define GHOST_I3P_TIMERS_H

#include "common/minmax.h"

#include <ghost/common.h>

#define I3P_LONG_AGO (INT64_MIN / 2)

enum {
    I3P_MILLISECOND = 1000,
    I3P_SECOND = 1000000
};

/* Each may be early, and never late. */
typedef enum i3p_timer {
    I3P_TIMER_MEMBERSHIP,
    I3P_TIMER_LEAVE,
    I3P_TIMER_ROUND,
    I3P_TIMER_FORWARDING,
    I3P_TIMER_RELAY,
    I3P_TIMER_PACING,
    I3P_TIMERS
} i3p_timer;

typedef struct i3p_timers {
    ghost_time at[I3P_TIMERS];
    ghost_time earliest; /* none is due before it */
} i3p_timers;

static inline void i3p_timers_init(i3p_timers *timers)
{
    timers->earliest = GHOST_NEVER;
    for (size_t timer = 0; timer < I3P_TIMERS; timer++)
        timers->at[timer] = GHOST_NEVER;
}

/* A timer that is armed already keeps the earlier time. */
static inline void i3p_arm(i3p_timers *timers, i3p_timer timer, ghost_time at)
{
    timers->at[timer] = min_of(timers->at[timer], at);
    timers->earliest = min_of(timers->earliest, at);
}

/* Disarms a timer that is due, and says so. Call i3p_timers_find_earliest after the last. */
static inline bool i3p_timers_take_due(i3p_timers *timers, i3p_timer timer, ghost_time now)
{
    if (timers->at[timer] > now)
        return false;
    timers->at[timer] = GHOST_NEVER;
    return true;
}

static inline void i3p_timers_find_earliest(i3p_timers *timers)
{
    timers->earliest = GHOST_NEVER;
    for (size_t timer = 0; timer < I3P_TIMERS; timer++)
        timers->earliest = min_of(timers->earliest, timers->at[timer]);
}

#endif
