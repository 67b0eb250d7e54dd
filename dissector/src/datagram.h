/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One datagram of a packet as the codec reads it, for the time that the packet is being dissected. */
#ifndef GHOST_DISSECTOR_DATAGRAM_H
#define GHOST_DISSECTOR_DATAGRAM_H

#include "compat.h"

#include "wire/datagram.h"

typedef struct datagram_record datagram_record;

typedef struct datagram {
    struct datagram *next; /* glued after it */
    packet_info *pinfo;
    tvbuff_t *tvb;
    wire_bytes bytes; /* those captured */
    size_t size;      /* as sent */
    bool has_header, is_truncated;
    wire_header header;
    wire_status status; /* of a truncated datagram, that of its header */
    wire_fault fault;
    uint8_t faulty_signal;
    wire_bytes signals; /* those captured; the last may be cut */
    uint64_t digest;    /* of `bytes` */
    datagram_record *record;
} datagram;

/* The magic number and version. */
extern const uint8_t datagram_start[3];

/* Takes the datagram at `offset` of a UDP payload, where offload may have glued several together. */
void datagram_read(datagram *self, packet_info *pinfo, tvbuff_t *payload, int offset);
/* Extends `status` from the header to the whole. Only the first pass needs that. */
void datagram_check(datagram *self);

static inline size_t datagram_offset(const datagram *self, const uint8_t *byte)
{
    return (size_t)(byte - self->bytes.data);
}

static inline size_t datagram_mac_size(const datagram *self)
{
    return self->header.trust == GHOST_TRUST_OPEN ? 0 : WIRE_MAC_SIZE;
}

#endif
