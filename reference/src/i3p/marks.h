/* The start and gap marks that the peer gives its members (MEMBER-5, FORWARD-5, FORWARD-8). */
#ifndef GHOST_I3P_MARKS_H
#define GHOST_I3P_MARKS_H

#include "i3p/slots.h"
#include "wire/signals.h"

typedef struct i3p_mark {
    bool stands, gap, published;
    uint32_t number;
} i3p_mark;

/* `acknowledged` is the member's entry for the peer when it was last removed, + 1, or 0 for none. */
void ghost_marks_give_start(ghost_i3p *peer, i3p_member *member, uint32_t acknowledged);
void ghost_marks_give_gap(ghost_i3p *peer, i3p_member *member, uint32_t number);
/* The mark as it goes into a STATUS. */
wire_mark ghost_marks_publish(i3p_mark *mark, ghost_peer_id member);
/* Call it when the member's own row has arrived. */
void ghost_marks_review(ghost_i3p *peer, i3p_member *member);
void ghost_marks_run_round(ghost_i3p *peer, i3p_member *member);
/* When a mark that stands next calls for a STATUS. */
ghost_time ghost_marks_due(const ghost_i3p *peer, const i3p_member *member);

#endif
