/* Both directions between the peer and one other, or the server (spec/i3p.md, Links). */
#ifndef GHOST_I3P_LINK_H
#define GHOST_I3P_LINK_H

#include "i3p/replay_window.h"
#include "i3p/timers.h"

enum {
    I3P_REACHABLE_FOR = 2 * I3P_SECOND
};

typedef struct i3p_link {
    i3p_replay_window received;
    ghost_time accepted_at, sent_at;
    int64_t debt; /* millionths of a byte that LINK-6 still counted at `sent_at` */
    uint32_t sent_number;
} i3p_link;

void ghost_link_init(i3p_link *link);
/* True if it is the highest-numbered so far. */
bool ghost_link_accept(i3p_link *link, const wire_header *header, ghost_time now);
void ghost_link_note_sent(i3p_link *link, size_t size, ghost_time now, uint32_t rate_limit);
/* When the rate limit next allows a datagram. */
ghost_time ghost_link_free_at(const i3p_link *link, uint32_t rate_limit);
/* Whether more than half of the burst that the rate limit allows is used up. */
bool ghost_link_is_busy(const i3p_link *link, ghost_time now, uint32_t rate_limit);

/* LINK-1 */
static inline uint32_t i3p_link_next_number(i3p_link *link)
{
    return ++link->sent_number;
}

static inline bool i3p_link_is_reachable(const i3p_link *link, ghost_time now)
{
    return now - link->accepted_at <= I3P_REACHABLE_FOR;
}

#endif
