/* Takes in what I3P delivers. Nothing here issues a message: that waits for the next transmit. */
#ifndef GHOST_GHOST_CONSUME_H
#define GHOST_GHOST_CONSUME_H

#include <ghost/ghost.h>

typedef void i3p_event_function(void *context, ghost_time now, const ghost_event *event, uint8_t channel);

/* Where I3P's events go. */
typedef struct event_taker {
    i3p_event_function *take;
    void *context;
} event_taker;

/* `context` is the peer. */
i3p_event_function ghost_consume;
/* Has I3P's events go to this function, which is ghost_consume or calls it. */
void ghost_consume_attach(ghost_peer *peer, i3p_event_function *take_event, void *context);

#endif
