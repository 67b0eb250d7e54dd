/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ties the copies of a message together: first, repeated, needless and altered. */
#include "analysis/analysis.h"

/* These keep the time linear on any capture. 63 peers that each get a copy from 8 others stay below them. */
enum {
    MOST_VARIANTS = 8,
    MOST_COPIES_SEARCHED = 512
};

static message_record *create(const datagram *self, const wire_message *message, uint64_t digest,
                              bool is_trusted)
{
    message_record *record = wmem_new(wmem_file_scope(), message_record);
    *record = (message_record){.first_in = self->record,
                               .digest = digest,
                               .number = message->number,
                               .origin = message->origin,
                               .channel = message->channel};
    if (message->channel == WIRE_CHANNEL_GHOST)
        play_observe(self, record, message->payload, is_trusted);
    return record;
}

static message_record *obtain(const datagram *self, const wire_message *message)
{
    uint64_t digest = trust_digest(message->payload);
    peer_record *origin = peer_obtain(self->record->game, message->origin);
    void **slot = sparse_slot(&origin->messages, message->number);
    message_record *first = *slot;
    if (!first)
        return *slot = create(self, message, digest, true);

    size_t variants = 0;
    for (message_record *known = first; known; known = known->variant, variants++)
        if (known->digest == digest && known->channel == message->channel)
            return known;
    finding_add(self, E_ALTERED, message->payload, "Message %u of peer %u differs from the copy in packet %u",
                message->number, message->origin, first->first_in->packet)
        ->evidence[0] = first->first_in->packet;
    message_record *variant = create(self, message, digest, true);
    if (variants < MOST_VARIANTS) {
        variant->variant = first->variant;
        first->variant = variant;
    }
    return variant;
}

static uint32_t packet_before_on_link(const copy_record *copy)
{
    const copy_record *earlier = copy->earlier;
    for (size_t i = 0; earlier && i < MOST_COPIES_SEARCHED; earlier = earlier->earlier, i++)
        if (earlier->sent_in->recipient == copy->sent_in->recipient &&
            earlier->sent_in->sender == copy->sent_in->sender)
            return earlier->sent_in->packet;
    return 0;
}

copy_record *messages_observe(const datagram *self, const wire_message *message, bool is_trusted)
{
    message_record *record = is_trusted ? obtain(self, message) : create(self, message, 0, false);
    copy_record *copy = wmem_new(wmem_file_scope(), copy_record);
    *copy = (copy_record){.earlier = record->newest_copy,
                          .message = record,
                          .sent_in = self->record,
                          .payload_offset = (uint16_t)datagram_offset(self, message->payload.data),
                          .payload_size = (uint16_t)message->payload.size,
                          .is_trusted = is_trusted};
    record->newest_copy = copy;
    if (is_trusted) {
        uint32_t entry = rows_entry(self->record, self->header.recipient, message->origin);
        copy->is_first = !copy->earlier;
        copy->repeat_of = packet_before_on_link(copy);
        copy->is_needless = entry != WIRE_NO_ENTRY && entry >= message->number;
    }
    return copy;
}

const message_record *messages_find(const datagram_record *now, ghost_peer_id origin, uint32_t number)
{
    peer_record *peer = peer_find(now->game, origin);
    const message_record *message = peer ? sparse_get(&peer->messages, number) : NULL;
    return message && known_by(message->first_in, now) ? message : NULL;
}
