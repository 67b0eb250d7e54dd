/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "packet/datagram.h"

const uint8_t datagram_start[3] = {WIRE_MAGIC >> 8, WIRE_MAGIC & 0xff, WIRE_VERSION};

static opened_datagram opened;
static const datagram *opened_from;

/* A length field below the size of the payload means glue only if another datagram starts there. */
static bool is_followed(const datagram *self)
{
    size_t length = self->header.length;
    if (length <= WIRE_HEADER_SIZE || length + WIRE_HEADER_SIZE >= self->size)
        return false;
    return length >= self->bytes.size || memcmp(self->bytes.data + length, datagram_start,
                                                MIN(sizeof datagram_start, self->bytes.size - length)) == 0;
}

const opened_datagram *datagram_open(const datagram *self)
{
    wire_datagram *wire = &opened.wire;
    if (opened_from == self)
        return &opened;
    opened_from = self;
    /* A truncated datagram is opened too, for the fault in its header if it has one. */
    wire_status status = ghost_wire_open(self->bytes, wire);
    opened.status = self->is_truncated ? self->status : status;
    if (self->has_header && (self->is_truncated || status == WIRE_MALFORMED))
        opened.has_row = ghost_wire_salvage(wire, self->size);
    else
        opened.has_row = wire->kind == WIRE_MATRIX;
    return &opened;
}

void datagram_read(datagram *self, packet_info *pinfo, tvbuff_t *payload, size_t payload_size, int offset)
{
    int captured = tvb_captured_length_remaining(payload, offset);
    *self = (datagram){
        .pinfo = pinfo,
        .tvb = payload,
        .bytes = {tvb_get_ptr(payload, offset, captured), (size_t)captured},
        .size = payload_size - (size_t)offset,
    };
    opened_from = NULL; /* the next packet's datagram may have the same address */
    wire_fault fault;
    self->status = ghost_wire_read_header(self->bytes, &self->header, &fault);
    self->has_header = self->status != WIRE_FOREIGN && self->bytes.size >= WIRE_HEADER_SIZE;

    /* An ICMP quote and a lone first fragment are shorter than they were sent, and Wireshark cannot tell. */
    if (pinfo->flags.in_error_pkt || pinfo->fragmented)
        self->size = MAX(self->size, self->has_header ? self->header.length : (size_t)WIRE_HEADER_SIZE);
    if (self->has_header && is_followed(self)) {
        self->size = self->header.length;
        self->bytes.size = MIN(self->bytes.size, self->size);
    }
    if (offset || self->size != tvb_reported_length(payload))
        self->tvb = tvb_new_subset_length_caplen(payload, offset, (int)self->bytes.size, (int)self->size);

    self->is_truncated = self->bytes.size < self->size;
    if (self->is_truncated && !self->has_header && (self->status != WIRE_FOREIGN || captured < 3))
        self->status = WIRE_OK;

    if (self->has_header && self->size >= WIRE_HEADER_SIZE + datagram_mac_size(self)) {
        size_t end = MIN(self->bytes.size, self->size - datagram_mac_size(self));
        self->signals = (wire_bytes){self->bytes.data + WIRE_HEADER_SIZE, end - WIRE_HEADER_SIZE};
    }
}
