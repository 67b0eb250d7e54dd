/* What a peer must know, given all that has reached it. Written from the standard.
 *
 * A peer may send after any of a step's arrivals. So what it sends is held to the state before the step where
 * that is the weaker demand, and to the state after it where that is. */
#ifndef JUDGE_WITNESS_PEER_H
#define JUDGE_WITNESS_PEER_H

#include "capture/rules.h"
#include "witness/step.h"

enum {
    UNKNOWN = -1, /* in place of an entry */
    RECENT_IGNORED = 256,
    INTRODUCED_ADDRESSES = 4
};

/* Something that must be sent in every span of some length through which a condition holds. */
typedef struct obligation {
    bool active;
    ghost_time since;
    uint64_t bytes, packet;
} obligation;

typedef struct kept_message {
    uint64_t digest, other_digest; /* of the whole body; a second form counts only for an optional message */
    uint64_t packet;
    ghost_time earliest, latest; /* when it was taken; for the subject's own, broadcast */
    requirement_id rule;         /* the one to blame if it is not delivered, or NO_RULE */
    bool optional;               /* the subject was free to keep it or not */
    uint8_t channel;
    ghost_peer_id sender;
    uint16_t size;
    uint8_t payload[];
} kept_message;

/* One origin's messages. */
typedef struct queue {
    id_map messages;
    uint32_t released;          /* none up to here must be kept any longer */
    uint32_t purged;            /* and the model has forgotten those up to here */
    ghost_time uncertain_since; /* TRACE_FAR_OFF, unless the next message is an optional one */
    requirement_id entry_rule;  /* the one to blame if a row does not show the entry, or NO_RULE */
    uint64_t entry_packet;
    /* The subject's own: nobody needed any up to `unneeded` at this time, when no row had yet shown them. */
    int64_t unneeded;
    ghost_time unneeded_at;
} queue;

/* What the subject knows of one peer's entry for one origin, and owes that peer about that origin. */
typedef struct knowledge {
    int64_t highest;  /* received since both last became members, or UNKNOWN */
    int64_t before;   /* `highest` before this step */
    int64_t ever;     /* the most that the subject may have noted */
    int64_t rumoured; /* in a signed game: by relayed rows, which it must ignore */
    uint64_t packet;
    bool lacked_column; /* before this step */
    obligation message, row, status, introduction;
    uint32_t status_sent;
} knowledge;

typedef struct standing {
    bool member, following;
    bool echo_owed; /* a datagram was accepted since it last became a member */
    uint32_t entry, status_serial;
    uint32_t number, timestamp; /* of its highest-numbered accepted datagram */
    ghost_time arrival;         /* of that one */
    ghost_time accepted_at;     /* of any */
    ghost_address address;
    requirement_id rule; /* that datagram's */
    uint64_t packet;
} standing;

typedef struct taken_status {
    uint32_t serial;
    uint64_t digest, packet;
} taken_status;

/* Another peer; and for its queue and entry alone, the subject. */
typedef struct other {
    trace_peer *peer;
    standing now, before;
    ghost_peer_id id;
    bool admitted_now, removed_now; /* in this step */
    ghost_reason removed_for;       /* the last time, if ever */
    unsigned admissions;
    /* The standard leaves it open whether a few things are news: it may time out after the first of these,
     * and must after the second. */
    ghost_time surely_news_at, maybe_news_at;
    replay_window window;
    queue queue;
    id_map knowledge; /* by origin */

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

    obligation ack, game, status, mark, own_member, new_cell;
    ghost_time asking_since, mark_made_at;
    int64_t first_entry_sent, start_mark; /* or UNKNOWN */
    uint64_t mark_packet;
    uint32_t status_sent;
    bool has_had_start; /* since its admission it has been given a mark, or has followed without one */
    bool crowded, owed_farewell;
} other;

/* Something that arrived and must have had no effect, kept so that an effect can be put down to it. */
typedef struct ignored {
    requirement_id rule;
    uint8_t type; /* a signal's; WIRE_MATRIX stands for the datagram itself */
    ghost_peer_id peer;
    uint32_t number;
    ghost_time time;
    uint64_t packet;
    ghost_address source;
} ignored;

typedef enum peer_phase {
    JOINING,
    JOINED,
    RETIRED, /* it has sent a leaving STATUS, and owes next to nothing */
    STOPPED  /* denied */
} peer_phase;

typedef struct peer_model {
    peer_phase phase;
    bool plays_ghost;
    const ghost_game *game;
    id_map others;
    other *members[GHOST_MAX_MEMBERS];
    size_t member_count;
    other own;
    const passage *arrival; /* the one that is being taken in, or NULL */
    ignored ignored[RECENT_IGNORED];
    size_t ignored_count;

    bool has_nonce, challenged_now, joined_now, stopped_now;
    uint8_t nonce[WIRE_NONCE_SIZE], cookie[WIRE_COOKIE_SIZE], cookie_before[WIRE_COOKIE_SIZE];
    uint32_t wanted_game;
    uint64_t answer_packet;
    obligation request;
    replay_window server_window;

    id_map broadcasts;   /* by digest, for a Ghost peer, whose other messages take numbers in between */
    ghost_time shown_at; /* the last time that a row gave its own entry */
    bool strained;       /* it accepted a broadcast that it might have refused */
    ghost_time status_time;
    uint32_t status_serial;
    int64_t final_entry; /* after it was told to leave, or UNKNOWN */

    bool has_cell, has_next_cell, cell_moving, refresh_owed;
    uint32_t first_cell_refresh; /* a datagram number, or 0 */
    ghost_point cell, next_cell; /* the latter is that of a move that may not have been issued yet */
    ghost_time cell_since, cell_answered_at;
} peer_model;

