/* Datagram numbers and echoes: duplicates, holes, reordering, loss and round trips. */
#include "common/minmax.h"
#include "state.h"

enum {
    LEAST_JITTER = 1000,
    DELAYS_IN_RUN = 128,
    DELAYS_TO_TRUST = 32,
    NUMBERS_IN_PAGE = 64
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
        const kept_link *back = kept_find_link(kept_game_of(kept->now), recipient, sender);
        *link = (kept_link){
            .sender = sender, .recipient = recipient, .stream = back ? back->stream : kept->stream_count++};
    }
    return link;
}

/* A link's map holds pages of places, which are half the size of pointers. A place is an index plus 1. */
static uint32_t *obtain_place(kept_trace *kept, kept_link *link, uint32_t number)
{
    uint32_t *page =
        kept_obtain(kept, &link->datagrams, number / NUMBERS_IN_PAGE, NUMBERS_IN_PAGE * sizeof *page);
    return page ? &page[number % NUMBERS_IN_PAGE] : NULL;
}

static kept_datagram *find_numbered(const kept_trace *kept, const kept_link *link, uint32_t number)
{
    const uint32_t *page = number_map_get(&link->datagrams, number / NUMBERS_IN_PAGE);
    uint32_t place = page ? page[number % NUMBERS_IN_PAGE] : 0;
    return place ? kept_datagram_at(kept, place - 1) : NULL;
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
    uint32_t *place = obtain_place(kept, link, number);
    if (!place)
        return;
    if (*place) {
        const kept_datagram *first = kept_datagram_at(kept, *place - 1);
        kept_rarities *rare = is_same(first, now) ? kept_obtain_rarities(kept, now) : NULL;
        /* The first whole copy is the original, or its contents would be taken for a duplicate's. */
        if (rare && first->captured < now->captured && now->captured == now->length) {
            rare->cut_copy = first;
            *place = now->index + 1;
        } else if (rare) {
            rare->original = first;
        }
        return;
    }
    *place = now->index + 1;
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

const kept_datagram *kept_echoed(const kept_datagram *datagram, const wire_header *header)
{
    const kept_game *game = header->number ? kept_game_of(datagram) : NULL;
    const kept_link *back = kept_find_link(game, header->recipient, header->sender);
    const kept_datagram *echoed = back ? find_numbered(game->kept, back, header->echo_number) : NULL;
    if (echoed && !kept_known_by(echoed, datagram))
        echoed = echoed->rare->cut_copy;
    return kept_known_by(echoed, datagram) && echoed->timestamp == header->echo_timestamp ? echoed : NULL;
}

/* The header says when the echoed datagram arrived, and that one says which of the sender's it answered. Both
 * times are on the sender's clock, so it does not matter where the capture was taken. */
static bool measure_round_trip(const wire_header *header, const kept_datagram *echoed, uint32_t *round_trip)
{
    if (!echoed || !echoed->has_echo)
        return false;
    *round_trip = (uint32_t)max_of(wire_signed(header->timestamp - header->echo_held - echoed->echo_due), 0);
    return true;
}

bool kept_round_trip(const kept_datagram *datagram, const wire_header *header, uint32_t *round_trip)
{
    return measure_round_trip(header, kept_echoed(datagram, header), round_trip);
}

void kept_add_to_link(kept_trace *kept)
{
    const wire_header *header = kept->in->header;
    kept_datagram *now = kept->now;
    kept_link *link = kept_game_of(now) && header->number
                          ? kept_obtain_link(kept, header->sender, header->recipient)
                          : NULL;
    if (!link)
        return;
    add_number(kept, link, header->number);

    kept_datagram *echoed = (kept_datagram *)kept_echoed(now, header);
    if (!echoed)
        return;
    now->is_first_echo = !echoed->echoed_in && !now->rare->original;
    if (now->is_first_echo)
        echoed->echoed_in = now->packet;
    measure_round_trip(header, echoed, &link->round_trip);
}

/* An echo names only the highest number that has come. So one that it passes over was lost, or overtaken,
 * only if the echo before was still being sent when that one was due. */
static void find_loss(kept_trace *kept, const kept_link *link, uint32_t below, int64_t longest_delay)
{
    uint32_t count = 0;
    for (; link->echoed + count + 1 < below; count++) {
        const kept_datagram *sent = find_numbered(kept, link, link->echoed + count + 1);
        if (!sent || sent->is_reordered || wire_signed(link->echoed_until - sent->timestamp) <= longest_delay)
            break;
    }
    const kept_listener *listener = &kept->settings.listener;
    if (count && listener->on_loss)
        listener->on_loss(listener->context, find_numbered(kept, link, link->echoed + 1), count);
}

static int64_t delays_weighed(const kept_link *link)
{
    return min_of(link->delay_count, DELAYS_IN_RUN);
}

static void add_delay(kept_link *link, int32_t delay)
{
    kept_delays *run = &link->delays[0];
    if (link->delay_count % DELAYS_IN_RUN == 0) {
        link->delays[1] = link->delay_count ? *run : (kept_delays){delay, delay};
        *run = (kept_delays){delay, delay};
    }
    link->delay_count += link->delay_count < UINT32_MAX;
    link->mean_delay =
        (int32_t)(link->mean_delay + ((int64_t)delay - link->mean_delay) / delays_weighed(link));
    *run = (kept_delays){(int32_t)min_of(run->shortest, delay), (int32_t)max_of(run->longest, delay)};
}

/* What a datagram can have taken between the last one echoed and one with this delay: little more than those
 * two, and, once many have been seen, little more than the slowest of them. */
static int64_t longest_likely_delay(const kept_link *link, int32_t delay)
{
    int64_t by_neighbours = max_of(delay, link->delay) + link->jitter + LEAST_JITTER;
    if (link->delay_count < DELAYS_TO_TRUST)
        return by_neighbours;
    int64_t longest = max_of(link->delays[0].longest, link->delays[1].longest);
    int64_t shortest = min_of(link->delays[0].shortest, link->delays[1].shortest);
    /* The next may pass them by more if they are few, or have a long tail: its end is overtaken, and so is
     * never echoed. */
    int64_t tail = max_of((longest - link->mean_delay) - (link->mean_delay - shortest), 0);
    return min_of(by_neighbours, longest + 8 * (longest - shortest) / delays_weighed(link) + tail);
}

void kept_add_receipt(kept_trace *kept)
{
    const wire_header *header = kept->in->header;
    const kept_peer *sender = kept_find_peer(kept_game_of(kept->now), header->recipient);
    kept_link *link = sender ? number_map_get(&sender->links, header->sender) : NULL;
    if (!link || !header->echo_number || header->echo_number < link->echoed || kept->now->is_reordered ||
        kept->now->rare->original)
        return;
    if (header->echo_number > link->echoed) {
        int32_t delay = (int32_t)wire_signed(header->timestamp - kept->now->echo_due);
        add_delay(link, delay);
        if (link->echoed) {
            link->jitter =
                (uint32_t)max_of(llabs((int64_t)delay - link->delay), link->jitter - link->jitter / 64);
            find_loss(kept, link, header->echo_number, longest_likely_delay(link, delay));
        }
        link->echoed = header->echo_number;
        link->echoed_timestamp = header->echo_timestamp;
        link->delay = delay;
    }
    link->echoed_until = header->timestamp;
}
