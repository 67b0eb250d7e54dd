/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Datagram numbers and echoes: duplicates, holes, reordering and round trips. */
#include "analysis/analysis.h"

enum {
    NUMBER_OFFSET = 14
};

static link_record *link_obtain(game_record *game, ghost_peer_id sender, ghost_peer_id recipient)
{
    return sparse_obtain(&peer_obtain(game, sender)->links, recipient, sizeof(link_record));
}

/* Merged captures can hold one datagram cut to two lengths. Then its header has to decide. */
static bool is_same(const datagram_record *a, const datagram_record *b)
{
    if (a->length != b->length)
        return false;
    if (a->captured == b->captured)
        return a->digest == b->digest;
    return a->timestamp == b->timestamp && a->echo_timestamp == b->echo_timestamp &&
           a->echo_held == b->echo_held;
}

static void observe_number(const datagram *self, link_record *link)
{
    datagram_record *record = self->record;
    uint32_t number = self->header.number;
    wire_bytes where = {self->bytes.data + NUMBER_OFFSET, sizeof number};
    void **slot = sparse_slot(&link->datagrams, number);
    if (*slot) {
        if (is_same(*slot, record)) {
            record->original = *slot;
            finding_add(self, E_DUPLICATE, where, "Duplicate datagram");
        }
        return;
    }
    *slot = record;
    if (number < link->highest) {
        record->fills_hole = number > link->lowest;
        finding_add(self, E_REORDERED, where, "Datagram out of order");
        return;
    }
    if (!link->highest)
        link->lowest = number;
    else
        record->missing = number - link->highest - 1;
    if (record->missing)
        finding_add(self, E_MISSING, where, "Earlier datagrams of this link are lost, late or not captured");
    link->highest = number;
}

void links_observe(const datagram *self)
{
    const wire_header *header = &self->header;
    datagram_record *record = self->record;
    record->length = header->length;
    record->captured = (uint16_t)self->bytes.size;
    record->digest = self->digest;
    record->timestamp = header->timestamp;
    record->has_echo = header->echo_number;
    record->echo_timestamp = header->echo_timestamp;
    record->echo_held = header->echo_held;
    if (!header->number)
        return;
    observe_number(self, link_obtain(record->game, header->sender, header->recipient));

    link_record *back = link_obtain(record->game, header->recipient, header->sender);
    datagram_record *echoed = sparse_get(&back->datagrams, header->echo_number);
    if (!echoed || echoed->timestamp != header->echo_timestamp)
        return;
    record->echoed = echoed;
    record->is_first_echo = !echoed->echoed_in && !record->original;
    if (record->is_first_echo)
        echoed->echoed_in = record->packet;
}

/* This datagram says when the echoed one arrived, and that one says which of the sender's it answered. Both
 * times are on the sender's clock, so it does not matter where the capture was taken. */
bool links_round_trip(const datagram *self, uint32_t *round_trip)
{
    const datagram_record *echoed = self->record->echoed;
    if (!echoed || !echoed->has_echo)
        return false;
    uint32_t arrival = self->header.timestamp - self->header.echo_held;
    int32_t time = wire_signed(arrival - echoed->echo_timestamp - echoed->echo_held);
    *round_trip = (uint32_t)MAX(time, 0);
    return true;
}
