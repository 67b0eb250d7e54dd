/* What the rules of I3P keep beside the trace. */
#ifndef RULES_SHARED_NOTES_H
#define RULES_SHARED_NOTES_H

#include "shared/verdict.h"
#include "trace/link.h"

enum {
    WATCHED_STALLS = 3
};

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

/* The recipient's entry for an origin, in a row that a third peer relayed to the sender. */
typedef struct relayed_entry {
    ghost_peer_id origin, relay; /* origin 0 if there is none */
    uint32_t entry, number;      /* the latter of the relay's datagram */
    uint32_t version;            /* of the sender's row, and its time, as it echoed that */
    ghost_time echoed_at;
    uint64_t packet;
} relayed_entry;

/* Something sent that is a violation if the recipient's row is seen to be the same after it. */
typedef struct suspicion {
    uint64_t packet; /* 0 if there is none */
    ghost_time time;
    uint32_t version, number;
    ghost_peer_id origin;
} suspicion;

/* See forward_captured.c. */
typedef struct forward_notes {
    ghost_peer_id last_origin; /* of the last message sent */
    uint32_t last_rows;        /* the last datagram that had relayed rows */
    relayed_entry offered, accepted;
    bool knows_version; /* the sender has accepted a row of the recipient with this version, since then */
    uint32_t version;
    ghost_time version_since;
    suspicion no_column, early_gap;
    uint32_t newest_at_gap;
} forward_notes;

typedef struct link_notes {
    forward_notes forward;
    uint32_t convicted_number; /* the last datagram whose timestamp was reported under LINK-2 */
    uint32_t faulty_header;    /* the last cut datagram whose header broke a rule */
    uint32_t status_serial;
    uint32_t lowest_mark; /* for the recipient, or WIRE_NO_ENTRY */
    rate_bucket rate;
    /* A message that the sender has taken from the recipient, and that its entry has yet to cover. */
    ghost_peer_id early_origin;
    uint32_t early_number;
    uint64_t early_packet;
    duty repeats[REPEATED_SIGNALS], rows;
    uint64_t rows_sent; /* columns */
    uint8_t stall_count;
    stall stalls[WATCHED_STALLS];
    ghost_time forwarded_at; /* when the sender last forwarded a message of the recipient */
} link_notes;

/* What the signals of the datagram that is being judged do for its link's duties. */
typedef struct contents {
    bool repeats[REPEATED_SIGNALS];
    uint32_t mark;              /* the sender's for the recipient, or WIRE_NO_ENTRY */
    bool helps[WATCHED_STALLS]; /* it has the message or the SUPPLY for this stall */
} contents;

struct rules {
    trace *trace;
    rules_output output;
    contents contents;
    uint64_t citations[JUDGE_MAX_EVIDENCE];
    size_t citation_count;
};

static inline link_notes *link_notes_of(const trace_link *link)
{
    return link->notes;
}

static inline contents *contents_of(const trace_datagram *d)
{
    return &((rules *)d->trace->notes.reader)->contents;
}

/* For "%.3f ms". */
static inline double in_ms(ghost_time time)
{
    return (double)time / 1e3;
}

/* Only a peer that has not begun to leave owes anything by a deadline (MEMBER-10), and a capture may lack its
 * leaving STATUS. So this reports the violation once `staying` is known to have stayed until `time`, which in
 * a run is at once. */
void report_if_staying(trace_peer *staying, ghost_time time, trace_peer *blamed, requirement_id rule,
                       uint64_t evidence, const char *format, ...) PRINTF_LIKE(6, 7);
void peer_stayed_until(trace_peer *peer, ghost_time time);
void peer_drop_deferred(trace_peer *peer);

#endif
