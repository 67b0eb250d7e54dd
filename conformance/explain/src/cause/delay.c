/* The shape of a link's delay: a step, jitter, or a queue that builds up. */
#include "cause/link.h"

#include <string.h>

enum {
    BEFORE = 300 * MILLISECOND,
    AFTER = 600 * MILLISECOND,
    SCATTER_AFTER = 2 * SECOND,
    COMMON_JITTER = 8 * MILLISECOND,
    MOST_TRANSITS = 1024,
    HEADERS = 28, /* of IP and UDP */
    FEWEST_STEPS = 4,
    FEWEST_PACED = 6,
    MOST_PACES_TRIED = 32,
    CALM_TRANSITS = 16 /* in a row */
};

typedef struct transit {
    ghost_time sent, delay;
    uint32_t number;                 /* 0 for a Ghost message */
    size_t receipt;                  /* its place among them */
    const recent_datagram *datagram; /* NULL if the capture lacks it */
} transit;

typedef struct transits {
    ghost_time least;
    size_t count;
    transit items[MOST_TRANSITS]; /* the newest, if there are more */
} transits;

static void add_transit(transits *all, transit one)
{
    all->least = min_of(all->least, one.delay);
    if (all->count == MOST_TRANSITS) {
        all->count /= 2;
        memcpy(all->items, all->items + all->count, all->count * sizeof one);
    }
    all->items[all->count++] = one;
}

static int compare_times(const void *a, const void *b)
{
    return order_of(*(const ghost_time *)a, *(const ghost_time *)b);
}

static ghost_time arrival_gap(const transit *at)
{
    return at->sent + at->delay - at[-1].sent - at[-1].delay;
}

/* The time for each byte, if this datagram waited behind the one before it in the echoes: first as if those
 * in between were dropped, then as if they got through. False if the two tell nothing of a queue. */
static bool find_paces(const transits *all, const transit *at, ghost_time ns_per_byte[2])
{
    ghost_time gap = arrival_gap(at);
    if (!at->datagram || gap <= 0 || llabs(at->delay - at[-1].delay) * 8 <= gap ||
        at[-1].delay - all->least < at->sent - at[-1].sent)
        return false;
    ghost_time own = at->datagram->size + HEADERS;
    ghost_time bytes = own;
    for (const recent_datagram *sent = at[-1].datagram; sent && ++sent < at->datagram;)
        bytes += sent->size + HEADERS;
    ns_per_byte[0] = gap * 1000 / own;
    ns_per_byte[1] = gap * 1000 / bytes;
    return true;
}

static bool is_about(ghost_time pace, ghost_time other)
{
    return llabs(pace - other) * 12 < other;
}

/* A full link lets datagrams out at its own pace, whatever the pace at which they went in. */
static double find_rate(const transits *all, const transit *first, const transit *last, bool *is_steady)
{
    ghost_time paces[MOST_TRANSITS][2];
    size_t count = 0;
    size_t queued = 0;
    for (const transit *at = first + 1; at <= last; at++) {
        queued += at[-1].delay - all->least >= at->sent - at[-1].sent;
        count += find_paces(all, at, paces[count]);
    }
    ghost_time best = 0;
    size_t most = 0;
    for (size_t i = 0; i < count; i += count / MOST_PACES_TRIED + 1) {
        for (size_t way = 0; way < 2; way++) {
            size_t agreeing = 0;
            ghost_time sum = 0;
            for (size_t j = 0; j < count; j++) {
                ghost_time pace = paces[j][is_about(paces[j][1], paces[i][way])];
                agreeing += is_about(pace, paces[i][way]);
                sum += is_about(pace, paces[i][way]) ? pace : 0;
            }
            best = agreeing > most ? sum / (ghost_time)agreeing : best;
            most = agreeing > most ? agreeing : most;
        }
    }
    *is_steady = most >= FEWEST_PACED && most * 2 > queued + FEWEST_STEPS;
    return best && most * 3 > count && most >= FEWEST_STEPS ? 8e9 / (double)best : 0;
}

/* Whether most datagrams from one transit to another went unechoed, though the recipient sent enough. */
static bool is_patchy(const transit *first, const transit *last)
{
    if (!first->number)
        return false;
    int64_t chances = min_of(last->number - first->number, (int64_t)(last->receipt - first->receipt));
    return (last - first) * 5 < chances * 3;
}

/* Whether the delay climbed to `peak` in many small steps, and hardly ever fell on the way. */
static bool built_up(const transits *all, const transit *peak, ghost_time *since)
{
    ghost_time height = peak->delay - all->least;
    const transit *at = peak;
    for (; at > all->items && at->delay - all->least > height / 6; at--)
        if (llabs(at->delay - at[-1].delay) > height * 2 / 5)
            return false;
    ghost_time fallen = 0;
    const transit *climb = at;
    for (; climb < peak && climb->delay - all->least < height * 3 / 4; climb++)
        fallen += max_of(climb->delay - climb[1].delay, 0);
    if (at->delay - all->least > height / 6 || climb - at < FEWEST_STEPS || fallen > height * 2 / 3 ||
        is_patchy(at, climb))
        return false;
    *since = at->sent;
    return true;
}

