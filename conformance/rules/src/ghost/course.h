/* A peer's own messages in order. Each becomes a moment, and a claim about each other peer. */
#ifndef JUDGE_GHOST_COURSE_H
#define JUDGE_GHOST_COURSE_H

#include "ghost/sight.h"

enum {
    MOST_PAIRS = 256,
    MOST_OFFERS = 32,
    SALTS_KEPT = 32,
    FULL_MESSAGE = 640
};

/* What a peer has said of one other. Each mode extends it. */
typedef struct pair {
    ghost_peer_id id;
    uint32_t respawned_for; /* the frame of its newest RESPAWN */
    uint32_t booted_for;    /* and of its newest DROP for `profile` */
    ghost_time dropped_at;
    ghost_time grounds_at;   /* of the newest that count for PROFILE-5 */
    ghost_time withdrawn_at; /* when the offer of a bond last ended */
    bool ban_shown;
    knowledge has;
} pair;

typedef struct pair_table {
    size_t count, size_of_each;
    pair *items[MOST_PAIRS]; /* ascending */
} pair_table;

pair *pairs_find(const pair_table *table, ghost_peer_id id);
/* Adds one if there is none. NULL if the table is full or memory has run out. */
pair *pairs_get(pair_table *table, const trace_peer *owner, ghost_peer_id id);
void pairs_remove(pair_table *table, const trace_peer *owner, size_t index);

typedef struct own_sets {
    wire_set active, team, booted, aggrieved, banned;
} own_sets;

typedef struct course {
    trace_peer *peer;
    const history *past;
    uint32_t number; /* the newest message on any channel */
    bool linked;     /* no message is missing since the newest Ghost message, which the next fields are of */
    ghost_time linked_since, time;
    uint64_t packet;
    own_sets sets;
    ghost_time offers_since; /* TEAM has not changed since then */
    stance playing, before;
    ghost_time moved_at, moved_before_at; /* when its moves for those two were issued, or TRACE_LONG_AGO */
    bool has_first_position;              /* a witness knows it before it is revealed */
    ghost_point first_position;
    /* A message has made a change that belongs to an opening yet to be issued. */
    uint32_t announced;
    ghost_time announced_at;
    bool announced_respawn;
    uint64_t salts[SALTS_KEPT];
    size_t salts_seen;
} course;

/* What all the other peers, taken together, say of a message. */
typedef struct survey {
    fact reaches, reaches_next; /* some clock that counts is at least the frame opened, or the one after */
    fact next_is_clear;
    fact withdraws, teammate_near;       /* TEAM-4 */
    fact opponent_near, teammate_behind; /* TEAM-5, in the frame before */
    ghost_time freed_at;                 /* by when every awaited peer had answered */
    ghost_peer_id leader, near, behind;  /* for the explanation */
    uint32_t highest_clock;
} survey;

typedef struct moment {
    trace_peer *peer;
    const ghost_game *game;
    uint32_t number;
    uint64_t packet;
    ghost_time time, game_time; /* the second is negative if it is not known */
    ghost_time time_before;     /* of the Ghost message before, if that is known */
    ghost_time linked_since;    /* no message is missing after this time */
    uint8_t play;
    bool linked, opens, is_full, announces;
    fact first;     /* it belongs to the peer's first opening */
    stance own;     /* for the message's frame */
    stance before;  /* for the frame played before that; frame 0 if there is none, or it is not known */
    stance earlier; /* in an opening, likewise the frame before `before` */
    bool has_team;  /* it or the message before offers a bond */
    ghost_time offers_since;
    bool is_surveyed;
    survey survey;
} moment;

typedef struct claim {
    pair *pair;
    bool active, offered, booted, aggrieved, banned;
    fact was_active, was_offered, was_booted, was_banned;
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
    stance own;           /* for the frame of a DROP or RESPAWN, and otherwise the message's */
} claim;

/* A peer that is offered a bond. */
typedef struct mate {
    ghost_peer_id id;
    fact is_teammate;
    bool sets_known;
    const peer_sets *sets;
} mate;

void course_init(course *run, trace_peer *peer, const history *past);
/* The peer has issued nothing before this time but pings. */
void course_begin(course *run, ghost_time time);
/* Call it for each message on any channel, before the rest. */
void course_reach(course *run, uint32_t number);
/* `own` is the message's record in the peer's own history, or NULL. */
stance course_stance(const course *run, const record *own, uint32_t frame);
moment course_moment(const course *run, const trace_message *message, const wire_ghost_message *ghost,
                     ghost_time time);
/* Gives a claim for each item of `pairs`, to which it first adds the peers that the message names. */
void course_claims(const course *run, const moment *now, const wire_ghost_message *ghost, pair_table *pairs,
                   claim *claims);
void course_advance(course *run, const moment *now, const wire_ghost_message *ghost);

static inline bool drops_for(const claim *said, ghost_reason reason)
{
    return said->grounds.type == WIRE_DROP && said->grounds.reason == reason;
}

/* RESPAWN-2, BOOT-2: these are made only at an opening. */
static inline bool belongs_to_opening(const wire_grounds *grounds)
{
    return grounds->type == WIRE_RESPAWN ||
           (grounds->type == WIRE_DROP && grounds->reason == GHOST_REASON_PROFILE);
}

#endif
