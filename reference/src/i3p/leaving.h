/* Leaving, and seeing others leave (MEMBER-8, MEMBER-10, MEMBER-12). */
#ifndef GHOST_I3P_LEAVING_H
#define GHOST_I3P_LEAVING_H

#include "i3p/slots.h"

typedef enum i3p_leaving_stage {
    I3P_STAYING,
    I3P_AWAITING_ACKS,
    I3P_ANNOUNCING, /* each STATUS has the leaving flag */
    I3P_SILENT      /* it has left, been denied, or given up joining */
} i3p_leaving_stage;

typedef struct i3p_leaving {
    i3p_leaving_stage stage;
    uint32_t announcements;
    ghost_time await_acks_until, announce_until;
} i3p_leaving;

/* A member that may have said that it is leaving. */
typedef struct i3p_leaver {
    bool is_leaving;
    uint32_t last_number;
    ghost_time give_up_at; /* on its last messages; GHOST_NEVER while it stays */
} i3p_leaver;

void ghost_leaving_begin(ghost_i3p *peer);
void ghost_leaving_run(ghost_i3p *peer);
/* Ends all activity, and tells the application why. */
void ghost_leaving_fall_silent(ghost_i3p *peer, ghost_event_kind kind, uint32_t detail);
/* Begins to leave if the counter is near its limit. */
void ghost_leaving_check_counter(ghost_i3p *peer, uint32_t counter, uint32_t limit);

void ghost_leaving_init_member(i3p_leaver *leaver);
void ghost_leaving_take(ghost_i3p *peer, i3p_member *member, uint32_t last_number);
/* Removes a leaving member whose queue is complete, or whose time is up. */
void ghost_leaving_settle(ghost_i3p *peer, i3p_member *member);

#endif