static void summarise(link_delay *delay, const transit *first, const transit *last)
{
    ghost_time sorted[MOST_TRANSITS];
    size_t count = 0;
    for (const transit *at = first; at <= last; at++)
        sorted[count++] = at->delay;
    qsort(sorted, count, sizeof *sorted, compare_times);
    delay->samples = count;
    delay->low = sorted[count / 10];
    delay->middle = sorted[count / 2];
    delay->high = sorted[count - 1 - count / 10];
    size_t jumps = 0;
    ghost_time height = delay->high - delay->least;
    ghost_time risen = 0;
    ghost_time fallen = 0;
    for (const transit *at = first + 1; at <= last; at++) {
        ghost_time step = at->delay - at[-1].delay;
        jumps += step > height / 8;
        risen += max_of(step, 0);
        fallen += max_of(-step, 0);
    }
    delay->is_uneven = jumps >= 2 && jumps * 12 >= count && min_of(risen, fallen) >= height / 2;
}

static ghost_time least_sustained(const transits *all)
{
    ghost_time least = TRACE_FAR_OFF;
    for (size_t i = 2; i < all->count; i++)
        least = min_of(least,
                       max_of(all->items[i].delay, max_of(all->items[i - 1].delay, all->items[i - 2].delay)));
    return least;
}

static link_delay describe(const transits *all, ghost_time from, ghost_time to)
{
    const transit *end = all->items + all->count;
    const transit *first = all->items;
    while (first < end && first->sent + first->delay - all->least < from - BEFORE)
        first++;
    if (first == end || first->sent > to + AFTER)
        return (link_delay){0};
    const transit *last = end - 1;
    const transit *peak = first;
    for (const transit *at = first; at <= last; at++)
        peak = at->delay > peak->delay ? at : peak;

    /* Only the slow stretch counts, unless it misses the span. */
    ghost_time rise = peak->delay - all->least;
    ghost_time raised = all->least + max_of(rise / 8, min_of(rise / 3, COMMON_JITTER));
    const transit *slow_first = first;
    const transit *slow_last = last;
    while (slow_first->delay < raised)
        slow_first++;
    while (slow_last->delay < raised)
        slow_last--;
    link_delay delay = {.is_known = true, .least = all->least, .sustained = least_sustained(all)};

    if (slow_first > first && slow_first[-1].sent >= to && !built_up(all, peak, &delay.since)) {
        last = slow_first - 1;
    } else if (slow_last < last && slow_last->sent + slow_last->delay - all->least < from - BEFORE / 4) {
        first = slow_last + 1;
    } else {
        first = slow_first;
        last = slow_last;
        delay.since = first->sent;
        delay.bits_per_second = find_rate(all, first, last, &delay.is_paced);
        delay.is_queued = built_up(all, peak, &delay.since) || delay.is_paced;
    }

    summarise(&delay, first, last);
    delay.since = delay.since ? delay.since : first->sent;
    return delay;
}

static const recent_datagram *echoed_by(const recent_link *link, const recent_receipt *receipt)
{
    for (size_t rank = list_rank(&link->datagrams, time, receipt->sent);
         rank && link->datagrams.items[rank - 1].time == receipt->sent; rank--)
        if (link->datagrams.items[rank - 1].number == receipt->number)
            return &link->datagrams.items[rank - 1];
    return NULL;
}

static void find_transits(transits *all, const recent_link *link, ghost_time until)
{
    all->least = TRACE_FAR_OFF;
    all->count = 0;
    uint32_t number = 0;
    for (size_t i = 0; link && i < link->receipts.count; i++) {
        const recent_receipt *receipt = &link->receipts.items[i];
        if (receipt->number <= number || receipt->sent > until)
            continue;
        number = receipt->number;
        add_transit(all,
                    (transit){receipt->sent, receipt_delay(receipt), number, i, echoed_by(link, receipt)});
    }
}

link_delay measure_delay(const recent_link *link, ghost_time from, ghost_time to)
{
    transits all;
    find_transits(&all, link, to + AFTER);
    return describe(&all, from, to);
}

