/* Broadcasting, taking and delivering messages (spec/i3p.md, Delivery). */
#ifndef GHOST_I3P_DELIVERY_H
#define GHOST_I3P_DELIVERY_H

#include "i3p/queue.h"
#include "i3p/slots.h"
#include "wire/datagram.h"

typedef struct i3p_delivery {
    i3p_queue queue;         /* of the own messages */
    ghost_time broadcast_at; /* of the newest */
    size_t early_count;      /* messages held beyond an entry, of all origins */
} i3p_delivery;

void ghost_delivery_init(i3p_delivery *delivery);
ghost_result ghost_delivery_broadcast(ghost_i3p *peer, uint8_t channel, wire_bytes payload);
/* `origin` is NULL if it is no member. */
bool ghost_delivery_would_take(const ghost_i3p *peer, const i3p_member *origin, uint32_t number);
/* Puts a block in `block` if the MESSAGE will need one. False if there is no memory. */
bool ghost_delivery_prepare(ghost_i3p *peer, const wire_signal *signal, i3p_message **block);
/* Clears `block` if it uses it. True if the message was needed and none is missing before it. */
bool ghost_delivery_take(ghost_i3p *peer, const wire_signal *signal, i3p_message **block,
                         ghost_peer_id sender);
void ghost_delivery_start(ghost_i3p *peer, i3p_member *origin, uint32_t mark);
/* Gives up waiting for all up to `number`, and reports the gaps. */
void ghost_delivery_skip(ghost_i3p *peer, i3p_member *origin, uint32_t number);
/* Call it when the origin is removed. */
void ghost_delivery_drop_early(i3p_delivery *delivery, const i3p_member *origin);
/* Whether a broadcast on the application's channel would be refused. */
bool ghost_delivery_is_full(ghost_i3p *peer);
/* Makes the next message of a broadcast that was accepted. */
ghost_result ghost_delivery_add(ghost_i3p *peer, uint8_t channel, wire_bytes payload);

#endif
