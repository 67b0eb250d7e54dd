/* Admitting and removing members (spec/membership.md, Members). */
#ifndef GHOST_I3P_MEMBERSHIP_H
#define GHOST_I3P_MEMBERSHIP_H

#include "i3p/contacts.h"
#include "i3p/slots.h"

enum {
    I3P_RECENT = 2 * I3P_SECOND,          /* of a sign of life (MEMBER-7) */
    I3P_REMEMBERED_FOR = 300 * I3P_SECOND /* at least, after a removal (MEMBER-20) */
};

typedef struct i3p_membership {
    i3p_slots members;
    i3p_slots departed;             /* removed for leaving, and still served (MEMBER-12) */
    i3p_member *by_slot[I3P_SLOTS]; /* for both of those */
} i3p_membership;

typedef struct i3p_member_times {
    ghost_time admitted_at, news_at;
    ghost_time alive_at;  /* its last sign of life */
    ghost_time forget_at; /* once it has departed */
} i3p_member_times;

bool ghost_membership_may_admit(const ghost_i3p *peer, const i3p_contact *contact);
/* NULL if the rules or the memory do not allow it. */
i3p_member *ghost_membership_admit(ghost_i3p *peer, i3p_contact *contact);
void ghost_membership_remove(ghost_i3p *peer, i3p_member *member, ghost_reason reason);
/* For a STATUS with the leaving flag from a peer that is no member. */
void ghost_membership_note_left(i3p_contact *contact);
/* For a STATUS that is taken, and was made at that game time. */
void ghost_membership_note_status(ghost_i3p *peer, i3p_member *owner, ghost_time made_at, bool is_first);
/* The server has introduced it. */
void ghost_membership_note_listed(ghost_i3p *peer, ghost_peer_id id);
void ghost_membership_run(ghost_i3p *peer);
void ghost_membership_run_round(ghost_i3p *peer);
void ghost_membership_free(ghost_i3p *peer);

/* MEMBER-9 */
static inline void i3p_note_news(i3p_member_times *times, ghost_time now)
{
    times->news_at = times->alive_at = now;
}

#endif
