/* The shape of a link's delay: a step, jitter, or a queue that builds up. */
#include "cause/link.h"

#include <string.h>

enum {
    BEFORE = 300 * MILLISECOND,
    AFTER = 600 * MILLISECOND,
    COMMON_JITTER = 8 * MILLISECOND,
    MOST_TRANSITS = 1024,
    HEADERS = 28, /* of IP and UDP */
    FEWEST_STEPS = 4,
    CALM_TRANSITS = 16 /* in a row */
};

typedef struct transit {
    ghost_time sent, delay;
    uint32_t size; /* 0 if unknown */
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

/* A full link lets datagrams out at its own pace, whatever the pace at which they went in. */
static double find_rate(const transit *first, const transit *last, bool *is_steady)
{
    ghost_time ns_per_byte[MOST_TRANSITS];
    size_t count = 0;
    for (const transit *at = first + 1; at <= last; at++) {
        ghost_time gap = at->sent + at->delay - at[-1].sent - at[-1].delay;
        if (at->size && gap > 0 && llabs(at->delay - at[-1].delay) * 8 > gap)
            ns_per_byte[count++] = gap * 1000 / (at->size + HEADERS);
    }
    qsort(ns_per_byte, count, sizeof *ns_per_byte, compare_times);
    ghost_time middle = count ? ns_per_byte[count / 2] : 0;
    size_t agreeing = 0;
    for (size_t i = 0; i < count; i++)
        agreeing += llabs(ns_per_byte[i] - middle) * 12 < middle;
    *is_steady = agreeing >= 2 * (size_t)FEWEST_STEPS && agreeing * 2 > (size_t)(last - first);
    return middle ? 8e9 / (double)middle : 0;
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
    if (at->delay - all->least > height / 6 || climb - at < FEWEST_STEPS || fallen > height * 2 / 3)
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
    link_delay delay = {.is_known = true, .least = all->least};

    if (slow_first > first && slow_first[-1].sent >= to && !built_up(all, peak, &delay.since)) {
        last = slow_first - 1;
    } else if (slow_last < last && slow_last->sent + slow_last->delay - all->least < from - BEFORE / 4) {
        first = slow_last + 1;
    } else {
        first = slow_first;
        last = slow_last;
        delay.since = first->sent;
        delay.bits_per_second = find_rate(first, last, &delay.is_paced);
        delay.is_queued = built_up(all, peak, &delay.since) || delay.is_paced;
    }

    summarise(&delay, first, last);
    delay.since = delay.since ? delay.since : first->sent;
    return delay;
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
        size_t rank = list_rank(&link->datagrams, time, receipt->sent);
        const recent_datagram *sent = rank ? &link->datagrams.items[rank - 1] : NULL;
        add_transit(all, (transit){receipt->sent, receipt_delay(receipt),
                                   sent && sent->number == number ? sent->size : 0});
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

link_delay measure_echoes(const recent_link *link, ghost_time from, ghost_time to)
{
    transits all;
    all.least = TRACE_FAR_OFF;
    all.count = 0;
    for (size_t i = 0; link && i < link->echoes.count && link->echoes.items[i].time <= to + AFTER; i++) {
        const recent_echo *echo = &link->echoes.items[i];
        add_transit(&all, (transit){echo->time, echo->consumed - echo->time, 0});
    }
    return describe(&all, from, to);
}
