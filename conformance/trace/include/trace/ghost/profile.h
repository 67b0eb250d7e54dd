/* A delay profile (spec/ghost.md, "Delay profiles"). A capture does not always show when a message was
 * consumed, so a sample is a range. */
#ifndef TRACE_GHOST_PROFILE_H
#define TRACE_GHOST_PROFILE_H

#include "trace/ghost/history.h"

typedef struct sample {
    uint32_t low, high;
} sample;

typedef struct delay_profile {
    sample *samples; /* a ring of `window`; NULL if memory was tight */
    uint8_t window, count, next;
    bool whole;      /* no sample is older than those in the ring */
    span newest_at;  /* when the newest sample was taken, or the peer started to follow */
    uint32_t echoed; /* the highest own message that the other has echoed */
    bool echoed_known;
    span started_at; /* when the peer started to follow */
} delay_profile;

typedef struct profile_bounds {
    bool is_known;
    span count, sum, squares, newest_at;
} profile_bounds;

/* The kind of a delay profile. Exactly one of these is true. */
typedef struct profile_kind {
    fact stale, young, slow, fast;
    bool has_numbers;
    uint32_t count, age;
    uint64_t sum, squares;
} profile_kind;

void profile_init(delay_profile *profile, const trace_peer *peer);
/* The peer starts to follow the other at this time. */
void profile_start(delay_profile *profile, ghost_time time);
/* Anything may have happened. */
void profile_forget(delay_profile *profile);
/* The peer, whose newest message is `own_newest`, consumes a message at some time in `when`. `echo` is that
 * message's echo of the peer, or NULL. */
void profile_consume(delay_profile *profile, const past_echo *echo, uint32_t own_newest, span when);
/* The peer consumes a message whose echoes are not known. */
void profile_miss(delay_profile *profile, span when);
profile_bounds profile_bounds_of(const delay_profile *profile);
/* Whether its mean and standard deviation together pass the threshold. */
bool profile_is_slow(const profile_kind *kind, uint64_t threshold);
/* From the true profile where that is known exactly, and otherwise from `stated`, which may be NULL. */
profile_kind profile_kind_of(const trace_peer *peer, const profile_bounds *truth, const wire_grounds *stated,
                             ghost_time time);

#endif
