/* The copies of a message: first, repeated, needless and altered. */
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

static uint32_t packet_before_on_link(const kept_copy *copy)
{
    const kept_copy *earlier = copy->earlier;
    for (size_t i = 0; earlier && i < MOST_COPIES_SEARCHED; earlier = earlier->earlier, i++)
        if (earlier->sent_in->recipient == copy->sent_in->recipient &&
            earlier->sent_in->sender == copy->sent_in->sender)
            return earlier->sent_in->packet;
    return 0;
}

kept_copy *kept_add_copy(kept_trace *kept, const wire_message *message, bool is_trusted)
{
    kept_message *record = is_trusted ? obtain(kept, message) : create(kept, message, 0, false);
    kept_copy *copy = record ? kept_allocate(kept, sizeof *copy) : NULL;
    if (!copy)
        return NULL;
    *copy = (kept_copy){.earlier = record->newest_copy,
                        .message = record,
                        .sent_in = kept->now,
                        .payload_offset = (uint16_t)kept_offset(kept, message->payload.data),
                        .payload_size = (uint16_t)message->payload.size};
    record->newest_copy = copy;
    if (is_trusted) {
        uint32_t entry = kept_entry(kept->now, kept->now->recipient, message->origin);
        copy->is_first = !copy->earlier;
        copy->repeat_of = packet_before_on_link(copy);
        copy->is_needless = entry != WIRE_NO_ENTRY && entry >= message->number;
    }
    return copy;
}

const kept_message *kept_find_message(const kept_datagram *now, ghost_peer_id origin, uint32_t number)
{
    const kept_peer *peer = kept_find_peer(now->game, origin);
    const kept_message *message = peer ? number_map_get(&peer->messages, number) : NULL;
    return message && kept_known_by(message->first_in, now) ? message : NULL;
}
