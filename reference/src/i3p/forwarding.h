/* The bounds that hold whatever the policy: keeping messages, and serving a member that is stuck
 * (spec/i3p.md, Forwarding). */
#ifndef GHOST_I3P_FORWARDING_H
#define GHOST_I3P_FORWARDING_H

#include "i3p/queue.h"
#include "i3p/slots.h"

typedef struct i3p_forwarding {
    ghost_time discarded_at;
} i3p_forwarding;

typedef struct i3p_member_forwarding {
    i3p_slots owed_oldest; /* the origins for which FORWARD-1 is due */
} i3p_member_forwarding;

void ghost_forwarding_init(i3p_forwarding *forwarding);
void ghost_forwarding_forget_slot(i3p_member_forwarding *forwarding, uint8_t slot);
/* Call it after anything that could leave a member lacking a message. */
void ghost_forwarding_watch(ghost_i3p *peer);
void ghost_forwarding_run(ghost_i3p *peer);
/* The number up to which no member needs the origin's messages kept. */
uint32_t ghost_forwarding_unneeded(ghost_i3p *peer, uint8_t origin);
/* These are false if something did not fit. */
bool ghost_forwarding_write_message(ghost_i3p *peer, wire_writer *writer, uint8_t origin,
                                    const i3p_message *message);
bool ghost_forwarding_write_oldest(ghost_i3p *peer, i3p_member *member, wire_writer *writer);

#endif
