/* Making the own STATUS, and taking the others' (spec/membership.md, Members). */
#ifndef GHOST_I3P_STATUS_H
#define GHOST_I3P_STATUS_H

#include "i3p/slots.h"
#include "wire/datagram.h"

enum {
    I3P_MAX_STATUS_SIGNAL = 3 + WIRE_MAX_STATUS + WIRE_SIGNATURE_SIZE
};

typedef struct i3p_own_status {
    ghost_time made_at; /* I3P_LONG_AGO once it is out of date */
    i3p_slots marked;
    uint32_t serial;
    uint32_t size;
    uint8_t signal[I3P_MAX_STATUS_SIGNAL];
} i3p_own_status;

typedef struct i3p_member_status {
    /* The member's newest, whole. */
    uint8_t *signal;
    i3p_slots marked;
    uint16_t size, capacity;

    /* The peer's own, as last sent to the member. */
    uint32_t sent_serial;
    ghost_time sent_at;
} i3p_member_status;

void ghost_status_init(i3p_own_status *own);
void ghost_status_init_member(i3p_member_status *status);
void ghost_status_forget_slot(i3p_member_status *status, uint8_t slot);
void ghost_status_free_member(i3p_member_status *status, const ghost_allocator *allocator);
/* Owes every member a new STATUS within `wait`. */
void ghost_status_announce(ghost_i3p *peer, ghost_time wait);
/* `member` is NULL for any other recipient. False if it did not fit. */
bool ghost_status_write(ghost_i3p *peer, i3p_member *member, wire_writer *writer);
void ghost_status_take(ghost_i3p *peer, const wire_datagram *datagram, const wire_signal *signal);

#endif
