/* From datagrams to what happened: games, peers, links, messages and their copies, rows and members.
 *
 * A trace is streamed and bounded. It does no I/O, uses the codec but none of the reference's state machines,
 * and gives no verdict. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "trace/digest.h"
#include "trace/listener.h"

enum {
    SECOND = 1000000,
    REACHABLE_SPAN = 2 * SECOND,
    LINK_WINDOW = 64, /* how far below the highest a datagram's number may be */
    /* Across a longer silence a timestamp may have wrapped, so nothing is compared. */
    LONG_SILENCE = 60 * SECOND,
    RECENT_HANDSHAKES = 1024,
    TRACE_MAX_LISTENERS = 6
};

typedef struct trace_settings {
    const trace_keys *keys; /* may be NULL; must outlive the trace */
    /* A caller that verifies the same traffic itself can answer from memory, in place of trace_keys_verify
     * and ghost_wire_signature_is_correct. Either may be NULL. */
    trace_authenticity (*verify_mac)(const trace_keys *keys, const uint8_t *datagram, size_t size);
    bool (*verify_signature)(const uint8_t key[GHOST_KEY_SIZE], uint8_t type, uint32_t game, wire_bytes body);
} trace_settings;

/* One reader may have room of its own in each peer and link, which is counted and forgotten with them.
 * Set this before the first packet. */
typedef struct trace_notes {
    void *reader;
    const void *new_peer, *new_link; /* what each starts as */
    size_t peer_size, link_size;
} trace_notes;

/* What the capture lacks, beyond trace_totals. */
typedef struct shortfalls {
    uint64_t late_links, forgotten;
} shortfalls;

/* The header of a datagram that has no number, by which a cut copy is matched with a whole one. */
typedef struct handshake_header {
    uint64_t digest;
    bool is_cut;
} handshake_header;

struct trace {
    trace_settings settings;
    trace_listener listeners[TRACE_MAX_LISTENERS];
    size_t listener_count;
    const struct ghost_listener *ghost_listener;
    trace_notes notes;
    char failure[TRACE_LINE_SIZE];
    size_t used[POOL_COUNT];
    cached *oldest_cached, *newest_cached;

    trace_game *games[TRACE_MAX_GAMES];
    trace_game *last_game;
    size_t game_count, peer_count;

    trace_totals totals;
    shortfalls lacks;
    uint64_t handshakes[RECENT_HANDSHAKES]; /* digests of datagrams that have no number */
    handshake_header handshake_headers[RECENT_HANDSHAKES];
    id_map unread_links; /* see set_aside.c */
    digest_key digest_key;

    uint64_t packet;       /* the one that is being taken in; at the end of a run's step, the newest */
    struct trace_run *run; /* NULL for a capture */
    wire_datagram opened;
    trace_relayed_row relayed[WIRE_MAX_COLUMNS];
};

/* NULL if memory ran out. */
trace *trace_create(const trace_settings *settings);
void trace_destroy(trace *traffic);
/* Copies the listener. One too many fails the trace. */
void trace_listen(trace *traffic, const trace_listener *listener);

#define TRACE_TELL(traffic, function, ...)                                                                   \
    for (const trace_listener *each = (traffic)->listeners;                                                  \
         each < (traffic)->listeners + (traffic)->listener_count; each++)                                    \
    (each->function ? each->function(each->context, __VA_ARGS__) : (void)0)

/* False once a limit is passed or memory has run out; trace_failure says which. */
bool trace_observe(trace *traffic, const trace_packet *packet);
const char *trace_failure(const trace *traffic);
/* The size of the first of the datagrams that offload may have glued into one payload. */
size_t trace_first_datagram_size(const uint8_t *data, size_t captured, size_t size);

/* A run of one implementation, in place of trace_observe on a new trace: all that went in and came out, and
 * when. For each step call these in the order of the adapter protocol. Each fails as trace_observe does. */
bool trace_run_begin(trace *traffic, const trace_subject *subject);
/* `now` is the implementation's local clock, and never goes back. */
bool trace_run_step(trace *traffic, ghost_time now);
bool trace_run_arrived(trace *traffic, const trace_packet *packet);
bool trace_run_command(trace *traffic, const trace_command *command);
bool trace_run_sent(trace *traffic, const trace_packet *packet);
bool trace_run_event(trace *traffic, const ghost_event *event);
/* The reply is complete, and the listeners are told of the step. */
bool trace_run_settle(trace *traffic);

trace_totals trace_get_totals(const trace *traffic);
/* One line for each kind of evidence that the capture lacks. Count `index` up from 0 until this is false. */
bool trace_missing_evidence(const trace *traffic, size_t index, char line[TRACE_LINE_SIZE]);
/* One line for each reason why the absence of a violation would say next to nothing, of all peers or, unless
 * `only` is NULL, of that one. Count `index` up from 0 until this is false. */
bool trace_too_little_evidence(trace *traffic, const ghost_peer_id *only, size_t index,
                               char line[TRACE_LINE_SIZE]);

static inline bool trace_is_run(const trace *traffic)
{
    return traffic->run;
}

static inline uint64_t trace_packet_number(const trace *traffic)
{
    return traffic->packet;
}

bool trace_may_have_more(trace_peer *subject, ghost_peer_id origin);
/* When a REFRESH of the subject with a cell was first answered (spec/cells.md), or TRACE_FAR_OFF. */
ghost_time trace_cell_answered_at(trace_peer *subject);

#endif
