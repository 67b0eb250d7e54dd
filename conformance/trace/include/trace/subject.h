/* What the subject of a run must know as a peer, given all that has reached it. Written from the standard.
 *
 * A peer may send after any of a step's arrivals, so the state before the step is kept beside the state
 * after. The trace starts and cancels duties as things arrive; the reader that times them does the rest. */
#ifndef TRACE_SUBJECT_H
#define TRACE_SUBJECT_H

#include "trace/run.h"

enum {
    UNKNOWN_ENTRY = -1,
    RECENT_IGNORED = 256,
    INTRODUCED_ADDRESSES = 4,
    MAY_GIVE_UP = 5 * SECOND /* on joining */
};

typedef struct kept_message {
    uint64_t digest, other_digest; /* of the whole body; a second form counts only for an optional message */
    uint64_t packet;
    ghost_time earliest, latest; /* when it was taken; for the subject's own, broadcast */
    trace_cause cause;           /* what was unusual about its arrival */
    bool optional;               /* the subject was free to keep it or not */
    uint8_t channel;
    ghost_peer_id sender;
    uint16_t size;
    uint8_t payload[];
} kept_message;

/* One origin's messages. */
typedef struct origin_queue {
    id_map messages;
    uint32_t released;          /* none up to here must be kept any longer */
    uint32_t purged;            /* and the model has forgotten those up to here */
    ghost_time uncertain_since; /* TRACE_FAR_OFF, unless the next message is an optional one */
    trace_cause entry_cause;    /* what last moved the entry */
    uint64_t entry_packet;
    /* The subject's own: nobody needed any up to `unneeded` at this time, when no row had yet shown them. */
    int64_t unneeded;
    ghost_time unneeded_at;
} origin_queue;

/* What the subject knows of one peer's entry for one origin, and owes that peer about that origin. */
typedef struct known_entry {
    int64_t highest;  /* received since both last became members, or UNKNOWN_ENTRY */
    int64_t before;   /* `highest` before this step */
    int64_t ever;     /* the most that the subject may have noted */
    int64_t rumoured; /* in a signed game: by relayed rows, which it must ignore */
    uint64_t packet;
    bool lacked_column; /* before this step */
    duty message, row, status, introduction;
    uint32_t status_sent;
} known_entry;

typedef struct peer_state {
    bool member, following;
    bool echo_owed; /* a datagram was accepted since it last became a member */
    uint32_t entry, status_serial;
    uint32_t number, timestamp; /* of its highest-numbered accepted datagram */
    ghost_time arrival;         /* of that one */
    ghost_time accepted_at;     /* of any */
    ghost_address address;
    trace_cause cause; /* that datagram's */
    uint64_t packet;
} peer_state;

typedef struct taken_status {
    uint32_t serial;
    uint64_t digest, packet;
} taken_status;

/* Another peer; and for its queue and entry alone, the subject. */
typedef struct known_peer {
    trace_peer *peer;
    peer_state now, before;
    ghost_peer_id id;
    bool admitted_now, removed_now; /* in this step */
    ghost_reason removed_for;       /* the last time, if ever */
    unsigned admissions;
    /* The standard leaves it open whether a few things are news: it may time out after the first of these,
     * and must after the second. */
    ghost_time surely_news_at, maybe_news_at;
    ghost_time alive_at; /* its last sign of life */
    replay_window window;
    origin_queue queue;
    id_map entries; /* by origin */

    ghost_address introduced[INTRODUCED_ADDRESSES];
    unsigned introductions;
    bool has_address, has_key, offered_second_key;
    uint8_t key[GHOST_KEY_SIZE];

    bool has_row, has_status; /* since it last became a member */
    bool has_view;            /* `view` and `heard` are those of its newest datagram */
    wire_row row;             /* its newest own row: only the columns count */
    wire_row view;
    uint64_t heard;
    taken_status statuses[RECENT_STATUSES];
    uint32_t noted_serial;

    bool left;
    uint32_t last_message;
    ghost_time left_at;
    uint64_t left_packet;

    bool has_cell;
    wire_cell cell;
    ghost_time far_since; /* TRACE_FAR_OFF while the cells are neighbours */

    duty ack, mark, new_cell, repeats[REPEATED_SIGNALS];
    ghost_time asking_since, mark_made_at;
    int64_t first_entry_sent, start_mark; /* or UNKNOWN_ENTRY */
    uint64_t mark_packet;
    uint32_t status_sent;
    bool has_had_start; /* since its admission it has been given a mark, or has followed without one */
    bool crowded, owed_leaving_status;

    /* The subject's own messages: those that it has sent this peer, and the highest that a mark covers. */
    number_set messages_sent;
    uint32_t highest_mark;
    uint32_t unsent_up_to; /* the newest that was unsent as the span began */
    duty unsent;
    uint64_t message_bytes; /* sent in the span */
} known_peer;

