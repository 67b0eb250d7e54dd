/* The state of transmit.c: what is to go to each member, and when. Others add to it through transmit.h. */
#ifndef GHOST_I3P_OWED_H
#define GHOST_I3P_OWED_H

#include "i3p/slots.h"

typedef struct i3p_schedule {
    ghost_time send_at; /* no datagram to a member is due earlier */
    uint8_t next_recipient;
} i3p_schedule;

/* What is owed rides in any datagram, and gets one of its own at the time given. */
typedef struct i3p_owed {
    ghost_time send_at; /* nothing is due earlier, messages included */
    ghost_time ack_by;
    ghost_time status_by;
    ghost_time extras_by; /* all that follows, introductions, and FORWARD-1 */
    i3p_slots rows;
    bool own_key, game, links;
    bool crowded; /* the last datagram had no room for all that was owed */
} i3p_owed;

#endif
