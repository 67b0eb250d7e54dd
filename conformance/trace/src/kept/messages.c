/* The copies of a message: first, repeated, retransmitted, needless and altered. */
#include "state.h"

/* These keep the time linear on any capture. 63 peers that each get a copy from 8 others stay below them. */
enum {
    MOST_VARIANTS = 8,
    MOST_COPIES_SEARCHED = 512
};

static kept_message *create(kept_trace *kept, const wire_message *copy, uint64_t digest, bool is_trusted)
{
    kept_message *message = kept_allocate(kept, sizeof *message);
    if (!message)
        return NULL;
    *message = (kept_message){.first_in = kept->now,
                              .digest = digest,
                              .number = copy->number,
                              .origin = copy->origin,
                              .channel = copy->channel,
                              .is_trusted = is_trusted};
    wire_ghost_message ghost;
    if (copy->channel == WIRE_CHANNEL_GHOST)
        kept_add_play(kept, message, copy->payload, &ghost);
    return message;
}

static kept_message *obtain(kept_trace *kept, const wire_message *copy)
{
    uint64_t digest = kept_digest(kept, copy->payload);
    kept_peer *origin = kept_obtain_peer(kept, copy->origin);
    void **slot = origin ? kept_slot(kept, &origin->messages, copy->number) : NULL;
    if (!slot)
        return NULL;
    kept_message *first = *slot;
    if (!first)
        return *slot = create(kept, copy, digest, true);

    size_t variants = 0;
    for (kept_message *known = first; known; known = known->variant, variants++)
        if (known->digest == digest && known->channel == copy->channel)
            return known;
    const kept_listener *listener = &kept->settings.listener;
    if (listener->on_altered_copy)
        listener->on_altered_copy(listener->context, copy, first);
    kept_message *variant = create(kept, copy, digest, true);
    if (variant && variants < MOST_VARIANTS) {
        variant->variant = first->variant;
        first->variant = variant;
    }
    return variant;
}

const kept_copy *kept_copy_in(const kept_datagram *datagram, const kept_message *message)
{
    kept_each_copy(copy, datagram)
        if (copy->message == message)
            return copy;
    return NULL;
}

/* `place` is an index plus 1, or 0 for none. */
static const kept_datagram *carrier_at(const kept_message *message, uint32_t place)
{
    return place ? kept_datagram_at(kept_game_of(message->first_in)->kept, place - 1) : NULL;
}

const kept_datagram *kept_carrier_before(const kept_message *message, const kept_datagram *later)
{
    return carrier_at(message, later ? kept_copy_in(later, message)->earlier_in : message->newest_in);
}

const kept_datagram *kept_repeat_of(const kept_datagram *datagram, const kept_copy *copy)
{
    const kept_datagram *earlier = carrier_at(copy->message, copy->earlier_in);
    for (size_t i = 0; earlier && i < MOST_COPIES_SEARCHED; i++) {
        if (earlier->recipient == datagram->recipient && earlier->sender == datagram->sender)
            return earlier;
        earlier = kept_carrier_before(copy->message, earlier);
    }
    return NULL;
}

/* I3P repeats on purpose, before anything is known to be lost. This tells the repeats that repair: the
 * recipient still lacks the message though it has echoed a datagram from after `before`, or that one has gone
 * unanswered for far longer than a round trip. */
static bool repairs_loss(const kept_datagram *now, const kept_datagram *before)
{
    const kept_link *link = kept_find_link(kept_game_of(now), now->sender, now->recipient);
    if (!link || !link->echoed)
        return false;
    int64_t patience = 2 * (int64_t)link->round_trip + kept_game_of(now)->parameters.ack_deadline;
    return wire_signed(link->echoed_timestamp - before->timestamp) > 0 ||
           (link->round_trip && wire_signed(now->timestamp - before->timestamp) > patience);
}

bool kept_add_copy(kept_trace *kept, kept_copy *copy, const wire_message *message, bool is_trusted)
{
    const kept_datagram *now = kept->now;
    kept_message *record = is_trusted ? obtain(kept, message) : create(kept, message, 0, false);
    if (!record)
        return false;
    copy->message = record;
    copy->payload_offset = (uint16_t)kept_offset(kept, message->payload.data);
    copy->payload_size = message->payload.size & 0x3ff;
    if (!is_trusted)
        return true;
    copy->earlier_in = record->newest_in;
    record->newest_in = now->index + 1;
    uint32_t entry = kept_entry(now, now->recipient, message->origin);
    uint32_t link = UINT32_C(1) << (now->recipient + 11 * now->sender) % 32;
    const kept_datagram *before = record->links & link ? kept_repeat_of(now, copy) : NULL;
    record->links |= link;
    copy->is_first = !copy->earlier_in;
    copy->is_repeat = before;
    copy->is_needless = entry != WIRE_NO_ENTRY && entry >= message->number;
    copy->is_retransmission =
        before && !copy->is_needless && entry != WIRE_NO_ENTRY && repairs_loss(now, before);
    return true;
}

const kept_message *kept_find_message(const kept_datagram *now, ghost_peer_id origin, uint32_t number)
{
    const kept_peer *peer = kept_find_peer(kept_game_of(now), origin);
    const kept_message *message = peer ? number_map_get(&peer->messages, number) : NULL;
    return message && kept_known_by(message->first_in, now) ? message : NULL;
}