/* Something that arrived and must have had no effect, kept so that an effect can be put down to it. */
typedef struct ignored_item {
    trace_cause cause;
    uint8_t type; /* a signal's; WIRE_MATRIX stands for the datagram itself */
    ghost_peer_id peer;
    uint32_t number;
    ghost_time time;
    uint64_t packet;
    ghost_address source;
} ignored_item;

typedef struct accepted_broadcast {
    uint64_t digest;
    ghost_time time;
} accepted_broadcast;

/* A Ghost peer's broadcasts. Its other messages take numbers in between, and some may never be sent. */
typedef struct broadcast_queue {
    id_map digests;          /* named: of every one */
    id_map waiting;          /* accepted_broadcast by index, from `matched` to before `count` */
    uint32_t matched, count; /* the former are known to have become messages */
    uint32_t newest_sent;    /* of its messages on any channel */
    uint32_t unseen;         /* so many of the waiting may have become messages that were not sent in turn */
    ghost_time held_until;   /* the next may be held back until then */
} broadcast_queue;

typedef enum subject_phase {
    PHASE_JOINING,
    PHASE_JOINED,
    PHASE_RETIRED, /* it has sent a leaving STATUS, and owes next to nothing */
    PHASE_STOPPED  /* denied */
} subject_phase;

typedef struct subject_peer {
    subject_phase phase;
    bool plays_ghost;
    const ghost_game *game;
    id_map peers;
    known_peer *members[GHOST_MAX_MEMBERS];
    size_t member_count;
    known_peer own;
    const step_datagram *arrival; /* the one that is being taken in, or NULL */
    ignored_item ignored[RECENT_IGNORED];
    size_t ignored_count;

    bool has_nonce, challenged_now, joined_now, stopped_now;
    uint8_t nonce[WIRE_NONCE_SIZE], cookie[WIRE_COOKIE_SIZE], cookie_before[WIRE_COOKIE_SIZE];
    bool told_pipelined, told_pipelined_before; /* by a CHALLENGE; the latter before this step */
    uint32_t wanted_game;
    uint64_t answer_packet;
    duty request, refresh;
    replay_window server_window;

    broadcast_queue broadcasts;
    ghost_time shown_at;  /* the last time that a row gave its own entry */
    int64_t most_unshown; /* messages that the steps since then can have made */
    int64_t leapt_from;   /* its own entry before an impossible leap in this step, or UNKNOWN_ENTRY */
    bool strained;        /* it accepted a broadcast that it might have refused */
    ghost_time status_time;
    uint32_t status_serial;
    int64_t final_entry; /* after it was told to leave, or UNKNOWN_ENTRY */

    bool has_cell, has_next_cell, cell_moving, refresh_owed;
    uint32_t first_cell_refresh; /* a datagram number, or 0 */
    ghost_point cell, next_cell; /* the latter is that of a move that may not have been issued yet */
    ghost_time cell_since, cell_answered_at;
    /* In a pipelined game, the moves that may not have been issued yet. `frame` is 0 until one is opened. */
    wire_cell coming_cells[GHOST_MAX_DEPTH + 1];
    size_t coming_count;
} subject_peer;

/* An event that the subject's application is due. */
typedef struct due_event {
    ghost_event_kind kind;
    const known_peer *peer;
    uint32_t number;      /* a message, a gap's first, the entry at a start, or a DENY's reason */
    uint32_t last_number; /* a gap's last, or the mark at a start */
    trace_cause cause;    /* of a gap */
    const kept_message *message;
    ghost_reason reason;
    bool is_overdue; /* a removal whose time has run out */
    /* What the subject reported in its place, or NULL. A message on a reserved channel is due to nobody. */
    const ghost_event *reported;
} due_event;

known_peer *run_find_peer(const trace_run *run, ghost_peer_id id);
/* NULL if memory ran out. */
known_entry *run_obtain_entry(trace_run *run, known_peer *peer, ghost_peer_id origin);
/* The highest entry that optional messages allow. */
uint32_t run_possible_entry(const known_peer *origin);
bool run_must_keep(const known_peer *origin, uint32_t number);
/* The highest own entry in this step's rows, or UNKNOWN_ENTRY. */
int64_t run_entry_shown(const trace_run *run);
/* At most this many of its messages are under 1 s old. */
int64_t run_count_young(const trace_run *run);
bool run_cells_allow(const trace_run *run, const known_peer *peer);
bool run_may_have_given_up(const trace_run *run);
bool run_has_leaving_status(const trace_run *run, const step_datagram *sent);
/* This step's accepted datagram of `from` that came from `source`, or if that is NULL has `number`. */
const step_datagram *run_accepted_now(const trace_run *run, const known_peer *from, uint32_t number,
                                      const ghost_address *source);
/* `to` is NULL for the server. */
void duty_start(trace_run *run, duty *owed, const known_peer *to);

static inline ghost_time reachable_until(const known_peer *peer)
{
    return peer->now.echo_owed ? peer->now.accepted_at + REACHABLE_SPAN : TRACE_LONG_AGO;
}

#endif
