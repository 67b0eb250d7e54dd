/* Datagram numbers and echoes: duplicates, holes, reordering, loss and round trips. */
#include "common/minmax.h"
#include "state.h"

enum {
    LEAST_JITTER = 1000
};

const kept_link *kept_find_link(const kept_game *game, ghost_peer_id sender, ghost_peer_id recipient)
{
    const kept_peer *peer = kept_find_peer(game, sender);
    return peer ? number_map_get(&peer->links, recipient) : NULL;
}

kept_link *kept_obtain_link(kept_trace *kept, ghost_peer_id sender, ghost_peer_id recipient)
{
    kept_peer *peer = kept_obtain_peer(kept, sender);
    kept_link *link = peer ? kept_obtain(kept, &peer->links, recipient, sizeof *link) : NULL;
    if (link && link->sender == link->recipient) {
        const kept_link *back = kept_find_link(kept->now->game, recipient, sender);
        *link = (kept_link){
            .sender = sender, .recipient = recipient, .stream = back ? back->stream : kept->stream_count++};
    }
    return link;
}

/* Merged captures can hold one datagram cut to two lengths. Then its header has to decide. */
static bool is_same(const kept_datagram *a, const kept_datagram *b)
{
    if (a->length != b->length)
        return false;
    if (a->captured == b->captured)
        return a->digest == b->digest;
    return a->timestamp == b->timestamp && a->echo_due == b->echo_due;
}

static void add_number(kept_trace *kept, kept_link *link, uint32_t number)
{
    kept_datagram *now = kept->now;
    void **slot = kept_slot(kept, &link->datagrams, number);
    if (!slot)
        return;
    if (*slot) {
        kept_datagram *first = *slot;
        /* The first whole copy is the original, or its contents would be taken for a duplicate's. */
        if (is_same(first, now) && first->captured < now->captured && now->captured == now->length)
            *slot = now;
        else if (is_same(first, now) && kept_obtain_rarities(kept, now))
            kept_obtain_rarities(kept, now)->original = first;
        return;
    }
    *slot = now;
    if (number < link->highest) {
        now->is_reordered = true;
        now->fills_hole = number > link->lowest;
        return;
    }
    if (!link->highest)
        link->lowest = number;
    else if (number > link->highest + 1 && kept_obtain_rarities(kept, now))
        kept_obtain_rarities(kept, now)->missing = number - link->highest - 1;
    link->highest = number;
}

void kept_add_to_link(kept_trace *kept)
{
    const wire_header *header = kept->in->header;
    kept_datagram *now = kept->now;
    kept_link *link =
        now->game && header->number ? kept_obtain_link(kept, header->sender, header->recipient) : NULL;
    if (!link)
        return;
    add_number(kept, link, header->number);

    const kept_link *back = kept_find_link(now->game, header->recipient, header->sender);
    kept_datagram *echoed = back ? number_map_get(&back->datagrams, header->echo_number) : NULL;
    if (!echoed || echoed->timestamp != header->echo_timestamp)
        return;
    now->echoed = echoed->index + 1;
    now->is_first_echo = !echoed->echoed_in && !now->rare->original;
    if (now->is_first_echo)
        echoed->echoed_in = now->packet;
    kept_round_trip(now, header, &link->round_trip);
}

/* An echo names only the highest number that has come. So one that it passes over was lost, or overtaken,
 * only if the echo before was still being sent when that one was due. */
static void find_loss(kept_trace *kept, const kept_link *link, uint32_t below, int64_t longest_delay)
{
    uint32_t count = 0;
    for (; link->echoed + count + 1 < below; count++) {
        const kept_datagram *sent = number_map_get(&link->datagrams, link->echoed + count + 1);
        if (!sent || sent->is_reordered || wire_signed(link->echoed_until - sent->timestamp) <= longest_delay)
            break;
    }
    const kept_listener *listener = &kept->settings.listener;
    if (count && listener->on_loss)
        listener->on_loss(listener->context, number_map_get(&link->datagrams, link->echoed + 1), count);
}

void kept_add_receipt(kept_trace *kept)
{
    const wire_header *header = kept->in->header;
    const kept_peer *sender = kept_find_peer(kept->now->game, header->recipient);
    kept_link *link = sender ? number_map_get(&sender->links, header->sender) : NULL;
    if (!link || !header->echo_number || header->echo_number < link->echoed || kept->now->is_reordered ||
        kept->now->rare->original)
        return;
    if (header->echo_number > link->echoed) {
        int32_t delay = (int32_t)wire_signed(header->timestamp - kept->now->echo_due);
        if (link->echoed) {
            link->jitter =
                (uint32_t)max_of(llabs((int64_t)delay - link->delay), link->jitter - link->jitter / 64);
            find_loss(kept, link, header->echo_number,
                      max_of(delay, link->delay) + link->jitter + LEAST_JITTER);
        }
        link->echoed = header->echo_number;
        link->echoed_timestamp = header->echo_timestamp;
        link->delay = delay;
    }
    link->echoed_until = header->timestamp;
}

const kept_datagram *kept_echoed(const kept_datagram *datagram)
{
    return datagram->echoed ? kept_datagram_at(datagram->game->kept, datagram->echoed - 1) : NULL;
}

/* This datagram says when the echoed one arrived, and that one says which of the sender's it answered. Both
 * times are on the sender's clock, so it does not matter where the capture was taken. */
bool kept_round_trip(const kept_datagram *datagram, const wire_header *header, uint32_t *round_trip)
{
    const kept_datagram *echoed = kept_echoed(datagram);
    if (!echoed || !echoed->has_echo)
        return false;
    *round_trip = (uint32_t)max_of(wire_signed(header->timestamp - header->echo_held - echoed->echo_due), 0);
    return true;
}
