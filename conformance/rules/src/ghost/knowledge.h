/* What one peer has gathered from another's messages besides its evidence: the delay profile, and a
 * grievance. A capture does not always show when a message was consumed, so a sample is a range. */
#ifndef JUDGE_GHOST_KNOWLEDGE_H
#define JUDGE_GHOST_KNOWLEDGE_H

#include "ghost/history.h"

typedef struct sample {
    uint32_t low, high;
} sample;

typedef struct knowledge {
    sample *samples; /* a ring of `window`; NULL if memory was tight */
    uint8_t window, count, next;
    bool whole;      /* no sample is older than those in the ring */
    span newest_at;  /* when the newest sample was taken, or the peer started to follow */
    uint32_t echoed; /* the highest own message that the other has echoed */
    bool echoed_known;
    span started_at;   /* when the peer started to follow */
    uint32_t extended; /* the newest message consumed that had an unknown field */
    fact aggrieved;
} knowledge;

typedef struct profile_bounds {
    bool is_known;
    span count, sum, squares, newest_at;
} profile_bounds;

void knowledge_init(knowledge *has, const trace_peer *peer);
void knowledge_release(knowledge *has, const trace_peer *peer);
/* The peer starts to follow the other at this time. */
void knowledge_start(knowledge *has, ghost_time time);
/* Anything may have happened. */
void knowledge_forget(knowledge *has);
/* The peer, whose own newest message is `own_newest`, consumes a readable message at some time in `when`. */
void knowledge_consume(knowledge *has, const trace_peer *peer, uint32_t own_newest, const history *past,
                       const record *message, span when);
/* The peer consumes a message that the capture lacks. */
void knowledge_miss(knowledge *has, span when);
profile_bounds knowledge_profile(const knowledge *has);

#endif
