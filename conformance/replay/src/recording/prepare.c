/* Puts a recording in order, finds where it begins, and refuses one that lacks too much. */
#include "recording/model.h"

#include <inttypes.h>

enum {
    /* A capture in which no link has come further than this began with the join, and may lack a little of it.
     */
    EARLY_NUMBER = 6,
    /* A heard bit may stay set for 2 s (LINK-7), so a shorter run of them may be from before the capture. */
    HEARD_SPAN = 2000000,
    WELCOME_SLACK = 200,
    LEAST_HOLES_REFUSED = 16
};

static int by_number(const void *left, const void *right)
{
    const recorded_datagram *a = left;
    const recorded_datagram *b = right;
    return a->number != b->number ? order_of(a->number, b->number) : order_of(a->packet, b->packet);
}

static int by_packet(const void *left, const void *right)
{
    const recorded_datagram *a = left;
    const recorded_datagram *b = right;
    return a->packet != b->packet ? order_of(a->packet, b->packet) : order_of(a->number, b->number);
}

static int by_time_sent(const void *left, const void *right)
{
    const recorded_datagram *a = left;
    const recorded_datagram *b = right;
    return a->sent != b->sent ? order_of(a->sent, b->sent) : by_packet(left, right);
}

static int by_time(const void *left, const void *right)
{
    const recorded_status *a = left;
    const recorded_status *b = right;
    return a->time != b->time ? order_of(a->time, b->time) : order_of(a->serial, b->serial);
}

static void sort_link(const recording *game, datagram_list *link)
{
    list_sort(link, by_number);
    size_t kept = 0;
    list_each(recorded_datagram, each, link) {
        each->sent += game->epoch;
        if (!kept || link->items[kept - 1].number != each->number)
            link->items[kept++] = *each;
    }
    link->count = kept;
}

static bool sort_all(recording *game)
{
    list_each(peer_slot, slot, &game->peers) {
        recorded_peer *peer = slot->peer;
        sort_link(game, &peer->incoming);
        sort_link(game, &peer->outgoing);
        sort_messages(peer);
        list_sort(&peer->statuses, by_time);
        list_each(recorded_message, message, &peer->messages)
            message->seen += game->epoch;
        list_each(recorded_datagram, each, &peer->outgoing) {
            recorded_datagram *in_time = list_add(&game->sent);
            recorded_datagram *in_file = list_add(&game->sent_in_file);
            if (!in_time || !in_file)
                return false;
            *in_time = *in_file = *each;
        }
    }
    list_sort(&game->sent, by_time_sent);
    list_sort(&game->sent_in_file, by_packet);
    return true;
}

/* The earliest time that the subject speaks of, in its first datagram or in its first message. */
static ghost_time first_known_time(const recording *game)
{
    ghost_time first = game->sent.count ? game->sent.items[0].sent : FAR_AHEAD;
    list_each(peer_slot, slot, &game->peers)
        list_each(recorded_datagram, each, &slot->peer->incoming)
            if (each->kind == ARRIVAL_ECHOED || !game->sent.count)
                first = min_of(first, each->arrival);
    const recorded_message *message = find_message(game->subject, 1);
    wire_ghost_message ghost;
    if (message && read_ghost(game->subject, message, &ghost))
        first = min_of(first, unwrap(ghost.timestamp, message->seen));
    return max_of(first, 0);
}

static bool begins_with_join(const recording *game)
{
    if (find_datagram(&game->server->incoming, 1))
        return true;
    list_each(peer_slot, slot, &game->peers) {
        const datagram_list *link = game->sent.count ? &slot->peer->outgoing : &slot->peer->incoming;
        if (link->count && link->items[0].number > EARLY_NUMBER &&
            link->items[0].sent < game->begin + HEARD_SPAN)
            return false;
    }
    return entry_at(game->subject, LONG_AGO) <= EARLY_NUMBER || find_message(game->subject, 1);
}

/* The subject's clock began at the `elapsed` of the first WELCOME that reached it. */
static void find_welcome(recording *game)
{
    ghost_time life = game->begin;
    ghost_time misfit = FAR_AHEAD; /* between the chosen one's `elapsed` and its place in the capture */
    list_each(recorded_datagram, each, &game->server->incoming) {
        wire_datagram welcome;
        if (each->number > GHOST_MAX_MEMBERS || ghost_wire_open(each->bytes, &welcome) != WIRE_OK ||
            welcome.handshake.elapsed > life)
            break;
        if (game->welcome && welcome.handshake.elapsed == game->begin)
            continue;
        /* A capture from its host shows that the chosen one came, though it then had nobody to send to. */
        if (misfit <= WELCOME_SLACK && misfit < llabs(each->arrival - welcome.handshake.elapsed))
            break;
        misfit = llabs(each->arrival - welcome.handshake.elapsed);
        if (game->welcome)
            game->welcome->kind = ARRIVAL_LOST;
        game->welcome = each;
        game->begin = each->arrival = welcome.handshake.elapsed;
        each->kind = ARRIVAL_ECHOED;
    }
}

