/* The duties that come about once a second. */
#ifndef GHOST_I3P_ROUND_H
#define GHOST_I3P_ROUND_H

#include <ghost/i3p.h>

typedef struct i3p_round {
    ghost_time began_at;
    ghost_time rows_at; /* the last round with relayed rows */
    uint32_t count;
} i3p_round;

/* Call it on joining. */
void ghost_round_start(ghost_i3p *peer);
void ghost_round_run(ghost_i3p *peer);

#endif
