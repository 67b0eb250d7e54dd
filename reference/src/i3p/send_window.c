#include "i3p/send_window.h"

#include "common/memory.h"

enum {
    FIRST_CAPACITY = 16
};

i3p_send_window *ghost_send_window_create(const ghost_allocator *allocator, ghost_time until)
{
    i3p_send_window *window = ghost_allocate(allocator, sizeof *window);
    if (window)
        window->until = until;
    return window;
}

void ghost_send_window_destroy(i3p_send_window *window, const ghost_allocator *allocator)
{
    if (!window)
        return;
    ghost_release(allocator, window->ring);
    ghost_release(allocator, window);
}

/* Without memory the window keeps the width that it has. */
static void widen(i3p_send_window *window, const ghost_allocator *allocator, uint32_t width)
{
    i3p_send_window wider = *window;
    for (wider.capacity = FIRST_CAPACITY; wider.capacity < width;)
        wider.capacity *= 2;
    wider.ring = ghost_allocate(allocator, wider.capacity * sizeof *wider.ring);
    if (!wider.ring)
        return;
    for (uint32_t number = window->floor + 1; number <= window->sent; number++)
        *i3p_copies_of(&wider, number) = *i3p_copies_of(window, number);
    ghost_release(allocator, window->ring);
    *window = wider;
}

uint32_t ghost_send_window_move(i3p_send_window *window, const ghost_allocator *allocator, uint32_t floor,
                                uint32_t last)
{
    if (floor < window->floor || floor > window->sent)
        window->sent = floor;
    window->floor = floor;
    if (last - floor <= window->capacity)
        return last;
    widen(window, allocator, last - floor);
    return last - floor > window->capacity ? floor + window->capacity : last;
}
