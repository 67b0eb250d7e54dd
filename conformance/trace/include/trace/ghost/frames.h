/* A peer's own frames: those in flight, and the ones before them. */
#ifndef TRACE_GHOST_FRAMES_H
#define TRACE_GHOST_FRAMES_H

#include "trace/ghost/history.h"

enum {
    FLOWN_KEPT = 2 * GHOST_MAX_DEPTH
};

typedef struct own_frame {
    uint32_t frame;
    bool has_position;
    ghost_point position;  /* before that frame */
    uint32_t hidden_steps; /* it may be this many steps from there, by moves that are not yet revealed */
    ghost_time opened_at;  /* TRACE_LONG_AGO if it is not known, or the frame is not open */
    uint32_t opening;      /* that message's number, or 0 */
} own_frame;

typedef struct flown_frame {
    own_frame own;
    /* TRACE_FAR_OFF until then. In a capture, `ready_at` and `advanced_at` are upper bounds. */
    ghost_time ready_at, moved_at, advanced_at;
    bool reveal_judged; /* the listener's */
} flown_frame;

/* The newest frames that a peer of a pipelined game is known to have opened. */
typedef struct flight_log {
    uint32_t added;
    uint32_t whole_above; /* it lacks no frame above this one */
    uint32_t stated;      /* the newest ADVANCED */
    flown_frame ring[FLOWN_KEPT];
} flight_log;

typedef struct frames_in_flight {
    own_frame kept[2];      /* newest first; frame 0 if there is none, or it is not known */
    ghost_time moved_at[2]; /* in a plain game: when the move for each was issued, or TRACE_LONG_AGO */
    flight_log *flight;     /* NULL in a plain game, and for a message that is taken on its own */

    /* Only a run shows the rest. */
    bool has_next_position; /* before the next frame, from the application, while no message shows it */
    ghost_point next_position;
    uint32_t played;          /* how many frames have advanced */
    uint32_t advanced, moved; /* the newest that has advanced, and that has its move */
    bool may_have_moved;      /* in a message that was never seen, since the last play that was */
    ghost_time last_wait;     /* negative if it is not known */
} frames_in_flight;

/* Each gives NULL if the log has none. */
flown_frame *flown_after(flight_log *flight, uint32_t frame);
flown_frame *flown_up_to(flight_log *flight, uint32_t frame);
flown_frame *flown_at(flight_log *flight, uint32_t frame);
uint32_t count_flown_after(flight_log *flight, uint32_t frame);

static inline const own_frame *newest_frame(const frames_in_flight *frames)
{
    return &frames->kept[0];
}

static inline const own_frame *previous_frame(const frames_in_flight *frames)
{
    return &frames->kept[1];
}

/* The rest of these are for a run. */
static inline bool is_open(const frames_in_flight *frames)
{
    return newest_frame(frames)->frame > frames->advanced;
}

/* The next to advance; with none in flight, the last. */
const own_frame *oldest_frame(const frames_in_flight *frames);
const own_frame *frame_before_oldest(const frames_in_flight *frames);
uint32_t count_in_flight(const frames_in_flight *frames);

static inline bool lacks_own_move(const frames_in_flight *frames)
{
    uint32_t oldest = oldest_frame(frames)->frame;
    return (frames->flight ? frames->moved < oldest : frames->moved != oldest) && !frames->may_have_moved;
}

void frames_init(frames_in_flight *frames);
/* What is known of any frame of a plain game. `before` is the move that gives the position before it, or
 * NULL.
 */
own_frame frames_find(const frames_in_flight *frames, uint32_t frame, const played_move *before);
/* The same in a pipelined game, where `past` has the peer's moves. */
own_frame frames_find_flown(const frames_in_flight *frames, uint32_t frame, const ghost_history *past);
/* Takes in a message for the frame `own`, which follows `before`. */
void frames_take(frames_in_flight *frames, const own_frame *own, const own_frame *before, uint8_t play,
                 ghost_time time);
/* Takes in the moves and the ADVANCED of a pipelined message. */
void flight_take(flight_log *flight, const wire_ghost_message *ghost, ghost_time time);

#endif
