/* The frames in flight of a pipelined game. There every frame waits about a round trip, and the waits
 * overlap, so what counts is the time in which no frame advanced. */
#ifndef EXPLAIN_FLIGHT_H
#define EXPLAIN_FLIGHT_H

#include "cause/inquiry.h"

/* A frame that advanced long after both the frame before it and its own round trip. */
typedef struct standstill {
    uint32_t frame; /* 0 if there was none */
    ghost_time from, to;
} standstill;

/* The one that this message is the first to show the end of, unless a drop ended it. */
standstill standstill_before(const recent_game *game, const recent_peer *peer, const recent_message *message);
/* Frames can also go on advancing, each later than the last. This is the first whose wait is a stutter. */
standstill lag_before(const recent_game *game, const recent_peer *peer, const recent_message *message);

/* One step on the way from a frame's commitments to its advance: `waiter` lacked a message of `peer`. */
typedef struct frame_step {
    ghost_peer_id waiter, peer; /* 0 if unknown */
    ghost_time from, to;
    ghost_time excess; /* over what it takes at best */
} frame_step;

/* Of the steps that led to the advance of the peer's frame at that time, the one that lost the most time. */
frame_step slowest_step(const recent_game *game, const recent_peer *peer, uint32_t frame,
                        ghost_time advanced);
/* The last answer that the peer needed before it could reveal this commitment. */
frame_step last_answer(const recent_game *game, const recent_peer *peer, const recent_message *opening);
/* When that answer had come at the latest, or TRACE_FAR_OFF. */
ghost_time ready_at(const recent_game *game, const recent_peer *peer, const recent_message *opening);
/* When the link's recipient most likely got the message, between two of its rows; or TRACE_FAR_OFF. */
ghost_time likely_arrival(const recent_link *link, const recent_message *message);
/* The first message that gives its move for the frame, or shows that it has none; or NULL. */
const recent_message *done_with(const recent_peer *peer, uint32_t frame);

/* From when the peer had both another's opening of this frame and room for it in flight; or TRACE_FAR_OFF.
 * Its own rows show that, so no round trip is in it. */
ghost_time could_open_at(const recent_game *game, const recent_peer *peer, uint32_t frame,
                         ghost_peer_id *first);
/* If the last 16 openings up to this one were all late, by how much this one was; or else 0. */
ghost_time steady_lateness(const recent_game *game, const recent_peer *peer, const recent_message *opening,
                           ghost_peer_id *waiter);
/* The least that the two have had lately, or 0. */
ghost_time least_round_trip(const recent_game *game, ghost_peer_id a, ghost_peer_id b);

#endif
