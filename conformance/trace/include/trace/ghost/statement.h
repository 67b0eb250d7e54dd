/* What one Ghost message states of one other peer, by naming it or by leaving it out. */
#ifndef TRACE_GHOST_STATEMENT_H
#define TRACE_GHOST_STATEMENT_H

#include "trace/ghost/issuer.h"

enum {
    MOST_OTHERS = 256
};

/* What decides whether an inactive peer may come back in range (spec/pipeline.md, "Rejoining in range"). */
typedef struct pace_record {
    span began_at;        /* its run; `low` is TRACE_FAR_OFF if it has none, and `high` if it may have none */
    ghost_time tested_at; /* the newest opening or change that has been taken in */
    uint32_t drops;       /* the count, of those that were seen */
    bool drops_known;     /* none was missed */
    ghost_time counted_from, counted_at;
} pace_record;

/* What a peer has said of one other, and has gathered from it besides its evidence. A capture extends it
 * to an inferred_peer, and a run to a run_member. */
typedef struct other_peer {
    ghost_peer_id id;
    uint32_t respawned_for; /* the frame of its newest RESPAWN */
    uint32_t booted_for;    /* and of its newest DROP for `profile` */
    span active_from;       /* the first frame that it is active in */
    pace_record pace;       /* the listener's, once it has been started */
    ghost_time dropped_at;
    ghost_time grounds_at;   /* of the newest that count for PROFILE-5 */
    ghost_time withdrawn_at; /* when the offer of a bond last ended */
    bool ban_shown;
    delay_profile profile;
    uint32_t extended; /* the newest message consumed that had an unknown field */
    fact aggrieved;    /* TEAM-3 */
} other_peer;

typedef struct other_peers {
    size_t count, size_of_each;
    other_peer *items[MOST_OTHERS]; /* ascending */
} other_peers;

typedef struct statement {
    other_peer *about;
    bool active, offered, booted, aggrieved, banned;
    fact was_active, was_offered, was_booted, was_banned;
    span active_from;    /* as other_peer has it; for one that is dropped, until then */
    bool just_respawned; /* at the opening that this message belongs to */
    bool just_dropped;   /* at this same time, or for this message's frame */
    bool withdraws;      /* this very message ends the offer */
    bool ban_shown;      /* in an earlier message */
    fact barred;         /* a teammate refuses it */
    fact refuser_named;  /* the detail of a DROP is such a teammate */
    ghost_peer_id refuser;
    ghost_time unviewed_since; /* no grounds that count for PROFILE-5 have come after this */
    bool has_echo;
    wire_echo echo;
    wire_grounds grounds; /* type 0 if there are none */
    own_frame own;        /* for the frame of a DROP or RESPAWN, and otherwise the message's */
} statement;

/* A peer that is offered a bond. */
typedef struct offered_peer {
    ghost_peer_id id;
    fact is_teammate;
    bool sets_known;
    const peer_sets *sets;
} offered_peer;

other_peer *others_find(const other_peers *table, ghost_peer_id id);
/* Adds one if there is none. NULL if the table is full or memory has run out. */
other_peer *others_get(other_peers *table, const trace_peer *owner, ghost_peer_id id);
void others_remove(other_peers *table, const trace_peer *owner, size_t index);

/* The peer starts to follow the other at this time. */
void other_start(other_peer *other, ghost_time time);
/* Anything may have happened. */
void other_forget(other_peer *other);
/* `peer`, whose own newest message is `own_newest`, consumes a readable message at some time in `when`. */
void other_consume(other_peer *other, const trace_peer *peer, uint32_t own_newest, const ghost_history *past,
                   const past_message *message, span when);
/* The peer consumes a message that the capture lacks. */
void other_miss(other_peer *other, span when);

/* Gives a statement for each item of `others`, to which it first adds the peers that the message names. */
void find_statements(const issuer_state *issuer, const issued_message *now, const wire_ghost_message *ghost,
                     other_peers *others, statement *statements);
/* Fills in whether a teammate refuses the other (TEAM-2). */
void find_refusals(statement *said, const offered_peer *offered, size_t count);
/* STATE-3: with this reason the basis and profile may be given as 0. */
bool reason_omits_numbers(uint8_t reason);

/* For a peer that is active, or is dropped in this statement. In a plain game it holds of the frame at hand.
 */
static inline fact is_active_in(span active_from, uint32_t frame)
{
    return frame >= active_from.high ? YES : known_if(frame < active_from.low, false);
}

static inline bool drops_for(const statement *said, ghost_reason reason)
{
    return said->grounds.type == WIRE_DROP && said->grounds.reason == reason;
}

#endif
