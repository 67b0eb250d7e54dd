/* Between the engine, which judges I3P, and the rules of the layer above it, in ghost/.
 *
 * Times here are on one peer's own clock, and never wrap: the low 32 bits are its timestamp. Two times of one
 * peer can be compared and subtracted. judge_game_time says what game time one of them is. */
#ifndef JUDGE_LAYER_H
#define JUDGE_LAYER_H

#include "judge/witness.h"

#define JUDGE_LONG_AGO (INT64_MIN / 4)
#define JUDGE_FAR_OFF (INT64_MAX / 4)

enum {
    /* A real process may be held up. In a capture, use judge_plainly_late. */
    JUDGE_SLACK = 20000
};

/* Games and peers live as long as the engine. The layer writes only their `layer` slots, NULL at first. */
typedef struct judge_game {
    judge *engine;
    uint32_t id;
    ghost_trust trust;
    bool has_parameters; /* a capture that starts mid-game has them within a second */
    ghost_game parameters;
    void *layer;
} judge_game;

typedef struct judge_peer {
    judge_game *game;
    ghost_peer_id id;
    bool is_subject;     /* witness mode: the one peer that is judged */
    bool has_parameters; /* the next three are known: from a STATUS, or for the subject from its reset */
    bool plays_ghost, supports_teams;
    wire_ghost_parameters ghost;
    ghost_time joined_at; /* the subject's first WELCOME; JUDGE_LONG_AGO for any other peer */
    /* The subject: when it was told to leave. In a capture: 2 s before its first leaving STATUS seen, since
     * it may have been told that early. Otherwise JUDGE_FAR_OFF. */
    ghost_time leaving_at;
    void *layer;
} judge_peer;

/* ---- What the engine offers ---- */

bool judge_is_witness(const judge *engine);
/* The packet that is being judged; at the end of a witness's step, the newest. */
uint64_t judge_packet_number(const judge *engine);
/* NULL if nothing of it has been seen. */
judge_peer *judge_find_peer(judge_game *game, ghost_peer_id id);
/* The time, on that peer's clock, that one of its timestamps stands for. */
ghost_time judge_unwrap(const judge_peer *peer, uint32_t timestamp);
/* False until a STATUS or WELCOME has told how often timestamps have wrapped. A witness's times are game
 * times. */
bool judge_game_time(const judge_peer *peer, ghost_time time, ghost_time *game_time);
/* Whether the peer sent datagrams at two different times more than JUDGE_SLACK after `deadline`, and no later
 * than `undone_at`, a time at which it still had not done what was due. For a witness: undone_at >= deadline.
 */
bool judge_plainly_late(const judge_peer *peer, ghost_time deadline, ghost_time undone_at);

/* Zeroed, and counted against the engine's memory limit. NULL fails the engine: just return. */
void *judge_allocate(judge *engine, size_t size);
/* The same for what only sharpens verdicts, such as a longer history. NULL when memory is tight, which fails
 * nothing: do with less. */
void *judge_allocate_spare(judge *engine, size_t size);
/* NULL is allowed. */
void judge_release(judge *engine, void *memory);

