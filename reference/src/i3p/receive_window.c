#include "i3p/receive_window.h"

void ghost_receive_window_init(i3p_receive_window *window)
{
    *window = (i3p_receive_window){.message_at = I3P_LONG_AGO};
}

void ghost_receive_window_start(i3p_receive_window *window, i3p_pool *pool, uint32_t entry)
{
    ghost_queue_discard(&window->queue, pool, entry);
    window->followed = true;
}

bool ghost_receive_window_takes(const i3p_receive_window *window, uint32_t number, uint32_t queue_limit)
{
    return window->followed && number > window->queue.entry && number - window->queue.entry <= queue_limit;
}

size_t ghost_receive_window_count_early(const i3p_receive_window *window)
{
    size_t count = 0;
    for (uint32_t number = window->queue.entry + 1; number <= window->queue.top; number++)
        count += i3p_queue_get(&window->queue, number) != NULL;
    return count;
}
