/* Which datagrams of a link were lost. An echo names the highest that has arrived, so it proves that one to
 * have come, and those above it that were due by then to be lost. Of the rest it says nothing. A capture at
 * the far end shows loss as holes in the numbers. */
#include "cause/link.h"

enum {
    BEFORE = 1500 * MILLISECOND,
    AFTER = 3 * SECOND,
    OVERDUE = 500 * MILLISECOND, /* with nothing after it to show the delay */
    MOST_FATES = 4096,
    SHORTEST_OUTAGE = 6, /* datagrams */
    LONGEST_BURST = 100 * MILLISECOND,
    NEIGHBOURS = 40,
    ECHOES_AROUND = 6, /* on either side */
    MOST_RECEIPTS_AROUND = 256
};

static const double sound_loss = 0.08; /* a stretch of loss ends where the share falls below this */
static const double heavy_excess = 4;  /* datagrams lost beyond that share */

typedef enum fate_kind {
    FATE_UNKNOWN,
    FATE_ARRIVED,
    FATE_LOST,
    FATE_HOLE
} fate_kind;

typedef struct fate {
    ghost_time time;
    fate_kind kind;
} fate;

typedef struct fates {
    size_t count, holes, lost, missed; /* the last: echoed, and yet not in the capture */
    fate items[MOST_FATES];
} fates;

static void add_fate(fates *all, ghost_time time, fate_kind kind)
{
    if (all->count < MOST_FATES)
        all->items[all->count++] = (fate){time, kind};
    all->holes += kind == FATE_HOLE;
    all->lost += kind == FATE_LOST;
}

/* What a datagram of this time may take, going by the echoes around it. Jitter lets the slowest datagrams be
 * overtaken, and those are never echoed: so allow twice the spread. */
static ghost_time longest_delay(const recent_link *link, uint32_t number, size_t cursor, ghost_time least)
{
    ghost_time longest = least;
    ghost_time second = least; /* one straggler is not jitter */
    for (int step = -1; step <= 1; step += 2) {
        uint32_t last = number;
        size_t echoed = 0;
        size_t i = cursor - (step < 0);
        for (size_t n = 0; n < MOST_RECEIPTS_AROUND && i < link->receipts.count && echoed < ECHOES_AROUND;
             n++, i += (size_t)step) {
            const recent_receipt *receipt = &link->receipts.items[i];
            if (receipt->number == last)
                continue;
            echoed++;
            last = receipt->number;
            second = max_of(second, min_of(longest, receipt_delay(receipt)));
            longest = max_of(longest, receipt_delay(receipt));
        }
    }
    return 2 * second - least;
}

static ghost_time least_delay(const recent_link *link)
{
    ghost_time least = TRACE_FAR_OFF;
    list_each(const recent_receipt, receipt, &link->receipts)
        least = min_of(least, receipt_delay(receipt));
    return least;
}

/* The first receipt from this time on, or NULL. */
static const recent_receipt *receipt_from(const recent_link *link, ghost_time time)
{
    size_t rank = list_rank(&link->receipts, time, time - 1);
    return rank < link->receipts.count ? &link->receipts.items[rank] : NULL;
}

static bool is_echoed(const recent_link *link, uint32_t number, size_t *cursor)
{
    while (*cursor < link->receipts.count && link->receipts.items[*cursor].number < number)
        ++*cursor;
    return *cursor < link->receipts.count && link->receipts.items[*cursor].number == number;
}

/* The recipient still echoed an older one when this was due. */
static bool is_overdue(const recent_link *link, const recent_datagram *sent, size_t cursor, ghost_time least)
{
    ghost_time delay = longest_delay(link, sent->number, cursor, least);
    bool has_later = cursor < link->receipts.count;
    const recent_receipt *due = receipt_from(link, sent->time + delay + (has_later ? MILLISECOND : OVERDUE));
    return due && due->number < sent->number;
}

static void add_holes(fates *all, const recent_link *link, const recent_datagram *before,
                      const recent_datagram *after, ghost_time least, size_t *cursor)
{
    ghost_time delay = longest_delay(link, before->number, *cursor, least);
    uint32_t count = after->number - before->number - 1;
    ghost_time length = after->time - before->time;
    /* A capture that paused has a long hole too, but no receipt from that time. */
    const recent_receipt *meanwhile = receipt_from(link, before->time + length / 2);
    if (count > MOST_FATES / 2 ||
        (count >= SHORTEST_OUTAGE && (!meanwhile || meanwhile->time > after->time + max_of(delay, 0))))
        return;
    for (uint32_t i = 1; i <= count; i++) {
        bool was_missed = is_echoed(link, before->number + i, cursor);
        all->missed += was_missed;
        add_fate(all, before->time + length * i / (count + 1), was_missed ? FATE_ARRIVED : FATE_HOLE);
    }
}

static void find_fates(fates *all, const recent_link *link, ghost_time from, ghost_time to)
{
    ghost_time least = least_delay(link);
    const recent_datagram *before = NULL;
    size_t cursor = 0;
    size_t first = list_rank(&link->datagrams, time, from);
    for (size_t i = first ? first - 1 : 0; i < link->datagrams.count && !(before && before->time > to); i++) {
        const recent_datagram *sent = &link->datagrams.items[i];
        if (before && sent->number <= before->number)
            continue;
        if (before && sent->number > before->number + 1)
            add_holes(all, link, before, sent, least, &cursor);
        add_fate(all, sent->time,
                 is_echoed(link, sent->number, &cursor)  ? FATE_ARRIVED
                 : is_overdue(link, sent, cursor, least) ? FATE_LOST
                                                         : FATE_UNKNOWN);
        before = sent;
    }
}

