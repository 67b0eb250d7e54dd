#include "ghost/frames.h"

#include "common/minmax.h"

bool ghost_frames_can_submit(const frames_in_flight *frames)
{
    return !frames->has_submitted && frames->count < MAX_FRAMES_IN_FLIGHT;
}

/* STATE-4, STATE-7 */
void ghost_frames_submit(frames_in_flight *frames, ghost_point position, const void *data, size_t size)
{
    own_move *move = &frames->submitted;
    move->counter++;
    move->wait = (uint32_t)min_of(frames->last_wait, UINT32_MAX);
    move->position = position;
    move->data_size = (uint8_t)size;
    if (size)
        memcpy(move->data, data, size);
    if (!frames->last_opened)
        frames->position = position;
    frames->has_submitted = true;
}

open_frame *ghost_frames_open(frames_in_flight *frames, uint32_t number, ghost_time now, uint32_t opening)
{
    open_frame *frame = &frames->open[frames->count++];
    *frame = (open_frame){.number = number,
                          .opened_at = now,
                          .previous_opening = frames->last_opening,
                          .move = frames->submitted};
    frames->has_submitted = false;
    frames->last_opened = number;
    frames->last_opened_at = now;
    frames->last_opening = opening;
    frames->before = frames->position;
    frames->position = frame->move.position;
    return frame;
}

void ghost_frames_note_move_issued(frames_in_flight *frames, open_frame *frame)
{
    frame->move_issued = true;
    frames->last_moved = frame->number;
}

void ghost_frames_advance(frames_in_flight *frames, ghost_time now)
{
    frames->last_wait = now - frames->open[0].opened_at;
    frames->count--;
    memmove(frames->open, frames->open + 1, frames->count * sizeof *frames->open);
}
