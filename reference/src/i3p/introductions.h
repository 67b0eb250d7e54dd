/* MEMBER signals and forwarded STATUS, by which peers find each other with no server (MEMBER-7, CELL-4). */
#ifndef GHOST_I3P_INTRODUCTIONS_H
#define GHOST_I3P_INTRODUCTIONS_H

#include "i3p/slots.h"
#include "wire/datagram.h"

/* Each is a set of the others that one member is told about. */
typedef struct i3p_introductions {
    i3p_slots owed_members, owed_statuses;
    i3p_slots sent_this_round; /* MEMBER signals */
    i3p_slots unsent_statuses;
} i3p_introductions;

void ghost_introductions_init(i3p_introductions *introductions, i3p_slots others);
void ghost_introductions_remove_member(ghost_i3p *peer, uint8_t slot);
void ghost_introductions_forget_slot(i3p_introductions *introductions, uint8_t slot);
void ghost_introductions_take(ghost_i3p *peer, const wire_member *introduction,
                              const ghost_address *introducer, bool may_admit);
/* The MEMBER and LOCAL signals of a WELCOME, but for those that are `ignored`. */
void ghost_introductions_take_welcome(ghost_i3p *peer, const wire_datagram *welcome,
                                      const ghost_address *server, const bool *ignored);
void ghost_introductions_note_new_status(ghost_i3p *peer, const i3p_member *owner);
void ghost_introductions_pass_on_leave(ghost_i3p *peer, const i3p_member *leaver);
/* Passes on, without waiting for the round, what one member needs to start with the other. */
void ghost_introductions_expedite(ghost_i3p *peer, i3p_member *member, const i3p_member *other);
void ghost_introductions_expedite_about(ghost_i3p *peer, const i3p_member *other, i3p_slots members);
void ghost_introductions_run_round(ghost_i3p *peer, i3p_member *member);
/* These are false if something did not fit. */
bool ghost_introductions_write_own(const ghost_i3p *peer, wire_writer *writer);
bool ghost_introductions_write(ghost_i3p *peer, i3p_member *member, wire_writer *writer);

#endif
