/* What the rows and signals of a datagram show, set against what has been seen before. */
#ifndef TRACE_CONTENTS_H
#define TRACE_CONTENTS_H

#include "trace/game.h"

/* Why something had to be dropped or ignored, or else what was unusual about it. */
typedef enum trace_cause {
    CAUSE_NONE,
    CAUSE_MALFORMED,
    CAUSE_MISDIRECTED, /* for another game, recipient or trust mode */
    CAUSE_UNKNOWN_CRITICAL,
    CAUSE_EXTENSION,
    CAUSE_DATAGRAM_NUMBER, /* repeated, too old, or overtaken */
    CAUSE_WRONG_MAC,
    CAUSE_JOIN_KEY,
    CAUSE_WRONG_SIGNATURE,
    CAUSE_CERTIFICATE,
    CAUSE_UNSIGNED_ROW, /* a relayed one in a signed game */
    CAUSE_UNWANTED_ANSWER,
    CAUSE_NOT_A_MEMBER,
    CAUSE_NOT_ADMISSIBLE, /* there is no room, or its cell is too far */
    CAUSE_BEYOND_QUEUE,
    CAUSE_EARLY_MESSAGE,
    CAUSE_START_MARK,
    CAUSE_GAP_MARK,
    CAUSE_LEAVE,
    CAUSE_NONCE,
    CAUSE_DENIAL,
    CAUSE_INTRODUCED_CELL, /* where a STATUS has given one */
    TRACE_CAUSE_COUNT
} trace_cause;

typedef enum row_order {
    ROWS_IN_ORDER,
    VERSION_FALLS,
    COLUMNS_DIFFER,
    ENTRY_FALLS
} row_order;

/* Two own rows of one peer, in the order in which it sent them. */
typedef struct row_comparison {
    row_order order;
    ghost_peer_id origin;    /* whose entry falls */
    uint32_t earlier, later; /* those entries, or else the versions */
    uint64_t packet;         /* of the row that was seen first, or 0 */
} row_comparison;

typedef struct trace_relayed_row {
    wire_relayed_row row;
    trace_peer *owner;             /* NULL in a run, or if nothing of it has been seen */
    const struct trace_link *link; /* from the sender to the owner, or NULL */
} trace_relayed_row;

/* The recipient's entry for the sender, in the row of the datagram that is newly echoed. */
typedef struct echoed_claim {
    uint32_t entry; /* WIRE_NO_ENTRY if none is known */
    bool is_false;  /* the sender had not broadcast that many */
    uint64_t packet;
} echoed_claim;

typedef enum copy_kind {
    COPY_NOT_COMPARED,
    COPY_FIRST,
    COPY_SAME,
    COPY_DIFFERENT /* told once for each MESSAGE or STATUS */
} copy_kind;

typedef struct first_copy {
    ghost_peer_id sender;
    bool vouched;
    uint64_t packet;
} first_copy;

/* In a run, the subject's forwarded signals and those of a datagram with a used number have only `wire`,
 * `is_direct` and `status`. */
typedef struct trace_signal {
    const wire_signal *wire;
    const wire_status_record *status; /* of a STATUS */
    trace_peer *author;               /* the origin, the owner, or the peer that is introduced */
    bool is_direct;                   /* the sender is the author */
    bool is_tested;                   /* it has a signature or certificate that was not seen before */
    trace_authenticity signature;
    /* A MESSAGE is direct or signed; a STATUS is direct; a certificate was tested under the true GAME. */
    bool vouched;
    bool is_new;     /* a MESSAGE's number; a STATUS, from a source as good as this */
    ghost_time time; /* with `is_new`: when the STATUS was made, on its owner's clock */

    /* A MEMBER is different if it certifies a second key. A GAME is compared with the server's (`vouched`),
     * or with the sender's own or WIRE_NOBODY's. */
    copy_kind copy;
    first_copy first;
} trace_signal;

#endif