/* Leaves only those that arrived and those that were lost. */
static void settle(fates *all)
{
    bool holes_are_loss = all->missed * 5 <= all->holes;
    bool is_far_end = holes_are_loss && all->holes > 2 * all->lost;
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        fate one = all->items[i];
        if (one.kind == FATE_HOLE)
            one.kind = holes_are_loss ? FATE_LOST : FATE_UNKNOWN;
        else if (is_far_end)
            one.kind = FATE_ARRIVED;
        if (one.kind != FATE_UNKNOWN)
            all->items[kept++] = one;
    }
    all->count = kept;
}

static size_t count_lost(const fates *all, size_t first, size_t end)
{
    size_t lost = 0;
    for (size_t i = first; i < end && i < all->count; i++)
        lost += all->items[i].kind == FATE_LOST;
    return lost;
}

/* How far to go from `anchor`, one way, to take in the most loss beyond the share `usual`. */
static size_t reach(const fates *all, size_t anchor, int step, double usual)
{
    size_t best = anchor;
    double best_sum = 0;
    double sum = 0;
    for (size_t i = anchor + (size_t)step; i < all->count; i += (size_t)step) {
        sum += (all->items[i].kind == FATE_LOST) - usual;
        if (sum > best_sum) {
            best_sum = sum;
            best = i;
        }
    }
    return best;
}

static void take_stretch(link_loss *loss, const fates *all, size_t first, size_t last)
{
    loss->lost = count_lost(all, first, last + 1);
    loss->counted = last + 1 - first;
    loss->from = all->items[first].time;
    loss->to = all->items[last].time;
}

/* A link that always loses a little has unlucky stretches too. */
static bool stands_out(const link_loss *stretch, const fates *all)
{
    size_t outside = all->count - stretch->counted;
    double usual = outside < 2 * (size_t)NEIGHBOURS
                       ? 0
                       : (double)(count_lost(all, 0, all->count) - stretch->lost) / (double)outside;
    double by_chance = 3 * usual < sound_loss       ? sound_loss
                       : 3 * usual < 2 * sound_loss ? 3 * usual
                                                    : 2 * sound_loss;
    return (double)stretch->lost - by_chance * (double)stretch->counted >= heavy_excess;
}

static bool find_outage(link_loss *loss, const fates *all, ghost_time from, ghost_time to)
{
    for (size_t first = 0, end; first < all->count; first = end + 1) {
        for (end = first; end < all->count && all->items[end].kind == FATE_LOST;)
            end++;
        if (end - first < SHORTEST_OUTAGE ||
            all->items[end - 1].time - all->items[first].time < LONGEST_BURST ||
            all->items[first].time > to || all->items[end - 1].time < from ||
            count_lost(all, first > NEIGHBOURS ? first - NEIGHBOURS : 0, first) > NEIGHBOURS / 8 ||
            count_lost(all, end, end + NEIGHBOURS) > NEIGHBOURS / 8)
            continue;
        take_stretch(loss, all, first, end - 1);
        return loss->is_outage = true;
    }
    return false;
}

/* The recipient goes on echoing one old datagram, while the sender is known to be running. */
static bool never_resumes(link_loss *loss, const recent_game *game, const recent_link *link, ghost_time to)
{
    const recent_receipt *newest = &link->receipts.items[link->receipts.count - 1];
    const recent_peer *sender = recent_find_peer(game, (ghost_peer_id)link->sender);
    if (newest->held < OVERDUE || newest->sent > to || !sender || sender->alive_at < newest->sent + OVERDUE)
        return false;
    *loss = (link_loss){.is_known = true, .is_outage = true, .from = newest->sent, .to = newest->time};
    return true;
}

link_loss measure_loss(const recent_game *game, const recent_link *link, ghost_time from, ghost_time to)
{
    link_loss loss = {0};
    if (!link || !link->receipts.count)
        return loss;
    fates all;
    all.count = all.holes = all.lost = all.missed = 0;
    find_fates(&all, link, from - BEFORE, to + AFTER);
    settle(&all);
    size_t anchor = all.count;
    for (size_t i = 0; i < all.count && all.items[i].time <= to; i++) {
        loss.touches_span |= all.items[i].time >= from && all.items[i].kind == FATE_LOST;
        anchor = loss.touches_span && all.items[i].kind != FATE_LOST ? anchor : i;
    }
    loss.is_known = anchor < all.count && all.items[all.count - 1].time >= from;
    if (loss.is_known && find_outage(&loss, &all, from, to))
        return loss;
    if (loss.is_known) {
        take_stretch(&loss, &all, reach(&all, anchor, -1, sound_loss), reach(&all, anchor, 1, sound_loss));
        loss.is_heavy = stands_out(&loss, &all);
        /* Again, so that the sound link on either side does not thin the share out. */
        double half = loss_share(&loss) / 2;
        if (loss.is_heavy)
            take_stretch(&loss, &all, reach(&all, anchor, -1, half), reach(&all, anchor, 1, half));
        else
            take_stretch(&loss, &all, 0, all.count - 1);
    }
    if (!loss.is_heavy)
        never_resumes(&loss, game, link, to);
    return loss;
}