bool began_to_scatter(const recent_link *link, ghost_time from, ghost_time to)
{
    transits all;
    find_transits(&all, link, to);
    size_t first = 0;
    while (first < all.count && all.items[first].sent < from)
        first++;
    if (first == all.count)
        return false;
    link_delay during = {.least = all.least};
    summarise(&during, &all.items[first], &all.items[all.count - 1]);
    ghost_time raised = during.middle - all.least;
    if (raised < COMMON_JITTER || during.high - during.low < 2 * (ghost_time)COMMON_JITTER)
        return false;
    size_t calm = 0;
    for (size_t i = 0; i < first && calm < CALM_TRANSITS; i++)
        calm = all.items[i].delay - all.least <= raised / 2 ? calm + 1 : 0;
    return calm == CALM_TRANSITS;
}

/* The delay that the link's own unevenness does not reach, going by its calmer stretches. */
static ghost_time beyond_calm(const transits *all)
{
    ghost_time highest[MOST_TRANSITS / CALM_TRANSITS];
    size_t count = all->count / CALM_TRANSITS;
    for (size_t i = 0; i < count; i++) {
        highest[i] = all->least;
        for (size_t j = 0; j < CALM_TRANSITS; j++)
            highest[i] = max_of(highest[i], all->items[i * CALM_TRANSITS + j].delay);
    }
    qsort(highest, count, sizeof *highest, compare_times);
    return count ? highest[count / 4] + (highest[count / 4] - all->least) / 2 + COMMON_JITTER : TRACE_FAR_OFF;
}

/* Of the run of late transits that begins here. A few that are on time do not end it. */
static const transit *last_late(const transits *all, const transit *first, ghost_time late)
{
    const transit *last = first;
    for (const transit *at = first; at < all->items + all->count && at <= last + FEWEST_STEPS; at++)
        last = at->delay >= late ? at : last;
    return last;
}

static bool strays_often(const transits *all, const transit *first, const transit *last, ghost_time by_chance)
{
    link_delay delay = {.least = all->least};
    summarise(&delay, first, last);
    size_t strays = 0;
    for (const transit *at = first; at <= last; at++)
        strays += llabs(at->delay - delay.middle) >= max_of((delay.middle - all->least) / 16, by_chance);
    return strays * 5 >= delay.samples;
}

/* Each of the next few datagrams was later than the last, as when a queue begins to fill. */
static bool climbs_in_order(const transit *first, const transit *last)
{
    for (const transit *at = first; at <= last; at++)
        if (at->delay <= at[-1].delay)
            return false;
    return last->number - first[-1].number <= last - first + 2;
}

static link_scatter describe_scatter(const transits *all, const transit *first, const transit *last,
                                     ghost_time late)
{
    link_scatter found = {.since = first[-1].sent};
    const transit *after = last + 1 < all->items + all->count ? last + 1 : last;
    for (const transit *at = first; at <= after; at++) {
        found.late += at->delay >= late;
        found.excess = max_of(found.excess, at->delay - all->least);
        found.longest_lack = max_of(found.longest_lack, at->sent + at->delay - all->least - at[-1].sent);
    }
    /* Had the delay been steady, the datagrams between the first few would have been echoed too. */
    bool are_far_apart = found.late > 1 && found.late < FEWEST_STEPS && is_patchy(first, last) &&
                         last->number - first[-1].number > 3 * found.late;
    found.is_uneven =
        !climbs_in_order(first, last) && (are_far_apart || strays_often(all, first, last, late - all->least));
    /* A steady delay that ends is overtaken only then, so the tail counts only where there is little else. */
    bool is_overtaken = is_patchy(first - 1, found.late < FEWEST_STEPS ? after : last);
    return is_overtaken && found.late * 2 > (size_t)(last - first) ? found : (link_scatter){0};
}

link_scatter measure_scatter(const recent_link *link, ghost_time from, ghost_time to)
{
    transits all;
    find_transits(&all, link, to + SCATTER_AFTER);
    ghost_time late = beyond_calm(&all);
    link_scatter worst = {0};
    for (size_t i = 1; i < all.count && all.items[i - 1].sent <= to; i++) {
        if (all.items[i].delay < late)
            continue;
        const transit *last = last_late(&all, &all.items[i], late);
        link_scatter one = describe_scatter(&all, &all.items[i], last, late);
        i = (size_t)(last - all.items);
        const transit *after = i + 1 < all.count ? last + 1 : last;
        if (after->sent + after->delay - all.least >= from && one.longest_lack > worst.longest_lack)
            worst = one;
    }
    return worst;
}

link_delay measure_echoes(const recent_link *link, ghost_time from, ghost_time to)
{
    transits all;
    all.least = TRACE_FAR_OFF;
    all.count = 0;
    for (size_t i = 0; link && i < link->echoes.count && link->echoes.items[i].time <= to + AFTER; i++) {
        const recent_echo *echo = &link->echoes.items[i];
        add_transit(&all, (transit){.sent = echo->time, .delay = echo->consumed - echo->time});
    }
    return describe(&all, from, to);
}
