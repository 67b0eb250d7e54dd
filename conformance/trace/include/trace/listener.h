/* What a trace tells its readers, as it happens. */
#ifndef TRACE_LISTENER_H
#define TRACE_LISTENER_H

#include "trace/contents.h"

struct trace_run;
struct step_datagram;
struct due_event;

/* The highest-numbered datagram of a link. */
typedef struct link_head {
    uint32_t number;
    ghost_time time;
    uint64_t packet;
    bool to_member; /* it is whole, and its row has a column for the recipient */
    uint32_t version;
    uint32_t echo_number;
    ghost_time arrival; /* of the datagram that it echoes */
} link_head;

/* How a datagram's timestamp stands to that of its link's highest-numbered one. */
typedef enum timestamp_order {
    TIMESTAMP_FIRST,
    TIMESTAMP_IN_ORDER,
    TIMESTAMP_GOES_BACK,
    TIMESTAMP_WRAPPED /* or so it must be taken, after a long hole */
} timestamp_order;

/* One datagram of a packet, opened. Valid during the call. */
typedef struct trace_datagram {
    trace *trace;
    const trace_packet *packet;
    wire_bytes bytes;            /* as far as they were captured */
    wire_status status;          /* of a cut one, its header's */
    const wire_header *header;   /* all zeros if too few bytes are there */
    const wire_datagram *opened; /* NULL if it is cut; a malformed one has only its fault */
    const wire_row *row;         /* NULL unless it is readable and has a MATRIX */
    bool is_cut, is_copy;
    bool was_cut;                             /* it is whole and no copy, but a cut copy of it came first */
    const struct datagram_seen *differs_from; /* for a copy that is not the same as the first */
    bool restarts_numbers; /* a copy by its number, yet sent after the link's highest-numbered datagram */
    bool is_readable;      /* whole and well-formed, with no unknown critical signal */
    trace_authenticity authenticity; /* also forged: another trust mode than the game's key has proven */

    /* Each is NULL where unknown. A forged datagram has no sender, nor has a stray malformed one. */
    trace_game *game;
    trace_peer *sender, *recipient;
    struct trace_link *link; /* NULL unless it is numbered, and neither forged nor malformed */
    struct trace_link *back; /* the link the other way */
    ghost_time time;         /* with `link`: its timestamp, unwrapped */

    /* The rest is for one that has a link and is not a copy. */
    link_head previous;
    timestamp_order timestamp_order;
    bool is_newest;
    bool steady; /* it is the newest, and like the one before it is to a member, under the same row version */
    bool unbroken; /* steady, and the capture lacks nothing between the two */
    int column;    /* the recipient's, or -1 */
    struct datagram_seen *seen;
    const struct datagram_seen *echoed; /* NULL unless that one was seen lately */

    /* From the listener's `matrix` on. */
    const trace_relayed_row *relayed;
    size_t relayed_count;
    echoed_claim claim;
    ghost_time broadcast_since; /* its own entry has risen since its row of this time; or TRACE_LONG_AGO */

    /* NULL in a capture. */
    struct trace_run *run;
    const struct step_datagram *sent;
    struct known_peer *to; /* with `row`, while the subject is joined and has not announced its leave */
} trace_datagram;

/* A message on any channel, since the numbers between two Ghost messages matter. Valid during the call. */
typedef struct trace_message {
    trace_peer *origin;
    uint32_t number;
    uint8_t channel;
    wire_bytes payload;
    uint64_t packet;
    ghost_peer_id sender;
    /* The origin sent this copy itself, or its signature is correct. Otherwise a relay may have altered it,
     * which shows only if both are seen. */
    bool vouched;
} trace_message;

/* A change in how `peer` stands to `other`. */
typedef enum trace_change_kind {
    TRACE_CHANGE_ADMITTED,
    TRACE_CHANGE_STARTED, /* `first` is the entry that it starts with; in a capture, the first one seen */
    TRACE_CHANGE_GAP,     /* `first` to `last` are missed */
    TRACE_CHANGE_REMOVED  /* `reason`; in a capture GHOST_REASON_UNKNOWN if the traffic does not tell */
} trace_change_kind;

