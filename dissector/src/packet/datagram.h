/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One datagram of a packet as the codec reads it, for the time that the packet is being dissected. */
#ifndef GHOST_DISSECTOR_DATAGRAM_H
#define GHOST_DISSECTOR_DATAGRAM_H

#include "explain/notes.h"
#include "fields/compat.h"
#include "wire/local.h"

typedef struct datagram {
    struct datagram *next; /* glued after it */
    packet_info *pinfo;
    tvbuff_t *tvb;
    wire_bytes bytes; /* those captured */
    size_t size;      /* as sent */
    bool has_header, is_truncated;
    wire_header header;
    wire_status status; /* of the header */
    wire_bytes signals; /* those captured; the last may be cut */
    const kept_datagram *record;
} datagram;

/* What the codec makes of it. One that is truncated or malformed has what could be salvaged. */
typedef struct opened_datagram {
    wire_status status; /* of a truncated datagram, that of its header */
    bool has_row;
    wire_datagram wire;
} opened_datagram;

/* The magic number and version. */
extern const uint8_t datagram_start[3];

/* Takes the datagram at `offset` of a UDP payload, where offload may have glued several together. */
void datagram_read(datagram *self, packet_info *pinfo, tvbuff_t *payload, size_t payload_size, int offset);
/* Valid until another datagram is read or opened. */
const opened_datagram *datagram_open(const datagram *self);

static inline size_t datagram_offset(const datagram *self, const uint8_t *byte)
{
    return (size_t)(byte - self->bytes.data);
}

static inline wire_bytes datagram_payload(const datagram *self, const kept_copy *copy)
{
    return (wire_bytes){self->bytes.data + copy->payload_offset, copy->payload_size};
}

/* For a signal of this datagram. Anywhere but after a JOIN or CHALLENGE, that type is unknown. */
static inline bool datagram_is_pipeline_signal(const datagram *self, uint8_t type)
{
    return type == WIRE_PIPELINE &&
           (*self->signals.data == WIRE_JOIN || *self->signals.data == WIRE_CHALLENGE);
}

/* Likewise, and so is one of another length. */
static inline bool datagram_is_local_signal(const datagram *self, uint8_t type, size_t size)
{
    uint8_t first = *self->signals.data;
    return type == WIRE_LOCAL && (size == WIRE_LOCAL_IPV4_SIZE || size == WIRE_LOCAL_IPV6_SIZE) &&
           (first == WIRE_JOIN || first == WIRE_REFRESH || first == WIRE_WELCOME);
}

/* Plain or pipelined. False unless the copy is of a readable Ghost message. */
static inline bool datagram_read_ghost(const datagram *self, const kept_copy *copy,
                                       wire_ghost_message *message)
{
    wire_bytes payload = datagram_payload(self, copy);
    return copy->message->play &&
           ghost_wire_read_game_message(payload, copy->message->origin,
                                        ghost_wire_message_is_pipelined(payload), message) == WIRE_OK;
}

static inline size_t datagram_mac_size(const datagram *self)
{
    return self->header.trust == GHOST_TRUST_OPEN ? 0 : WIRE_MAC_SIZE;
}

#endif
