/* One link, as its datagrams show it. */
#ifndef TRACE_LINK_H
#define TRACE_LINK_H

#include "trace/history.h"

enum {

    LINK_HOLES = 3
};

/* Enough of a datagram to know a copy, and what an echo of it proves. */
typedef struct datagram_seen {
    uint64_t digest; /* of all of it; of its header if it was cut */
    uint32_t number, timestamp;
    uint32_t row;     /* the serial of its row in the sender's history, or 0 */
    uint32_t message; /* its first MESSAGE, or 0 */
    ghost_peer_id origin;
    uint16_t length;
} datagram_seen;

/* What is sent to each member again and again. */
typedef enum repeated_signal {
    REPEATED_GAME,
    REPEATED_STATUS,
    REPEATED_MEMBER,
    REPEATED_SIGNALS
} repeated_signal;

/* Since when something has been owed on a link. */
typedef struct duty {
    bool active; /* in a run */
    ghost_time since;
    uint64_t bytes, packet; /* the link's, at that time */
} duty;

/* Numbers that the capture lacks so far. Links reorder, so it may yet be filled. */
typedef struct hole {
    uint32_t first, end, lacking;
    duty after; /* as of the datagram numbered `end` */
} hole;

/* Datagrams that are cut short go on a link of their own, in the sender's `cut_links`. So their headers are
 * judged among themselves, and whole ones exactly as if no cut copy had been seen. */
typedef struct trace_link {
    cached cache;
    trace_peer *from, *to;
    bool is_cut;
    number_set numbers; /* of both kinds; empty if `is_cut` */
    number_set whole;   /* kept only once `numbers` holds a cut one */
    bool has_cut;
    uint64_t read; /* distinct datagrams */
    link_head newest;

    uint64_t bytes;
    /* The newest holes. No span of a duty reaches back past one of them, or past `steady_from`. */
    hole holes[LINK_HOLES];
    uint8_t hole_count;
    duty steady_from;

    ghost_time lead; /* a time of `to` plus this is, on the clock of `from`, no earlier; or TRACE_FAR_OFF */
    ghost_time lead_at;

    /* A row of `to` that `from` has accepted since its own row took this version. */
    uint32_t accepted_row, accepted_version;
    ghost_time accepted_at;

    /* How `from` stands to `to` as an origin. */
    uint32_t removed_entry, gap_mark;

    void *notes; /* see trace_notes */

    uint32_t recent_mask;
    datagram_seen recent[];
} trace_link;

/* NULL if memory ran out. */
trace_link *link_obtain(trace_peer *from, trace_peer *to);
/* The link from `from` to a peer, or NULL. */
static inline trace_link *link_find(const trace_peer *from, ghost_peer_id to)
{
    return id_map_get(&from->links, to);
}

/* NULL unless that datagram was seen lately. */
static inline const datagram_seen *link_recall(const trace_link *link, uint32_t number)
{
    const datagram_seen *seen = link ? &link->recent[number & link->recent_mask] : NULL;
    return seen && number && seen->number == number ? seen : NULL;
}

static inline void duty_restart(duty *owed, const trace_datagram *d)
{
    *owed = (duty){true, d->time, d->link->bytes - d->header->length, d->trace->packet};
}

#endif
