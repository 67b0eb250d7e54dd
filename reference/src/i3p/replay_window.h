/* The datagram numbers that have been accepted on one link (LINK-4), and their echo (LINK-3). The bootstrap
 * server keeps one for each peer too. */
#ifndef GHOST_I3P_REPLAY_WINDOW_H
#define GHOST_I3P_REPLAY_WINDOW_H

#include "wire/datagram.h"

enum {
    I3P_REPLAY_WINDOW = 64
};

typedef struct i3p_replay_window {
    uint32_t highest_number, highest_timestamp;
    uint64_t accepted; /* bit i: highest_number - i */
    ghost_time highest_at;
} i3p_replay_window;

bool ghost_replay_window_refuses(const i3p_replay_window *window, uint32_t number);
/* For a number that it does not refuse. True if that is the highest so far. */
bool ghost_replay_window_accept(i3p_replay_window *window, const wire_header *header, ghost_time now);
/* Fills in the echo of a header that is being sent, unless nothing has been accepted. */
void ghost_replay_window_echo(const i3p_replay_window *window, ghost_time now, wire_header *header);

#endif