typedef struct trace_change {
    trace_change_kind kind;
    trace_peer *peer, *other;
    ghost_time earliest, latest; /* it happened between these; they are equal in a run */
    uint32_t first, last;
    ghost_reason reason;

    /* In a capture. */
    const trace_datagram *datagram; /* the one that shows it */
    ghost_reason likely_reason;
    ghost_time heard_at; /* when it accepted a datagram of the removed peer, if well within member_timeout */
    bool lately_heard;
    const trace_signal *signal; /* the STATUS of a gap */
    const wire_mark *mark;
} trace_change;

/* Any function may be NULL. Listeners are called in the order in which they were added. */
typedef struct trace_listener {
    void *context;
    /* Every datagram that has the magic number and version, before what it holds is taken in. In a run, those
     * that the subject sends. */
    void (*datagram)(void *context, const trace_datagram *datagram);
    /* These four follow, in this order, for a readable one that has a link and is no copy; in a run, for any
     * readable one. `signal` is called before a STATUS takes effect. */
    void (*rows_compared)(void *context, const trace_datagram *datagram, const row_comparison *comparison);
    void (*matrix)(void *context, const trace_datagram *datagram);
    void (*signal)(void *context, const trace_datagram *datagram, const trace_signal *signal);
    void (*datagram_done)(void *context, const trace_datagram *datagram);
    /* A capture: each distinct message, when its first copy is seen, so in any order and with holes. One that
     * is thousands of numbers behind the newest is left out. A run: the subject's own messages in the same
     * way; it may send one in a later step than it issued it in, or never if nobody lacks it. */
    void (*message)(void *context, const trace_message *message);
    /* Each distinct datagram of a peer to a peer (in a run, of the subject), after its messages. Links may be
     * reordered against each other, so `time` can go back. The own entry is its newest message at that time.
     */
    void (*row)(void *context, trace_peer *peer, ghost_time time, const wire_row *row);
    /* A run: every change of the subject, exactly, in order with its deliveries. A capture: what two rows of
     * `peer` show, before the messages of the datagram that shows it; nothing for the first row seen. There a
     * gap is only a gap mark seen on its way to `peer` (times unbounded, `first` 0), and one can be missed.
     */
    void (*change)(void *context, const trace_change *change);

    /* Runs only, from the subject's first WELCOME, which begins with `step`. The order in a step is: `step`;
     * changes and deliveries from arrivals, and `command`, in the adapter's order; `event` for each event;
     * removals that fell due; what was sent; `settle`. */
    void (*step)(void *context, trace_peer *subject, ghost_time now);
    /* I3P has delivered this message of another origin, on any channel, at a time from `earliest` to now.
     * That is now, unless the subject got it while still asking and was free to keep it or not. Such a
     * message is delivered here once a row or event shows that it was kept, or a second copy arrives; until
     * then trace_may_have_more is true. */
    void (*deliver)(void *context, trace_peer *subject, const trace_message *message, ghost_time earliest);
    void (*command)(void *context, trace_peer *subject, const trace_command *command);
    /* The kinds from GHOST_EVENT_ADVANCED up. */
    void (*event)(void *context, trace_peer *subject, const ghost_event *event);
    void (*settle)(void *context, trace_peer *subject, ghost_time now);

    /* Runs only, from the start: the subject's side of I3P (trace/subject.h, trace/server.h). */
    void (*arrived)(void *context, struct trace_run *run, const struct step_datagram *arrival); /* after it */
    /* It had to test or pass over a part of an accepted datagram. */
    void (*ignored)(void *context, struct trace_run *run, trace_cause cause);
    /* Before the command takes effect, and even if it can have none. */
    void (*given)(void *context, struct trace_run *run, const trace_command *command);
    void (*due)(void *context, struct trace_run *run, const struct due_event *due);
    /* An event that matches no due one. */
    void (*undue)(void *context, struct trace_run *run, const ghost_event *event);
    /* At the end of a step (`settling`), and of the pause before the next. */
    void (*review)(void *context, struct trace_run *run, bool settling);

    /* When the trace ends, peers first. */
    void (*release_peer)(void *context, trace_peer *peer);
    void (*release_game)(void *context, trace_game *game);
} trace_listener;

#endif
