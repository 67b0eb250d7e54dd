/* Going round dead and slow links (FORWARD-6). The peer that misses an origin picks one relay and asks it. */
#ifndef GHOST_I3P_RELAY_H
#define GHOST_I3P_RELAY_H

#include "i3p/slots.h"
#include "wire/signals.h"

typedef struct i3p_member_relay {
    /* The member as an origin. */
    i3p_slots relayed_to; /* those that may have an open window of its messages */
    uint8_t chosen;       /* the slot that is asked for its messages, or I3P_SELF */
    uint8_t detour;       /* the slot that is quicker than its own link, or I3P_SELF */

    /* The member as a relay. These are sets of origins. */
    i3p_slots asked_for;
    i3p_slots cannot_supply; /* by its SUPPLY, in this round */
} i3p_member_relay;

void ghost_relay_run(ghost_i3p *peer);
void ghost_relay_run_round(ghost_i3p *peer);
/* Stops relying on a peer that has been removed. */
void ghost_relay_remove_member(ghost_i3p *peer, uint8_t slot);
void ghost_relay_forget_slot(i3p_member_relay *relay, uint8_t slot);
void ghost_relay_write_request(const ghost_i3p *peer, const i3p_member *member, wire_writer *writer);
void ghost_relay_take_request(ghost_i3p *peer, i3p_member *member, const wire_set *origins);
void ghost_relay_take_supply(const ghost_i3p *peer, i3p_member *member, const wire_supply *supply);
/* Call it when the peer's entry for the origin has risen. */
void ghost_relay_pass_on(ghost_i3p *peer, i3p_member *origin);
/* How many members are better placed than the peer to serve `member` with what `origin` says. */
unsigned ghost_relay_rank(const ghost_i3p *peer, const i3p_member *member, const i3p_member *origin);
void ghost_relay_consider_volunteering(ghost_i3p *peer, i3p_member *member, i3p_member *origin,
                                       ghost_time stuck_for);

#endif
