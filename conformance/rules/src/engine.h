/* What the rules of I3P keep beside the trace. */
#ifndef RULES_ENGINE_H
#define RULES_ENGINE_H

#include "verdict.h"

enum {
    HEARD_SPAN = 10000, /* LINK-7 */
    RATE_BURST = 16384  /* LINK-6 */
};

/* For "%.3f ms" and "%.6f s". */
static inline double in_ms(ghost_time time)
{
    return (double)time / 1e3;
}

static inline double in_s(ghost_time time)
{
    return (double)time / 1e6;
}

struct rules {
    trace *trace;
    rules_output output;
    uint64_t citations[JUDGE_MAX_EVIDENCE];
    size_t citation_count;
};

typedef struct peer_notes {
    bool judged; /* it has a tally */
    struct deferred_violation *deferred;
    judge_tally tallies[REQUIREMENT_COUNT];
} peer_notes;

static inline peer_notes *notes_of(const trace_peer *peer)
{
    return peer->notes;
}

void report_if_staying(trace_peer *staying, ghost_time time, trace_peer *blamed, requirement_id rule,
                       uint64_t evidence, const char *format, ...) PRINTF_LIKE(6, 7);
void peer_stayed_until(trace_peer *peer, ghost_time time);
void peer_drop_deferred(trace_peer *peer);
void witness_release(trace *traffic);

#endif
