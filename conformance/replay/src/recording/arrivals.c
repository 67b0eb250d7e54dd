/* Makes the estimated arrivals agree with the evidence: a datagram that would have told the subject something
 * too soon was lost or late, and whatever the subject had must have been brought by one. */
#include "recording/model.h"

enum {
    /* Between a capture's tap and the process, or between two readings of one clock. */
    SLACK = 2000,
    LONGEST_STALL = 250000,
    /* The second round knows more of which messages were held up by the one before. */
    ROUNDS = 2
};

typedef void copy_visitor(const recorded_signal *signal, const recorded_peer *origin,
                          recorded_message *message);

static void visit_copy(const recording *game, const recorded_signal *signal, copy_visitor *visit)
{
    const recorded_peer *origin = find_peer(game, signal->peer);
    recorded_message *message = origin == game->subject ? NULL : find_message(origin, signal->number);
    if (message)
        visit(signal, origin, message);
}

static void visit_copies(const recording *game, copy_visitor *visit)
{
    list_each(recorded_signal, each, &game->copies)
        visit_copy(game, each, visit);
}

/* All that are in the same datagram as `one`. */
static void visit_copies_beside(const recording *game, const recorded_signal *one, copy_visitor *visit)
{
    const recorded_signal *each = one;
    while (each > game->copies.items && each[-1].datagram == one->datagram)
        each--;
    for (; each < game->copies.items + game->copies.count && each->datagram == one->datagram; each++)
        visit_copy(game, each, visit);
}

/* A message that was absent while the one before it was there cannot have arrived. */
static void note_absence(const recorded_signal *signal, const recorded_peer *origin,
                         recorded_message *message)
{
    recorded_datagram *copy = signal->datagram;
    const recorded_message *before = message > origin->messages.items ? message - 1 : NULL;
    bool is_next = before && before->number + 1 == message->number
                       ? min_of(before->had_by, before->consumed) <= message->absent_until
                       : message->needed;
    if (!is_next || message->started > message->absent_until || copy->arrival < message->started)
        return;
    copy->absent_until = max_of(copy->absent_until, message->absent_until);
    /* A real process can be held up between reading a datagram and acting on it. */
    if (copy->kind == ARRIVAL_ECHOED && message->timed && copy->arrival < message->had_by &&
        copy->arrival + LONGEST_STALL > message->had_by)
        copy->arrival = message->had_by;
}

static void hold_back(const recording *game, recorded_datagram *datagram)
{
    if (game->has_join && datagram != game->welcome)
        datagram->absent_until = max_of(datagram->absent_until, game->begin - 1);
    if (datagram->kind != ARRIVAL_ESTIMATED || datagram->arrival > datagram->absent_until)
        return;
    if (datagram->arrival + SLACK > datagram->absent_until)
        datagram->arrival = datagram->absent_until + 1;
    else
        datagram->kind = ARRIVAL_LOST;
}

static void note_supply(const recorded_signal *signal, const recorded_peer *origin, recorded_message *message)
{
    (void)origin;
    const recorded_datagram *copy = signal->datagram;
    if (copy->kind == ARRIVAL_LOST || copy->arrival < message->started || copy->arrival >= message->supplied)
        return;
    message->supplied = copy->arrival;
    message->carrier = copy->other;
    message->is_supplied_exactly = copy->kind == ARRIVAL_ECHOED;
}

static bool is_late(const recorded_message *message)
{
    return message->needed &&
           message->supplied > message->had_by + (message->is_supplied_exactly ? SLACK : 0);
}

static void note_candidate(const recorded_signal *signal, const recorded_peer *origin,
                           recorded_message *message)
{
    (void)origin;
    const recorded_datagram *copy = signal->datagram;
    const recorded_datagram *best = message->best_copy ? message->best_copy->datagram : NULL;
    /* One that is known to have come already is not free to move. */
    bool is_free =
        copy->kind == ARRIVAL_LOST || (copy->kind == ARRIVAL_ESTIMATED && copy->arrival > message->had_by);
    if (is_late(message) && is_free && copy->absent_until < message->had_by &&
        (!best || llabs(copy->arrival - message->had_by) < llabs(best->arrival - message->had_by)))
        message->best_copy = signal;
}

static void find_consumption(recorded_peer *origin)
{
    ghost_time time = LONG_AGO;
    list_each(recorded_message, each, &origin->messages) {
        if (each->needed)
            time = max_of(time, max_of(is_late(each) ? each->had_by : each->supplied, each->started));
        each->consumed = each->had_by == FAR_AHEAD ? FAR_AHEAD : time;
    }
}

