/* Datagram numbers and echoes: duplicates, holes, reordering and round trips. */
#include "common/minmax.h"
#include "state.h"

const kept_link *kept_find_link(const kept_game *game, ghost_peer_id sender, ghost_peer_id recipient)
{
    const kept_peer *peer = kept_find_peer(game, sender);
    return peer ? number_map_get(&peer->links, recipient) : NULL;
}

kept_link *kept_obtain_link(kept_trace *kept, ghost_peer_id sender, ghost_peer_id recipient)
{
    kept_peer *peer = kept_obtain_peer(kept, sender);
    kept_link *link = peer ? kept_obtain(kept, &peer->links, recipient, sizeof *link) : NULL;
    if (link && link->sender == link->recipient)
        *link = (kept_link){.sender = sender, .recipient = recipient};
    return link;
}

/* Merged captures can hold one datagram cut to two lengths. Then its header has to decide. */
static bool is_same(const kept_datagram *a, const kept_datagram *b)
{
    if (a->length != b->length)
        return false;
    if (a->captured == b->captured)
        return a->digest == b->digest;
    return a->timestamp == b->timestamp && a->echo_timestamp == b->echo_timestamp &&
           a->echo_held == b->echo_held;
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
        else if (is_same(first, now))
            now->original = first;
        return;
    }
    *slot = now;
    if (number < link->highest) {
        now->is_reordered = true;
        now->fills_hole = number > link->lowest;
        return;
    }
    if (link->highest)
        now->missing = number - link->highest - 1;
    else
        link->lowest = number;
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
    now->echoed = echoed;
    now->is_first_echo = !echoed->echoed_in && !now->original;
    if (now->is_first_echo)
        echoed->echoed_in = now->packet;
}

/* This datagram says when the echoed one arrived, and that one says which of the sender's it answered. Both
 * times are on the sender's clock, so it does not matter where the capture was taken. */
bool kept_round_trip(const kept_datagram *datagram, uint32_t *round_trip)
{
    const kept_datagram *echoed = datagram->echoed;
    if (!echoed || !echoed->has_echo)
        return false;
    uint32_t arrival = datagram->timestamp - datagram->echo_held;
    *round_trip = (uint32_t)max_of(wire_signed(arrival - echoed->echo_timestamp - echoed->echo_held), 0);
    return true;
}
