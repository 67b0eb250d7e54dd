/* Which messages of one origin the peer takes, and those that it holds (spec/i3p.md, Delivery). */
#ifndef GHOST_I3P_RECEIVE_WINDOW_H
#define GHOST_I3P_RECEIVE_WINDOW_H

#include "i3p/queue.h"
#include "i3p/timers.h"

typedef struct i3p_receive_window {
    i3p_queue queue;
    ghost_time message_at; /* when a message inside the window last came */
    bool followed;         /* or asking */
} i3p_receive_window;

void ghost_receive_window_init(i3p_receive_window *window);
/* Follows the origin from this entry on. */
void ghost_receive_window_start(i3p_receive_window *window, i3p_pool *pool, uint32_t entry);
bool ghost_receive_window_takes(const i3p_receive_window *window, uint32_t number, uint32_t queue_limit);
/* How many messages it holds above the entry. */
size_t ghost_receive_window_count_early(const i3p_receive_window *window);

static inline void i3p_receive_window_note_message(i3p_receive_window *window, ghost_time now)
{
    window->message_at = now;
}

#endif
