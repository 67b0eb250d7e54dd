/* Which messages go to a member, and when. This is what the policies in scored.c and naive.c share: what may
 * be sent, urgency, acknowledgements and the send windows. */
#ifndef GHOST_I3P_SELECTION_H
#define GHOST_I3P_SELECTION_H

#include "i3p/send_window.h"
#include "i3p/slots.h"

typedef struct i3p_selection {
    bool urgent; /* the application is waiting (FORWARD-7) */
} i3p_selection;

typedef struct i3p_member_selection {
    ghost_time urgent_until; /* the member is waiting */
    i3p_slots open_windows;
    i3p_send_window *windows[I3P_SLOTS]; /* by origin; made when first needed */
} i3p_member_selection;

typedef struct i3p_policy {
    /* When the member's messages next call for a datagram. */
    ghost_time (*due)(ghost_i3p *peer, i3p_member *member);
    void (*fill)(ghost_i3p *peer, i3p_member *member, wire_writer *writer);
} i3p_policy;

extern const i3p_policy ghost_policy_scored, ghost_policy_naive;

/* Opens the window of the peer's own messages. False if there is no memory. */
bool ghost_selection_init_member(ghost_i3p *peer, i3p_member *member);
/* False if there is no memory. */
bool ghost_selection_open_window(ghost_i3p *peer, i3p_member *member, uint8_t origin, ghost_time until);
void ghost_selection_free_window(i3p_member_selection *selection, const ghost_allocator *allocator,
                                 uint8_t origin);
/* For a copy that no policy chose. */
void ghost_selection_note_copy(i3p_member_selection *selection, uint8_t origin, uint32_t number,
                               ghost_time now);
/* The number above which the member may be sent the origin's messages, or UINT32_MAX for none. */
uint32_t ghost_selection_floor(ghost_i3p *peer, const i3p_member *member, uint8_t origin);

void ghost_selection_set_urgent(ghost_i3p *peer, bool urgent);
bool ghost_selection_is_urgent(const ghost_i3p *peer, const i3p_member *member);
/* Call it after the member's MATRIX has been taken. `was_reachable` is of the time before this datagram. */
void ghost_selection_note_datagram(ghost_i3p *peer, i3p_member *member, bool urgent, bool newest,
                                   bool was_reachable);
/* Whether the peer's own next message is likely to carry an acknowledgement soon. */
bool ghost_selection_is_streaming(const ghost_i3p *peer);
void ghost_selection_owe_ack(ghost_i3p *peer, i3p_member *member, bool prompt);

/* It keeps its record of copies, for when it is opened again. */
static inline void i3p_selection_close_window(i3p_member_selection *selection, uint8_t origin)
{
    selection->open_windows &= ~i3p_bit(origin);
}

#endif
