/* What one direction of a link did to its datagrams, around a span of time. */
#ifndef EXPLAIN_LINK_H
#define EXPLAIN_LINK_H

#include "cause/inquiry.h"

typedef struct link_loss {
    bool is_known;
    bool is_outage, is_heavy; /* one unbroken run; or far more than a sound link loses */
    bool touches_span;        /* a datagram of the span itself was lost */
    size_t lost, counted;     /* in the stretch of loss, or else all around the span */
    ghost_time from, to;      /* of that stretch */
} link_loss;

/* Delays include the offset of the two clocks, which cancels in a difference and in a round trip. */
typedef struct link_delay {
    bool is_known;
    ghost_time least;             /* that it has had lately */
    ghost_time sustained;         /* the least of three in a row */
    ghost_time low, middle, high; /* while it was slowest: the 10th, 50th and 90th percentile */
    size_t samples;               /* that those are of */
    ghost_time since;
    bool is_uneven;         /* it jumps up again and again */
    bool is_queued;         /* it built up datagram by datagram */
    bool is_paced;          /* and its datagrams came out at a steady rate */
    double bits_per_second; /* that came out of the queue, or 0 */
} link_delay;

/* A stretch in which the few datagrams that were echoed came late. All zeros if there was none. */
typedef struct link_scatter {
    size_t late;
    bool is_uneven;          /* and by different times */
    ghost_time excess;       /* of the latest */
    ghost_time longest_lack; /* of anything new at the recipient */
    ghost_time since;
} link_scatter;

/* loss.c and delay.c: from the link's own datagrams and the echoes in their headers. `link` may be NULL. */
link_loss measure_loss(const recent_game *game, const recent_link *link, ghost_time from, ghost_time to);
link_delay measure_delay(const recent_link *link, ghost_time from, ghost_time to);
link_scatter measure_scatter(const recent_link *link, ghost_time from, ghost_time to);
/* delay.c: whether the delay, calm before, was so scattered in this span that datagrams overtook each other.
 */
bool began_to_scatter(const recent_link *link, ghost_time from, ghost_time to);
/* delay.c: the same as measure_delay from Ghost's echoes, which also count repeats and relays. */
link_delay measure_echoes(const recent_link *link, ghost_time from, ghost_time to);

static inline ghost_time receipt_delay(const recent_receipt *receipt)
{
    return receipt->time - receipt->held - receipt->sent;
}

static inline double loss_share(const link_loss *loss)
{
    return loss->counted ? (double)loss->lost / (double)loss->counted : 0;
}

typedef enum path_state {
    PATH_NOT_SHOWN,
    PATH_SOUND,
    PATH_POOR, /* it may have mattered */
    PATH_BAD
} path_state;

/* reports.c: for a path whose datagrams the capture lacks, from what its ends tell others. It sets the
 * finding unless the path was sound; that is CAUSE_UNKNOWN if the reports fit several causes. */
path_state judge_by_reports(inquiry *ask);
/* reports.c: by how much the round trip that the link's recipient reports rose in this span, or soon after.
 */
ghost_time reported_rise(const recent_link *link, ghost_time from, ghost_time to);
/* network.c. Words a finding of CAUSE_SLOW_LINK or CAUSE_JITTER. */
void conclude_slow(inquiry *ask, const link_delay *inward, const link_delay *outward, bool is_jitter);

#endif
