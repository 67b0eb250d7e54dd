/* What Ghost needs of I3P beyond the public header. */
#ifndef GHOST_I3P_UPPER_H
#define GHOST_I3P_UPPER_H

#include "wire/datagram.h"

#include <ghost/i3p.h>

typedef struct i3p_upper_layer {
    void *context;
    /* Gets every event in place of the queue, during the call that causes it, and must not call back into
     * I3P. `channel` matters for GHOST_EVENT_MESSAGE alone. The event is valid until it returns. */
    void (*event)(void *context, ghost_time now, const ghost_event *event, uint8_t channel);
    uint32_t capabilities;
    wire_ghost_parameters parameters;
} i3p_upper_layer;

/* Call it straight after ghost_i3p_create, and again with what the game settles. It may be called from the
 * layer's `event`. */
void ghost_i3p_attach(ghost_i3p *peer, const i3p_upper_layer *layer);
/* Does what is due at `now`, short of sending. The upper layer calls it before it acts, and then transmits.
 */
void ghost_i3p_run_timers(ghost_i3p *peer, ghost_time now);
/* `number` gets the message's number. */
ghost_result ghost_i3p_broadcast_on(ghost_i3p *peer, ghost_time now, uint8_t channel, const void *data,
                                    size_t size, uint32_t *number);
/* For the application's messages, which give way to the upper layer's. */
ghost_result ghost_i3p_broadcast_paced(ghost_i3p *peer, ghost_time now, const void *data, size_t size);
size_t ghost_i3p_broadcasts_held(const ghost_i3p *peer);
/* Of the peer's own messages, on any channel. */
uint32_t ghost_i3p_newest_number(const ghost_i3p *peer);
/* How far the game time is ahead of that member's, up to a one-way trip. 0 if it is not, or is unknown. */
ghost_time ghost_i3p_lead_over(const ghost_i3p *peer, ghost_peer_id member);
ghost_result ghost_i3p_enter_cell(ghost_i3p *peer, ghost_time now, const wire_cell *cell);
/* WIRE-6, for a datagram that the upper layer drops before I3P sees it. */
void ghost_i3p_count_drop(ghost_i3p *peer, ghost_reception reception);
/* Whether a REFRESH with a cell has been answered. */
bool ghost_i3p_cell_answered(const ghost_i3p *peer);

#endif
