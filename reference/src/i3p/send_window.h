/* One origin's messages on their way to one member: when each was last sent, and how often. */
#ifndef GHOST_I3P_SEND_WINDOW_H
#define GHOST_I3P_SEND_WINDOW_H

#include "common/minmax.h"

#include <ghost/common.h>

typedef struct i3p_copies {
    ghost_time last_at;
    uint32_t count; /* since the message was last found lost */
} i3p_copies;

typedef struct i3p_send_window {
    i3p_copies *ring;  /* for the numbers in (floor, sent] */
    uint32_t capacity; /* 0 or a power of two */
    uint32_t floor, sent;
    ghost_time until; /* when relaying ends */
} i3p_send_window;

/* NULL if there is no memory. */
i3p_send_window *ghost_send_window_create(const ghost_allocator *allocator, ghost_time until);
/* NULL is allowed. */
void ghost_send_window_destroy(i3p_send_window *window, const ghost_allocator *allocator);
/* Moves it to the numbers in (floor, last]. Returns the last that it has room for, which is lower only
 * without memory. */
uint32_t ghost_send_window_move(i3p_send_window *window, const ghost_allocator *allocator, uint32_t floor,
                                uint32_t last);

static inline i3p_copies *i3p_copies_of(const i3p_send_window *window, uint32_t number)
{
    return &window->ring[number & (window->capacity - 1)];
}

/* For a number inside the window. A copy that was `needed` is the first, or follows a loss. */
static inline void i3p_send_window_note_copy(i3p_send_window *window, uint32_t number, bool needed,
                                             ghost_time now)
{
    i3p_copies *copies = i3p_copies_of(window, number);
    *copies = (i3p_copies){now, needed ? 1 : copies->count + 1};
    if (number > window->sent)
        window->sent = number;
}

/* For a policy that keeps no record of copies. */
static inline void i3p_send_window_note_all_sent(i3p_send_window *window, uint32_t last)
{
    window->sent = last;
}

static inline void i3p_send_window_prolong(i3p_send_window *window, ghost_time until)
{
    window->until = max_of(window->until, until);
}

#endif