static void find_span(recording *game)
{
    game->begin = game->sent.count ? game->sent.items[0].sent : first_known_time(game);
    game->has_join = begins_with_join(game);
    if (game->has_join) {
        game->begin = first_known_time(game);
        find_welcome(game);
    }
    game->end = game->sent.count ? game->sent.items[game->sent.count - 1].sent : game->begin;
    list_each(peer_slot, slot, &game->peers)
        list_each(recorded_datagram, each, &slot->peer->incoming)
            if (!game->sent.count)
                game->end = max_of(game->end, each->arrival);
}

static bool is_missed(const recording *game, const recorded_peer *peer)
{
    if (!is_other(game, peer) || peer->incoming.count)
        return false;
    list_each(recorded_datagram, each, &peer->outgoing)
        if (header_of(each).echo_number > header_of(peer->outgoing.items).echo_number + EARLY_NUMBER)
            return true;
    bool throughout = peer->heard_from <= game->begin && peer->heard_until >= game->end;
    return peer->heard_until - peer->heard_from > HEARD_SPAN || (throughout && !peer->outgoing.count);
}

static bool has_incoming_traffic(const recording *game, error_line *error)
{
    char missed[DIFFERENCE_TEXT_SIZE] = "";
    size_t missed_count = 0;
    size_t incoming = 0;
    list_each(peer_slot, slot, &game->peers) {
        size_t used = strlen(missed);
        if (is_missed(game, slot->peer))
            snprintf(missed + used, sizeof missed - used, "%s%u", missed_count++ ? ", " : "", slot->peer->id);
        incoming += slot->peer->incoming.count;
    }
    ghost_peer_id id = game->subject->id;
    if (game->cut_datagrams > incoming / 4)
        return error_set(error,
                         "%" PRIu64 " of the datagrams to peer %u are cut short; capture whole packets",
                         game->cut_datagrams, id);
    if (!incoming)
        return error_set(
            error, "the incoming traffic of peer %u is not in the capture; capture both directions", id);
    return !missed_count ||
           error_set(error,
                     "the incoming traffic of peer %u is not in the capture: it hears %s %s, of which there "
                     "is no datagram to it; use a capture from its own host",
                     id, missed_count > 1 ? "peers" : "peer", missed);
}

static bool has_enough_messages(const recording *game, error_line *error)
{
    size_t needed = 0;
    size_t holes = 0;
    list_each(peer_slot, slot, &game->peers) {
        list_each(recorded_message, each, &slot->peer->messages) {
            needed += each->needed && slot->peer != game->subject;
            holes += !each->payload.data && slot->peer != game->subject;
        }
    }
    return holes < LEAST_HOLES_REFUSED || holes <= needed / 2 ||
           error_set(error,
                     "most of the incoming traffic of peer %u is not in the capture: %zu of %zu messages",
                     game->subject->id, holes, needed);
}

static bool recover(recording *game)
{
    if (!arrivals_settle(game))
        return false;
    list_each(peer_slot, slot, &game->peers)
        if (!make_up_missing_messages(game, slot->peer))
            return false;
    list_each(peer_slot, slot, &game->peers)
        if (game->plays_ghost && is_other(game, slot->peer) && !profile_recover(game, slot->peer))
            return false;
    return commands_recover(game) && find_forwardings(game);
}

bool recording_prepare(recording *game, error_line *error)
{
    if (!sort_all(game) || !list_incoming_signals(game))
        return error_set(error, "out of memory");
    find_parameters(game);
    if (!evidence_read_rows(game, error))
        return false;
    timing_estimate(game);
    find_span(game);
    if (!has_incoming_traffic(game, error))
        return false;
    if (game->begin < 0 || game->end - game->begin > CASE_MAX_TIME - 3600 * INT64_C(1000000))
        return error_set(
            error, "the timestamps of peer %u span more than 23 hours; choose a part with --from and --to",
            game->subject->id);
    return evidence_bound_messages(game, error) && has_enough_messages(game, error) &&
           (recover(game) || error_set(error, "out of memory"));
}
