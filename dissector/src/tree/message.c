/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The MESSAGE signal, and this copy's place in the message's journey. */
#include "tree/tree.h"

enum {
    MOST_FORWARDS_SHOWN = 64
};

static const kept_copy *copy_at(const cursor *at, const uint8_t *payload)
{
    kept_each_copy(copy, at->datagram->record)
        if (copy->payload_offset == datagram_offset(at->datagram, payload))
            return copy;
    return NULL;
}

static void show_forwards(cursor *at, const kept_message *message)
{
    /* The copies are kept newest first, and the oldest are the ones to show. */
    const kept_datagram *forwards[MOST_FORWARDS_SHOWN];
    size_t count = 0;
    for (const kept_datagram *carrier = kept_carrier_before(message, NULL); carrier != message->first_in;
         carrier = kept_carrier_before(message, carrier))
        if (carrier->sender != message->origin && !kept_copy_in(carrier, message)->is_repeat)
            forwards[count++ % MOST_FORWARDS_SHOWN] = carrier;
    for (size_t i = 1; i <= MIN(count, MOST_FORWARDS_SHOWN); i++) {
        const kept_datagram *forward = forwards[(count - i) % MOST_FORWARDS_SHOWN];
        derive_link(at, F_MESSAGE_FORWARDED_IN, forward);
        proto_item_append_text(at->item, " (by peer %u to peer %u)", forward->sender, forward->recipient);
    }
}

static void show_journey(cursor *at, const kept_copy *copy)
{
    const kept_datagram *record = at->datagram->record;
    const kept_message *message = copy->message;
    bool is_first = copy->is_first && !record->rare->original;
    derive_truth(at, F_MESSAGE_FIRST, (wire_bytes){0}, is_first);
    if (!is_first) {
        derive_link(at, F_MESSAGE_FIRST_IN, message->first_in);
        derive_duration(at, F_MESSAGE_AGE, message->first_in, record);
    } else if (cursor_wants(at, F_MESSAGE_FORWARDED_IN)) {
        show_forwards(at, message);
    }
    derive_truth(at, F_MESSAGE_REPEATED, (wire_bytes){0}, copy->is_repeat);
    if (copy->is_repeat && cursor_wants(at, F_MESSAGE_REPEAT_OF))
        derive_link(at, F_MESSAGE_REPEAT_OF, kept_repeat_of(record, copy));
    derive_truth(at, F_MESSAGE_NEEDLESS, (wire_bytes){0}, copy->is_needless);

    const kept_datagram *acknowledgement = kept_first_cover(kept_game_of(record), record->recipient, message);
    derive_link(at, F_MESSAGE_ACKED_IN, acknowledgement);
    if (acknowledgement && !kept_known_by(acknowledgement, record))
        derive_duration(at, F_MESSAGE_ACK_TIME, record, acknowledgement);
    proto_item_append_text(at->tree, "%s%s",
                           copy->is_retransmission ? ", retransmitted"
                           : copy->is_repeat       ? ", repeated"
                                                   : "",
                           copy->is_needless ? ", needless" : "");
}

void show_message(cursor *at, ghost_payload *cut)
{
    const datagram *self = at->datagram;
    const uint8_t *start = at->reader.at;
    ghost_peer_id origin = (ghost_peer_id)show_u16(at, F_MESSAGE_ORIGIN);
    if (!at->item)
        return;
    wire_bytes origin_bytes = cursor_since(at, start);
    uint32_t number = show_var(at, F_MESSAGE_SEQ);
    if (at->item) {
        proto_item_append_text(at->tree, " %u of peer %u", number, origin);
        if (cursor_wants(at, F_MESSAGE_ID))
            proto_item_set_generated(
                put_text(at, F_MESSAGE_ID, cursor_since(at, start),
                         wmem_strdup_printf(self->pinfo->pool, "%u:%u", origin, number)));
    }
    uint32_t channel = show_u8(at, F_MESSAGE_CHANNEL);
    size_t trailer = self->header.trust == GHOST_TRUST_SIGNED ? WIRE_SIGNATURE_SIZE : 0;
    wire_bytes payload = show_rest(at, F_MESSAGE_PAYLOAD, trailer);
    show_signature(at, F_MESSAGE_SIGNATURE);

    derive_truth(at, F_MESSAGE_FORWARDED, origin_bytes, origin != self->header.sender);
    if (origin != self->header.sender) {
        derive_number(at, F_MESSAGE_FORWARDED_BY, (wire_bytes){0}, self->header.sender);
        proto_item_append_text(at->tree, ", forwarded by peer %u", self->header.sender);
    }
    const kept_copy *copy = at->uncaptured ? NULL : copy_at(at, payload.data);
    if (copy && copy->message->is_trusted)
        show_journey(at, copy);
    if (at->uncaptured && channel == WIRE_CHANNEL_GHOST && payload.size)
        *cut = (ghost_payload){self,   NULL,    origin,
                               number, payload, at->uncaptured - MIN(at->uncaptured, trailer)};
}
