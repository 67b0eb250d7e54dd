/* What the questions about a late peer share, in plain and in pipelined games. */
#ifndef EXPLAIN_LATENESS_H
#define EXPLAIN_LATENESS_H

#include "cause/inquiry.h"

enum {
    /* A cheat has no reason to sit still for longer, once it has seen the move that it was after. */
    LONGEST_LOOK = SECOND / 3,
    FRAMES_AROUND = 8
};

/* The time from when the next move was due until it was made. */
typedef struct idleness {
    ghost_time from, to;
} idleness;

/* lateness.c */
/* How much of this time falls in the inquiry's span. */
ghost_time overlap(const inquiry *ask, ghost_time from, ghost_time to);
ghost_time longest_lawful_wait(const inquiry *ask, const recent_message *opening);
/* Whether it issued a message meanwhile. */
bool shows_life(const recent_peer *peer, const played_frame *frame, idleness stall);

/* look_ahead.c: for a stall after this frame that was the only one. True if it began with a neighbour's
 * commitment in hand and may have been for the reveal; the finding says whether that is in doubt. */
bool looked_ahead(inquiry *ask, const recent_peer *peer, const played_frame *frame, idleness stall);

/* flight_lateness.c: peer_withheld_its_reveal, peer_was_idle and peer_was_held_up for a pipelined game. */
bool withheld_in_flight(inquiry *ask, const recent_peer *peer);
bool opened_late(inquiry *ask, const recent_peer *peer, double share);
bool held_up_in_flight(inquiry *ask, const recent_peer *peer);

#endif
