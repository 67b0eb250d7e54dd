/* When each datagram reached the subject.
 *
 * The capture cannot say: it may be from another host or from several, its clock may jump, and it shows
 * datagrams that were lost further on. The subject's echoes give the exact time of most. The rest are placed
 * by their echoed neighbours on the link. */
#include "recording/model.h"

enum {
    /* Game clocks agree better than this, so a larger difference is a jump of the capture's. */
    JUMP = 500000,
    LONGEST_ROUND_TRIP = 60000000
};

static void read_echoes(recorded_peer *peer)
{
    size_t next = 0;
    ghost_time absent_until = LONG_AGO;
    list_each(recorded_datagram, answer, &peer->outgoing) {
        wire_header header = header_of(answer);
        recorded_datagram *echoed = find_datagram(&peer->incoming, header.echo_number);
        if (echoed && echoed->kind != ARRIVAL_ECHOED && (uint32_t)echoed->sent == header.echo_timestamp) {
            echoed->kind = ARRIVAL_ECHOED;
            echoed->arrival = answer->sent - header.echo_held;
        }
        /* LINK-3: nothing above the echo had been accepted. An empty one may also follow a removal. */
        if (!header.echo_number && next)
            continue;
        for (; next < peer->incoming.count && peer->incoming.items[next].number <= header.echo_number; next++)
            peer->incoming.items[next].absent_until = absent_until;
        absent_until = answer->sent;
    }
    for (; next < peer->incoming.count; next++)
        peer->incoming.items[next].absent_until = absent_until;
}

/* By the subject's own datagrams, which were captured as they were sent. */
static ghost_time by_own_datagrams(const recording *game, const recorded_datagram *datagram,
                                   ghost_time otherwise)
{
    size_t rank = list_rank(&game->sent_in_file, packet, datagram->packet);
    for (size_t i = rank ? rank - 1 : 0; i <= rank && i < game->sent_in_file.count; i++) {
        const recorded_datagram *own = &game->sent_in_file.items[i];
        ghost_time estimate = own->sent + (datagram->seen - own->seen);
        if (llabs(estimate - otherwise) < 4 * JUMP)
            return estimate;
    }
    return otherwise;
}

/* Whether the capture's clock explains the echoed arrivals better than the sender's does. It does if the
 * capture was taken near the subject. */
static bool capture_is_nearer(const datagram_list *link)
{
    int64_t votes = 0;
    const recorded_datagram *before = NULL;
    list_each(recorded_datagram, each, link) {
        if (each->kind != ARRIVAL_ECHOED)
            continue;
        if (before) {
            ghost_time apart = each->arrival - before->arrival;
            votes += order_of(llabs(apart - (each->sent - before->sent)),
                              llabs(apart - (each->seen - before->seen)));
        }
        before = each;
    }
    return votes >= 0;
}

static ghost_time by_neighbours(const recorded_datagram *datagram, const recorded_datagram *before,
                                const recorded_datagram *after, bool by_capture)
{
    bool after_is_nearer = !before || (after && after->sent - datagram->sent < datagram->sent - before->sent);
    const recorded_datagram *neighbours[] = {after_is_nearer ? after : before,
                                             after_is_nearer ? before : after};
    ghost_time by_sender = neighbours[0]->arrival + (datagram->sent - neighbours[0]->sent);
    for (size_t i = 0; by_capture && i < 2 && neighbours[i]; i++) {
        ghost_time estimate = neighbours[i]->arrival + (datagram->seen - neighbours[i]->seen);
        if (llabs(estimate - by_sender) < JUMP)
            return estimate;
    }
    return by_sender;
}

static void estimate_link(const recording *game, datagram_list *link)
{
    bool by_capture = capture_is_nearer(link);
    const recorded_datagram *before = NULL;
    size_t next = 0;
    for (size_t i = 0; i < link->count; i++) {
        recorded_datagram *each = &link->items[i];
        while (next < link->count && (next < i || link->items[next].kind != ARRIVAL_ECHOED))
            next++;
        const recorded_datagram *after = next < link->count ? &link->items[next] : NULL;
        if (after == each)
            before = each;
        else if (before || after)
            each->arrival = by_neighbours(each, before, after, by_capture);
        else
            each->arrival = by_own_datagrams(game, each, each->sent);
    }
}

void timing_estimate(recording *game)
{
    list_each(peer_slot, slot, &game->peers) {
        if (is_other(game, slot->peer))
            read_echoes(slot->peer);
        estimate_link(game, &slot->peer->incoming);
    }
    list_each(recorded_datagram, stray, &game->strays)
        stray->arrival =
            by_own_datagrams(game, stray, recording_time_of_packet(game, (uint64_t)stray->packet));
}

void timing_bring_forward(recorded_datagram *datagram, ghost_time by, bool exactly)
{
    datagram->kind = ARRIVAL_ESTIMATED;
    datagram->arrival = exactly ? by : min_of(max_of(datagram->arrival, datagram->absent_until + 1), by);
}

ghost_time round_trip_of(const recorded_datagram *datagram)
{
    wire_header header = header_of(datagram);
    ghost_time time = datagram->arrival - unwrap(header.echo_timestamp, datagram->arrival) - header.echo_held;
    return header.echo_number && datagram->kind != ARRIVAL_LOST ? min_of(max_of(time, 1), LONGEST_ROUND_TRIP)
                                                                : 0;
}