/* In witness mode these four ignore every peer but the subject. */
void judge_held(judge_peer *peer, requirement_id rule);
void judge_undecidable(judge_peer *peer, requirement_id rule);
/* Belongs to the packet that is being judged. `evidence` is an earlier packet that bears on it, or 0. */
void judge_violated(judge_peer *peer, requirement_id rule, uint64_t evidence, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Held if `holds`, else violated; the message's arguments are evaluated only then. Gives `holds`. */
#define JUDGE_REQUIRE(peer, rule, holds, evidence, ...)                                                      \
    ((holds) ? (judge_held(peer, rule), true) : (judge_violated(peer, rule, evidence, __VA_ARGS__), false))
/* One more earlier packet for the next violation. */
void judge_cite(judge *engine, uint64_t packet);

typedef struct judge_decision {
    judge_event_kind kind;
    ghost_peer_id subject;
    ghost_time time;
    uint32_t frame, reason;
} judge_decision;

/* Tells the user of a decision of `peer`. Call it once for each. */
void judge_tell(judge_peer *peer, const judge_decision *decision, const char *format, ...) PRINTF_LIKE(3, 4);

/* What a peer's own rows in a capture prove of its entry for an origin at one time. A row of that very time
 * proves nothing, since the peer may have acted before or after it. Only about the last 16 changes are
 * remembered. */
typedef struct judge_entry_bounds {
    uint32_t at_least; /* 0 if no earlier row is known */
    uint32_t at_most;  /* UINT32_MAX if no later row is known */
    /* One row version before and after, with the origin followed: it was a followed member all the while. */
    bool followed;
    ghost_time followed_since; /* with `followed`: it has been so at least since then */
    uint64_t earlier_packet, later_packet;
} judge_entry_bounds;

judge_entry_bounds judge_entry_at(judge_peer *peer, ghost_peer_id origin, ghost_time time);

/* ---- What the layer implements ---- */

/* A message on any channel, since the numbers between two Ghost messages matter. Valid during the call. */
typedef struct judge_message {
    judge_peer *origin;
    uint32_t number;
    uint8_t channel;
    wire_bytes payload;
    uint64_t packet;
    ghost_peer_id sender;
    /* The origin sent this copy itself, or its signature is correct. Otherwise a relay may have altered it,
     * which the engine reports only if it sees both. */
    bool vouched;
} judge_message;

/* A capture: each distinct message, when its first copy is seen, so in any order and with holes. One that is
 * thousands of numbers behind the newest is left out. A witness: the subject's own messages in the same way;
 * it may send one in a later step than it issued it in, or never if nobody lacks it. */
void layer_message(const judge_message *message);

/* Each distinct datagram of a peer to a peer (for a witness, of the subject), after its messages. Links may
 * be reordered against each other, so `time` can go back. The own entry is the peer's newest message at that
 * time. */
void layer_row(judge_peer *peer, ghost_time time, const wire_row *row);

/* A change in how `peer` stands to `other`. */
typedef enum judge_change_kind {
    JUDGE_CHANGE_ADMITTED,
    JUDGE_CHANGE_STARTED, /* `first` is the entry that it starts with; in a capture, the first one seen */
    JUDGE_CHANGE_GAP,     /* `first` to `last` are missed */
    JUDGE_CHANGE_REMOVED  /* `reason`; in a capture GHOST_REASON_UNKNOWN if the traffic does not tell */
} judge_change_kind;

typedef struct judge_change {
    judge_change_kind kind;
    judge_peer *peer, *other;
    ghost_time earliest, latest; /* it happened between these; they are equal for a witness */
    uint32_t first, last;
    ghost_reason reason;
} judge_change;

/* A witness: every change of the subject, exactly, in order with its deliveries. A capture: what two rows of
 * `peer` show, before the messages of the datagram that shows it; nothing for the first row seen. There a gap
 * is only a gap mark seen on its way to `peer` (times unbounded, `first` 0), and a capture can miss one. */
void layer_change(const judge_change *change);

/* Witness mode. Nothing is called before the subject's first WELCOME, which begins with layer_step. The order
 * in a step is: layer_step; changes and deliveries from arrivals, and layer_command, in the adapter's order;
 * layer_event for each event; removals that fell due; layer_message and layer_row for what was sent;
 * layer_settle. */
void layer_step(judge_peer *subject, ghost_time now);
/* I3P has delivered this message of another origin, on any channel, at a time from `earliest` to now. That is
 * now, unless the subject got it while still asking and was free to keep it or not. Such a message is
 * delivered here once a row or event shows that it was kept, or a second copy arrives; until then
 * judge_may_have_more is true. */
void layer_deliver(judge_peer *subject, const judge_message *message, ghost_time earliest);
void layer_command(judge_peer *subject, const judge_command *command);
/* The kinds from GHOST_EVENT_ADVANCED up. */
void layer_event(judge_peer *subject, const ghost_event *event);
void layer_settle(judge_peer *subject, ghost_time now);

bool judge_may_have_more(judge_peer *subject, ghost_peer_id origin);
/* When a REFRESH of the subject with a cell was first answered (spec/cells.md), or JUDGE_FAR_OFF. */
ghost_time judge_cell_answered_at(judge_peer *subject);

/* Called for each slot that is not NULL when the engine ends, peers first. */
void layer_release_peer(judge_peer *peer);
void layer_release_game(judge_game *game);

#endif