static void settle_once(recording *game)
{
    visit_copies(game, note_absence);
    list_each(peer_slot, slot, &game->peers) {
        list_each(recorded_datagram, each, &slot->peer->incoming)
            hold_back(game, each);
        list_each(recorded_message, each, &slot->peer->messages) {
            each->supplied = FAR_AHEAD;
            each->best_copy = NULL;
        }
    }
    visit_copies(game, note_supply);
    visit_copies(game, note_candidate);
    list_each(peer_slot, slot, &game->peers) {
        list_each(recorded_message, each, &slot->peer->messages) {
            recorded_datagram *copy = each->best_copy ? each->best_copy->datagram : NULL;
            if (!copy || !is_late(each) || (copy->kind != ARRIVAL_LOST && copy->arrival <= each->had_by))
                continue;
            timing_bring_forward(copy, each->had_by, each->timed);
            visit_copies_beside(game, each->best_copy, note_supply);
        }
        find_consumption(slot->peer);
    }
}

static bool supplement_messages(recording *game, recorded_peer *origin)
{
    ghost_peer_id carrier = origin->id;
    ghost_time before = LONG_AGO;
    list_each(recorded_message, each, &origin->messages) {
        carrier = each->carrier && !is_late(each) ? each->carrier : carrier;
        if (is_late(each)) {
            ghost_time middle = each->had_by - (each->had_by - max_of(each->absent_until, before)) / 2;
            bool is_bounded = !each->timed && each->absent_until > LONG_AGO;
            each->supplied = max_of(is_bounded ? middle : each->had_by, each->started);
        } else if (!each->needed || each->supplied > each->started) {
            before = each->consumed;
            continue;
        }
        /* The same instant as the start is sent again too, since it may be a moment before it. */
        supplement *added = list_add(&game->supplements);
        if (!added)
            return false;
        *added = (supplement){each->supplied, SUPPLEMENT_MESSAGE, false,
                              carrier,        origin->id,         (uint32_t)each->number};
        before = each->supplied;
    }
    find_consumption(origin);
    return true;
}

static void note_introduction(recorded_peer *peer, const recorded_datagram *datagram)
{
    if (peer && datagram->kind != ARRIVAL_LOST)
        peer->introduced = min_of(peer->introduced, datagram->arrival);
}

static bool supplement_introduction(recording *game, const recorded_peer *peer)
{
    ghost_time known = FAR_AHEAD;
    list_each(entry_span, span, &peer->spans)
        if (span->entry != ENTRY_ABSENT)
            known = min_of(known, span->first);
    if (known == FAR_AHEAD)
        return true;
    list_each(recorded_datagram, each, &peer->incoming)
        if (each->kind == ARRIVAL_ECHOED)
            known = min_of(known, each->arrival);
    list_each(recorded_message, each, &peer->messages)
        if (each->needed && each->started > LONG_AGO)
            known = min_of(known, each->started);
    if (peer->introduced <= known)
        return true;
    supplement *added = list_add(&game->supplements);
    if (added)
        *added = (supplement){known, SUPPLEMENT_INTRODUCTION, false, WIRE_SERVER, peer->id, 0};
    return added != NULL;
}

static int in_order_of_sending(const void *left, const void *right)
{
    const supplement *a = left;
    const supplement *b = right;
    if (a->time != b->time)
        return order_of(a->time, b->time);
    if (a->kind != b->kind)
        return order_of(a->kind, b->kind);
    return a->origin != b->origin ? order_of(a->origin, b->origin) : order_of(a->number, b->number);
}

bool arrivals_settle(recording *game)
{
    list_each(peer_slot, slot, &game->peers)
        list_each(recorded_message, each, &slot->peer->messages)
            each->consumed = FAR_AHEAD;
    for (int round = 0; round < ROUNDS; round++)
        settle_once(game);
    list_each(peer_slot, slot, &game->peers)
        list_each(recorded_datagram, each, &slot->peer->incoming)
            if (game->trust != GHOST_TRUST_SIGNED)
                note_introduction(slot->peer, each);
    list_each(recorded_signal, member, &game->members)
        note_introduction(find_peer(game, member->peer), member->datagram);
    list_each(peer_slot, slot, &game->peers)
        if (is_other(game, slot->peer) &&
            !(supplement_introduction(game, slot->peer) && supplement_messages(game, slot->peer)))
            return false;
    list_sort(&game->supplements, in_order_of_sending);
    return true;
}
