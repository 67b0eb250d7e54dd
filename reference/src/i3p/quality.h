/* What a peer learns of a link from its own traffic: round trip, loss, congestion, and when the next datagram
 * is overdue (LINK-7, LINK-8). */
#ifndef GHOST_I3P_QUALITY_H
#define GHOST_I3P_QUALITY_H

#include "i3p/link.h"

typedef struct i3p_quality {
    ghost_time round_trip, deviation; /* with `has_round_trip` */
    ghost_time usual_round_trip;      /* a longer mean, for comparing paths */
    ghost_time lead;                  /* of the peer's game time over the member's */
    ghost_time echoed_sent_at;        /* when the newest datagram that it has echoed was sent */
    ghost_time spacing,
        spacing_before; /* the longest pause between its datagrams, in this span and the last */
    ghost_time heard_until, patience;
    ghost_time shortest, shortest_before; /* round trips, in this span of rounds and the last */
    ghost_time last_sample, jitter;
    ghost_time congested_until;
    uint32_t slow_samples; /* in a row */
    double loss_in, recent_loss, reported_loss;
    uint32_t loss_samples, round_trip_samples, spacing_samples;
    uint32_t counted_number, missing_run; /* how far the loss has been counted */
    uint32_t reordering;                  /* how many datagrams the count stays behind */
    bool has_round_trip;
    uint64_t bytes_sent, bytes_received;
    uint64_t sent_before_round, received_before_round;
    uint32_t rate_out, rate_in;
} i3p_quality;

/* `patience` is the max_wait of a pipelined game, or else 0. */
void ghost_quality_init(i3p_quality *quality, const i3p_link *link, ghost_time patience);
/* For a datagram that `link` has just accepted; `before` is its window until then, and `timestamp` is the
 * game time now. True if the loss has risen enough to be reported without waiting for the round. */
bool ghost_quality_measure(i3p_quality *quality, const i3p_link *link, const i3p_replay_window *before,
                           const wire_header *header, ghost_time now, uint32_t timestamp);
/* `round` counts the rounds from 1. */
void ghost_quality_end_round(i3p_quality *quality, uint32_t round, ghost_time length);
/* 0 if none has been measured. */
ghost_time ghost_quality_shortest_round_trip(const i3p_quality *quality);
/* A guess if none has been measured. */
ghost_time ghost_quality_round_trip(const i3p_quality *quality);

static inline void i3p_quality_note_sent(i3p_quality *quality, size_t size)
{
    quality->bytes_sent += size;
}

static inline void i3p_quality_note_overdue(i3p_quality *quality, ghost_time now)
{
    quality->heard_until = now - 1;
}

#endif
