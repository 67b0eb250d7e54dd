#include "ghost/frames.h"

#include "common/memory.h"
#include "common/minmax.h"

bool ghost_frames_reserve(frames_in_flight *frames, const ghost_allocator *allocator, size_t depth)
{
    if (depth > 1 && !frames->many)
        frames->many = ghost_allocate(allocator, depth * sizeof *frames->many);
    frames->depth = depth;
    return depth <= 1 || frames->many;
}

void ghost_frames_release(frames_in_flight *frames, const ghost_allocator *allocator)
{
    ghost_release(allocator, frames->many);
}

size_t ghost_frames_first_hidden(const frames_in_flight *frames)
{
    size_t index = 0;
    while (index < frames->count && ghost_frames_view(frames, index)->move_issued)
        index++;
    return index;
}

bool ghost_frames_can_submit(const frames_in_flight *frames)
{
    return !frames->has_submitted && !ghost_frames_are_full(frames); /* PIPELINE-5 */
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
    open_frame *frame = ghost_frames_at(frames, frames->count++);
    *frame = (open_frame){.number = number,
                          .opened_at = now,
                          .previous_opening = frames->last_opening,
                          .before = frames->position,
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
    open_frame *oldest = ghost_frames_at(frames, 0);
    frames->last_wait = now - oldest->opened_at;
    frames->count--;
    memmove(oldest, oldest + 1, frames->count * sizeof *oldest);
}
