/* The peer's own frames, from the submission of a move to the advance (spec/ghost.md, "Playing a frame"). */
#ifndef GHOST_GHOST_FRAMES_H
#define GHOST_GHOST_FRAMES_H

#include "wire/ghost_message.h"

typedef struct own_move {
    uint32_t counter, wait;
    ghost_point position;
    uint8_t data_size;
    uint8_t data[GHOST_MAX_MOVE_DATA];
    uint8_t salt[WIRE_SALT_SIZE]; /* if the peer commits to it */
} own_move;

/* A frame that is open and has yet to advance. */
typedef struct open_frame {
    uint32_t number;
    bool move_issued; /* false while only the commitment is out */
    ghost_time opened_at;
    uint32_t previous_opening; /* the number of the opening message of the frame before */
    ghost_point before;        /* the peer's position */
    own_move move;
} open_frame;

/* All zeros is the state before the first move, with room for one frame. */
typedef struct frames_in_flight {
    uint32_t last_opened, last_moved; /* frames, or 0 */
    uint32_t last_opening;            /* the number of the last opening message */
    ghost_time last_opened_at, last_wait;
    ghost_point before, position; /* around the last frame opened */
    bool has_submitted;
    own_move submitted; /* waits for an opening */
    size_t count, depth;
    open_frame single;
    open_frame *many; /* `depth` of them, which take the place of `single` */
} frames_in_flight;

/* Counted from the oldest. */
static inline open_frame *ghost_frames_at(frames_in_flight *frames, size_t index)
{
    return frames->many ? &frames->many[index] : &frames->single;
}

static inline const open_frame *ghost_frames_view(const frames_in_flight *frames, size_t index)
{
    return frames->many ? &frames->many[index] : &frames->single;
}

static inline bool ghost_frames_are_full(const frames_in_flight *frames)
{
    return frames->count >= (frames->many ? frames->depth : 1);
}

static inline uint32_t ghost_frames_next(const frames_in_flight *frames)
{
    return frames->last_opened == UINT32_MAX ? UINT32_MAX : frames->last_opened + 1;
}

static inline bool ghost_frames_any_open(const frames_in_flight *frames)
{
    return frames->count;
}

/* The frame that advances next, or NULL. */
static inline open_frame *ghost_frames_oldest(frames_in_flight *frames)
{
    return frames->count ? ghost_frames_at(frames, 0) : NULL;
}

/* The oldest frame in flight, or between frames the one after the last. */
static inline uint32_t ghost_frames_current(const frames_in_flight *frames)
{
    return frames->count ? ghost_frames_view(frames, 0)->number : ghost_frames_next(frames);
}

/* For a frame in flight, the last opened or a later one. */
static inline ghost_point ghost_frames_position_before(const frames_in_flight *frames, uint32_t frame)
{
    for (size_t i = 0; frame < frames->last_opened && i < frames->count; i++)
        if (ghost_frames_view(frames, i)->number == frame)
            return ghost_frames_view(frames, i)->before;
    return frame > frames->last_opened ? frames->position : frames->before;
}

/* Call it before the first opening. False if there is no memory. */
bool ghost_frames_reserve(frames_in_flight *frames, const ghost_allocator *allocator, size_t depth);
void ghost_frames_release(frames_in_flight *frames, const ghost_allocator *allocator);
/* The index of the oldest frame whose move is not yet issued, or `count`. No later one's is either. */
size_t ghost_frames_first_hidden(const frames_in_flight *frames);
bool ghost_frames_can_submit(const frames_in_flight *frames);
/* `size` is at most GHOST_MAX_MOVE_DATA. */
void ghost_frames_submit(frames_in_flight *frames, ghost_point position, const void *data, size_t size);
/* Puts the submitted move in flight. `opening` is the number of the opening message. */
open_frame *ghost_frames_open(frames_in_flight *frames, uint32_t number, ghost_time now, uint32_t opening);
void ghost_frames_note_move_issued(frames_in_flight *frames, open_frame *frame);
/* Ends the oldest frame. */
void ghost_frames_advance(frames_in_flight *frames, ghost_time now);

#endif
