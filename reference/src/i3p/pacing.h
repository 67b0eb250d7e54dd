/* Holds a Ghost peer's broadcasts back, so that its moves do not queue behind them (DELIVER-6). Delivery is
 * in order, so this has to happen before a broadcast gets its number. */
#ifndef GHOST_I3P_PACING_H
#define GHOST_I3P_PACING_H

#include "wire/bytes.h"

#include <ghost/i3p.h>

typedef struct i3p_held_broadcast i3p_held_broadcast;

/* All zeros is empty. */
typedef struct i3p_pacing {
    i3p_held_broadcast *first, *last;
    size_t count;
    bool owes_event;
    uint32_t extra_window; /* bytes that may be on their way, beyond the least */
    ghost_time busy_until; /* when those that have gone are paid for */
} i3p_pacing;

ghost_result ghost_pacing_broadcast(ghost_i3p *peer, wire_bytes payload);
void ghost_pacing_run(ghost_i3p *peer);
/* Makes messages of all that is held. */
void ghost_pacing_flush(ghost_i3p *peer);
void ghost_pacing_free(i3p_pacing *pacing, const ghost_allocator *allocator);

#endif
