/* One link, as a capture shows it, and the datagram that is being judged. */
#ifndef TRACE_LINK_H
#define TRACE_LINK_H

#include "trace/history.h"

enum {
    LINK_STALLS = 3,
    LINK_HOLES = 3
};

/* Enough of a datagram to know a copy, and what an echo of it proves. */
typedef struct datagram_seen {
    uint32_t number, timestamp, digest;
    uint32_t row;     /* the serial of its row in the sender's history, or 0 */
    uint32_t message; /* its first MESSAGE, or 0 */
    ghost_peer_id origin;
} datagram_seen;

/* Something that must be sent on a link in every span of some length. */
typedef struct duty {
    ghost_time since;
    uint64_t bytes, packet; /* the link's, at that time */
} duty;

/* Numbers that the capture lacks so far. Links reorder, so it may yet be filled. */
typedef struct hole {
    uint32_t first, end, lacking;
    duty after; /* as of the datagram numbered `end` */
} hole;

/* The recipient's entry for an origin stands still, or it is asking the sender for a start. */
typedef struct stall {
    ghost_peer_id origin; /* 0 for a free slot */
    bool armed;           /* the sender is proven to know of it, and able to help */
    uint32_t entry, version, shown_in;
    duty duty;
    /* A span that went by with nothing sent. It counts once the recipient is seen to be stalled after it. */
    ghost_time missed_from, missed_until;
    uint64_t missed_packet;
} stall;

/* LINK-6 as a leaky bucket, in millionths of a byte. */
typedef struct rate_bucket {
    int64_t at_least, at_most; /* without, and with, the datagrams that the capture lacks */
    ghost_time full_until;     /* one more full datagram may have broken the limit until then */
} rate_bucket;

typedef struct trace_link {
    cached cache;
    trace_peer *from, *to;
    number_set numbers;
    link_head newest;
    uint32_t convicted_number; /* the last datagram whose timestamp was reported under LINK-2 */
    uint64_t bytes;
    /* The newest holes. No span of a duty reaches back past one of them, or past `steady_from`. */
    hole holes[LINK_HOLES];
    uint8_t hole_count;
    duty steady_from;
    rate_bucket rate;
    ghost_time lead; /* a time of `to` plus this is, on the clock of `from`, no earlier; or TRACE_FAR_OFF */
    ghost_time lead_at;

    /* A row of `to` that `from` has accepted since its own row took this version. */
    uint32_t accepted_row, accepted_version;
    ghost_time accepted_at;
    /* A message that `from` has taken from `to` and that its entry has yet to cover. */
    ghost_peer_id early_origin;
    uint32_t early_number;
    uint64_t early_packet;

    duty game, status, introduction, rows;
    uint32_t status_serial;
    uint64_t rows_sent; /* columns */
    uint8_t stall_count;
    stall stalls[LINK_STALLS];

    /* How `from` stands to `to` as an origin. */
    uint32_t removed_entry, gap_mark;
    ghost_time forwarded_at;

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

static inline void duty_restart(duty *owed, const trace_datagram *s)
{
    *owed = (duty){s->time, s->link->bytes - s->header->length, s->trace->packet};
}

uint32_t header_digest(const wire_header *header);

#endif
