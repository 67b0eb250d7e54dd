/* A datagram's way out: who is next owed one, what goes into it, and its header and MAC. */
#ifndef GHOST_I3P_TRANSMIT_H
#define GHOST_I3P_TRANSMIT_H

#include "i3p/peer.h"

void ghost_transmit_init(i3p_schedule *schedule);
void ghost_transmit_init_member(i3p_owed *owed);
/* Owes the member, within `wait`, what every round brings. */
void ghost_transmit_owe_round(ghost_i3p *peer, i3p_member *member, bool with_rows, ghost_time wait);
/* False if no datagram is due. */
bool ghost_transmit_next(ghost_i3p *peer, ghost_datagram *datagram);

/* Has the peer look, by that time, at what is due to the member. */
static inline void i3p_check_due_by(ghost_i3p *peer, i3p_member *member, ghost_time at)
{
    member->owed.send_at = min_of(member->owed.send_at, at);
    peer->schedule.send_at = min_of(peer->schedule.send_at, at);
}

static inline void i3p_owe_ack(ghost_i3p *peer, i3p_member *member, ghost_time wait)
{
    member->owed.ack_by = min_of(member->owed.ack_by, peer->now + wait);
    i3p_check_due_by(peer, member, member->owed.ack_by);
}

static inline void i3p_owe_status(ghost_i3p *peer, i3p_member *member, ghost_time wait)
{
    member->owed.status_by = min_of(member->owed.status_by, peer->now + wait);
    i3p_check_due_by(peer, member, member->owed.status_by);
}

static inline void i3p_owe_extras(ghost_i3p *peer, i3p_member *member, ghost_time wait)
{
    member->owed.extras_by = min_of(member->owed.extras_by, peer->now + wait);
    i3p_check_due_by(peer, member, member->owed.extras_by);
}

/* These two wait for a datagram that goes anyway. */
static inline void i3p_owe_row(i3p_owed *owed, uint8_t owner)
{
    owed->rows |= i3p_bit(owner);
}

static inline void i3p_owe_links(i3p_owed *owed)
{
    owed->links = true;
}

#endif
