/* A peer's own frames: those in flight, and the one before them. */
#ifndef TRACE_GHOST_FRAMES_H
#define TRACE_GHOST_FRAMES_H

#include "trace/ghost/history.h"

enum {
    MOST_IN_FLIGHT = 1,
    FRAMES_KEPT = MOST_IN_FLIGHT + 1
};

typedef struct own_frame {
    uint32_t frame;
    bool has_position;
    ghost_point position; /* before that frame */
    ghost_time opened_at; /* TRACE_LONG_AGO if it is not known, or the frame is not open */
    uint32_t opening;     /* that message's number, or 0 */
} own_frame;

typedef struct frames_in_flight {
    own_frame kept[FRAMES_KEPT];      /* newest first; frame 0 if there is none, or it is not known */
    ghost_time moved_at[FRAMES_KEPT]; /* when the move for each was issued, or TRACE_LONG_AGO */

    /* Only a run shows the rest. */
    bool has_first_position; /* as the application submitted it, until that move is issued */
    ghost_point first_position;
    uint32_t played;          /* how many frames have advanced */
    uint32_t advanced, moved; /* the newest that has advanced, and that has its move */
    bool may_have_moved;      /* in a message that was never seen, since the last play that was */
    ghost_time last_wait;     /* negative if it is not known */
} frames_in_flight;

static inline const own_frame *newest_frame(const frames_in_flight *frames)
{
    return &frames->kept[0];
}

static inline const own_frame *previous_frame(const frames_in_flight *frames)
{
    return &frames->kept[1];
}

static inline bool is_open(const frames_in_flight *frames)
{
    return newest_frame(frames)->frame > frames->advanced;
}

static inline bool lacks_own_move(const frames_in_flight *frames)
{
    return frames->moved != newest_frame(frames)->frame && !frames->may_have_moved;
}

void frames_init(frames_in_flight *frames);
/* What is known of any frame. `before` is the move that gives the position before it, or NULL. */
own_frame frames_find(const frames_in_flight *frames, uint32_t frame, const played_move *before);
/* Takes in a message for the frame `own`, which follows `before`. */
void frames_take(frames_in_flight *frames, const own_frame *own, const own_frame *before, uint8_t play,
                 ghost_time time);

#endif
