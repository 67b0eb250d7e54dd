#include "trace/ghost/frames.h"

void frames_init(frames_in_flight *frames)
{
    *frames = (frames_in_flight){0};
    for (size_t i = 0; i < FRAMES_KEPT; i++)
        frames->kept[i].opened_at = frames->moved_at[i] = TRACE_LONG_AGO;
}

own_frame frames_find(const frames_in_flight *frames, uint32_t frame, const played_move *before)
{
    size_t i = 0;
    while (i < FRAMES_KEPT && frames->kept[i].frame != frame)
        i++;
    own_frame found =
        i < FRAMES_KEPT ? frames->kept[i] : (own_frame){.frame = frame, .opened_at = TRACE_LONG_AGO};
    if (!found.has_position && (before || frames->has_first_position)) {
        found.has_position = true;
        found.position = before ? before->position : frames->first_position;
    }
    return found;
}

void frames_take(frames_in_flight *frames, const own_frame *own, const own_frame *before, uint8_t play,
                 ghost_time time)
{
    uint32_t newest = newest_frame(frames)->frame;
    if (own->frame != newest) {
        for (size_t i = FRAMES_KEPT - 1; i; i--) {
            frames->kept[i] = frames->kept[i - 1];
            frames->moved_at[i] = before->frame == newest ? frames->moved_at[i - 1] : TRACE_LONG_AGO;
        }
        frames->moved_at[0] = TRACE_LONG_AGO;
    }
    frames->kept[0] = *own;
    frames->kept[1] = *before;
    if (play_has_move(play)) {
        frames->moved_at[0] = time;
        frames->has_first_position = false;
    }
}