/* peer.c */
other *other_find(const witness *w, ghost_peer_id id);
/* These two give NULL if memory ran out. */
other *other_obtain(witness *w, ghost_peer_id id);
knowledge *knowledge_obtain(witness *w, other *peer, ghost_peer_id origin);
/* The arrival's rule if it has one: a subject that wrongly drops it misses all that it should have done. */
requirement_id blame_omission(const witness *w, requirement_id otherwise);
void note_ignored(witness *w, requirement_id rule, uint8_t type, ghost_peer_id peer, uint32_t number);
/* The rule of the newest such thing ignored since a time, whose packet it cites; or `otherwise`. Number 0 is
 * any. */
requirement_id blame_effect(witness *w, uint8_t type, ghost_peer_id peer, uint32_t number, ghost_time since,
                            requirement_id otherwise);

/* obligation.c */
typedef struct terms {
    bool holds;
    ghost_time until; /* when it stops holding by itself */
    ghost_time span;
} terms;

/* Starts, ends or tests it. True if it is missed now; it then starts again. `to` is NULL for the server. */
bool obligation_missed(witness *w, obligation *owed, const other *to, terms now);
void obligation_start(witness *w, obligation *owed, const other *to);
void obligation_met(witness *w, obligation *owed, const other *to, requirement_id rule);

static inline ghost_time reachable_until(const other *peer)
{
    return peer->now.echo_owed ? peer->now.accepted_at + REACHABLE_SPAN : TRACE_LONG_AGO;
}

/* arrival.c */
void arrival_take(witness *w, passage *arrival);
void arrival_drop(witness *w, passage *arrival, requirement_id rule);

/* join.c */
void join_take_answer(witness *w, passage *arrival);
void join_judge_request(witness *w, const passage *sent);
void join_review(witness *w, bool settling);

/* trust.c */
requirement_id trust_gate(witness *w, const passage *arrival);
/* False if the MEMBER is to be ignored. */
bool trust_learn_key(witness *w, other *peer, const wire_member *member);
bool trust_has_own_certificate(const witness *w, const passage *welcome);
bool trust_is_signed_by(const witness *w, const other *signer, uint8_t type, wire_bytes body);

/* link.c */
void link_take(witness *w, other *sender);
void link_judge_sent(witness *w, const passage *sent, other *to);
void link_review(witness *w, other *member);

/* matrix.c */
void matrix_take_row(witness *w, other *owner, const wire_row *row, bool counts);
void matrix_take(witness *w, other *sender);
void matrix_forget(witness *w, other *removed);
void matrix_judge_sent(witness *w, const passage *sent, other *to);
void matrix_review(witness *w, other *member);

/* deliver.c */
void deliver_take(witness *w, wire_bytes body, const wire_message *message);
void deliver_start(witness *w, other *origin, uint32_t mark);
/* Delivers all that it can. */
void deliver_advance(witness *w, other *origin);
/* Raises the entry past what is missing. */
void deliver_skip(witness *w, other *origin, uint32_t last, requirement_id rule);
void deliver_forget(other *origin);
void deliver_judge_stray(witness *w, const ghost_event *event);
/* The highest entry that optional messages allow. */
uint32_t deliver_possible_entry(const other *origin);
void deliver_purge(witness *w, other *origin);

/* broadcast.c */
void broadcast_take(witness *w, const trace_command *command);
void broadcast_note_rows(witness *w);
void broadcast_judge_row(witness *w, const wire_row *row);
void broadcast_judge_sent(witness *w, const wire_message *message);

/* forward.c */
void forward_release(witness *w);
void forward_judge_message(witness *w, other *to, wire_bytes body, const wire_message *message);
void forward_judge_supply(witness *w, other *to, const wire_supply *supply);
void forward_judge_mark(witness *w, other *to, const wire_mark *mark);
void forward_judge_gap(witness *w, const wire_mark *mark);
void forward_review(witness *w, other *member);

/* membership.c */
/* Admits it if it must, or if it may and the subject says that it has. */
void membership_consider(witness *w, other *peer, bool must);
void membership_take_member(witness *w, const wire_member *member, bool from_member);
void membership_take_status(witness *w, wire_bytes body, const wire_status_record *status);
/* Carries out a removal that the subject was free to make and says that it has made. */
bool membership_remove_early(witness *w, other *member);
void membership_remove_if_done(witness *w, other *member);
void membership_review_removals(witness *w);
void membership_judge_stray(witness *w, const ghost_event *event);

/* status.c */
void status_judge_sent(witness *w, other *to, wire_bytes body, const wire_status_record *status);
void status_judge_member(witness *w, other *to, const wire_member *member);
void status_review(witness *w, other *member);

/* leave.c */
void leave_take_command(witness *w);
bool leave_is_announced(const witness *w);
void leave_judge_sent(witness *w, const passage *sent);
void leave_review(witness *w);

/* cells.c */
bool cells_allow(const witness *w, const other *peer);
void cells_note(witness *w, other *peer, const wire_cell *cell);
void cells_move(witness *w, ghost_point cell);
void cells_take_command(witness *w, const trace_command *command);
void cells_foresee_move(witness *w);
void cells_finish_move(witness *w);
void cells_judge_refresh(witness *w, const wire_datagram *datagram);
void cells_judge_status(witness *w, other *to, const wire_status_record *status);
void cells_review(witness *w, bool settling);

#endif
