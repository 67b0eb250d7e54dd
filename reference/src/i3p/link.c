#include "i3p/link.h"

enum {
    BURST_BYTES = 16384
};

void ghost_link_init(i3p_link *link)
{
    *link =
        (i3p_link){.received.highest_at = I3P_LONG_AGO, .accepted_at = I3P_LONG_AGO, .sent_at = I3P_LONG_AGO};
}

bool ghost_link_accept(i3p_link *link, const wire_header *header, ghost_time now)
{
    link->accepted_at = now;
    return ghost_replay_window_accept(&link->received, header, now);
}

static int64_t debt_now(const i3p_link *link, ghost_time now, uint32_t rate_limit)
{
    /* The lowest rate limit pays off a whole burst within a second. */
    int64_t paid = min_of(now - link->sent_at, I3P_SECOND) * rate_limit;
    return link->debt > paid ? link->debt - paid : 0;
}

/* LINK-6 */
ghost_time ghost_link_free_at(const i3p_link *link, uint32_t rate_limit)
{
    if (link->sent_number == UINT32_MAX)
        return GHOST_NEVER;
    int64_t excess = link->debt - (int64_t)(BURST_BYTES - GHOST_MAX_DATAGRAM) * I3P_SECOND;
    if (excess <= 0)
        return I3P_LONG_AGO;
    return link->sent_at + (excess + rate_limit - 1) / rate_limit;
}

bool ghost_link_is_busy(const i3p_link *link, ghost_time now, uint32_t rate_limit)
{
    return debt_now(link, now, rate_limit) > (int64_t)BURST_BYTES / 2 * I3P_SECOND;
}

void ghost_link_note_sent(i3p_link *link, size_t size, ghost_time now, uint32_t rate_limit)
{
    link->debt = debt_now(link, now, rate_limit) + (int64_t)size * I3P_SECOND;
    link->sent_at = now;
}
