#include "i3p/replay_window.h"

#include "common/minmax.h"

/* LINK-4 */
bool ghost_replay_window_refuses(const i3p_replay_window *window, uint32_t number)
{
    if (number > window->highest_number)
        return false;
    uint32_t behind = window->highest_number - number;
    return behind >= I3P_REPLAY_WINDOW || window->accepted >> behind & 1;
}

bool ghost_replay_window_accept(i3p_replay_window *window, const wire_header *header, ghost_time now)
{
    if (header->number < window->highest_number) {
        window->accepted |= UINT64_C(1) << (window->highest_number - header->number);
        return false;
    }
    uint32_t ahead = header->number - window->highest_number;
    window->accepted = (ahead < I3P_REPLAY_WINDOW ? window->accepted << ahead : 0) | 1;
    window->highest_number = header->number;
    window->highest_timestamp = header->timestamp;
    window->highest_at = now;
    return true;
}

/* LINK-3 */
void ghost_replay_window_echo(const i3p_replay_window *window, ghost_time now, wire_header *header)
{
    if (!window->highest_number)
        return;
    header->echo_number = window->highest_number;
    header->echo_timestamp = window->highest_timestamp;
    header->echo_held = (uint32_t)min_of(now - window->highest_at, INT32_MAX);
}
