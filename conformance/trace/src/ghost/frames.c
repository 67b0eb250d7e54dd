#include "trace/ghost/frames.h"

void frames_init(frames_in_flight *frames)
{
    *frames = (frames_in_flight){0};
    for (size_t i = 0; i < 2; i++)
        frames->kept[i].opened_at = frames->moved_at[i] = TRACE_LONG_AGO;
}

static flown_frame *nth_newest(flight_log *flight, uint32_t n)
{
    return flight && n < flight->added && n < FLOWN_KEPT ? &flight->ring[(flight->added - 1 - n) % FLOWN_KEPT]
                                                         : NULL;
}

uint32_t count_flown_after(flight_log *flight, uint32_t frame)
{
    const flown_frame *newest = nth_newest(flight, 0);
    if (!newest || newest->own.frame <= frame)
        return 0;
    /* Fewer only if frames were skipped. */
    uint32_t count = (uint32_t)min_of(newest->own.frame - frame, min_of(flight->added, FLOWN_KEPT));
    while (nth_newest(flight, count - 1)->own.frame <= frame)
        count--;
    return count;
}

flown_frame *flown_after(flight_log *flight, uint32_t frame)
{
    uint32_t count = count_flown_after(flight, frame);
    return count ? nth_newest(flight, count - 1) : NULL;
}

flown_frame *flown_up_to(flight_log *flight, uint32_t frame)
{
    return nth_newest(flight, count_flown_after(flight, frame));
}

flown_frame *flown_at(flight_log *flight, uint32_t frame)
{
    flown_frame *found = flown_up_to(flight, frame);
    return found && found->own.frame == frame ? found : NULL;
}

const own_frame *oldest_frame(const frames_in_flight *frames)
{
    const flown_frame *oldest = is_open(frames) ? flown_after(frames->flight, frames->advanced) : NULL;
    return oldest ? &oldest->own : newest_frame(frames);
}

const own_frame *frame_before_oldest(const frames_in_flight *frames)
{
    static const own_frame none = {.opened_at = TRACE_LONG_AGO};
    if (!frames->flight)
        return previous_frame(frames);
    const flown_frame *before = flown_at(frames->flight, frames->advanced);
    return before ? &before->own : &none;
}

uint32_t count_in_flight(const frames_in_flight *frames)
{
    return frames->flight ? count_flown_after(frames->flight, frames->advanced) : is_open(frames);
}

own_frame frames_find(const frames_in_flight *frames, uint32_t frame, const played_move *before)
{
    size_t i = 0;
    while (i < 2 && frames->kept[i].frame != frame)
        i++;
    own_frame found = i < 2 ? frames->kept[i] : (own_frame){.frame = frame, .opened_at = TRACE_LONG_AGO};
    if (!found.has_position && (before || frames->has_next_position)) {
        found.has_position = true;
        found.position = before ? before->position : frames->next_position;
    }
    return found;
}

own_frame frames_find_flown(const frames_in_flight *frames, uint32_t frame, const ghost_history *past)
{
    const flown_frame *flown = flown_at(frames->flight, frame);
    own_frame found = flown ? flown->own : (own_frame){.frame = frame, .opened_at = TRACE_LONG_AGO};
    if (found.has_position && !found.hidden_steps)
        return found;
    if (frames->has_next_position && frame > newest_frame(frames)->frame) {
        found.has_position = true;
        found.position = frames->next_position;
        return found;
    }
    const played_move *before = history_position_near(past, frame, &found.hidden_steps);
    found.has_position = before != NULL;
    if (before)
        found.position = before->position;
    return found;
}

static void add_flown(flight_log *flight, const own_frame *own)
{
    flown_frame *slot = &flight->ring[flight->added % FLOWN_KEPT];
    const flown_frame *newest = nth_newest(flight, 0);
    if (newest && newest->own.frame >= own->frame)
        return;
    flight->whole_above = (uint32_t)max_of(flight->whole_above, slot->own.frame);
    *slot = (flown_frame){*own, TRACE_FAR_OFF, TRACE_FAR_OFF, TRACE_FAR_OFF, false};
    flight->added++;
}

void frames_take(frames_in_flight *frames, const own_frame *own, const own_frame *before, uint8_t play,
                 ghost_time time)
{
    uint32_t newest = newest_frame(frames)->frame;
    if (own->frame != newest) {
        frames->moved_at[1] = before->frame == newest ? frames->moved_at[0] : TRACE_LONG_AGO;
        frames->moved_at[0] = TRACE_LONG_AGO;
    }
    frames->kept[0] = *own;
    frames->kept[1] = *before;
    if (frames->flight && play) {
        add_flown(frames->flight, own);
    } else if (play_has_move(play)) {
        frames->moved_at[0] = time;
        frames->has_next_position = false;
    }
}

void flight_take(flight_log *flight, const wire_ghost_message *ghost, ghost_time time)
{
    for (size_t i = 0; i < count_moves(ghost); i++) {
        flown_frame *moved = flown_at(flight, move_at(ghost, i).frame);
        if (moved)
            moved->moved_at = min_of(moved->moved_at, time);
    }
    for (flown_frame *passed = flown_after(flight, flight->stated);
         passed && passed->own.frame <= ghost->advanced; passed = flown_after(flight, passed->own.frame))
        passed->advanced_at = min_of(passed->advanced_at, time);
    flight->stated = ghost->advanced;
}
