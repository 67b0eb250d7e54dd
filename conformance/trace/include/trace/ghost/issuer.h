/* A peer's own Ghost messages in order: what it has published so far, and what each new one adds. */
#ifndef TRACE_GHOST_ISSUER_H
#define TRACE_GHOST_ISSUER_H

#include "trace/ghost/knowledge.h"

enum {
    FULL_MESSAGE = 640
};

typedef struct own_sets {
    wire_set active, team, booted, aggrieved, banned;
} own_sets;

typedef struct issuer_state {
    trace_peer *peer;
    const ghost_history *past;
    uint32_t number;  /* the newest message on any channel */
    bool in_sequence; /* no message is missing since the newest Ghost message, which the next fields are of */
    ghost_time in_sequence_since, time;
    uint64_t packet;
    own_sets sets;
    ghost_time offers_since; /* TEAM has not changed since then */
    frames_in_flight frames;
    /* A message has made a change that belongs to an opening yet to be issued. */
    uint32_t announced;
    ghost_time announced_at;
    bool announced_respawn;
    recent_salts salts;
    uint32_t digest_frame; /* of its newest DIGEST */
    /* The listener's, until the next message: when that was first plainly late, or 0. */
    ghost_time overdue_at;
    bool silence_told;
} issuer_state;

/* What all the other peers, taken together, show of a message. */
typedef struct combined_facts {
    fact reaches, reaches_next; /* some clock that counts is at least the frame opened, or the one after */
    fact next_is_clear;
    fact withdraws, teammate_near;       /* TEAM-4 */
    fact opponent_near, teammate_behind; /* TEAM-5, in the frame before */
    ghost_time freed_at;                 /* by when every awaited peer had answered */
    ghost_peer_id leader, near, behind;  /* for the explanation */
    uint32_t highest_clock;
    /* In a capture of a pipelined game: by that time every active peer had answered the frames up to this. */
    uint32_t answered_through;
    ghost_time answered_by;
} combined_facts;

/* One readable message, in the light of those before it. */
typedef struct issued_message {
    trace_peer *peer;
    const ghost_game *game;
    const issuer_state *issuer; /* for its frames; by a postponed statement it has moved on */
    uint32_t number;
    uint64_t packet;
    ghost_time time, game_time;   /* the second is negative if it is not known */
    ghost_time time_before;       /* of the Ghost message before, if that is known */
    ghost_time in_sequence_since; /* no message is missing after this time */
    uint8_t play;
    bool in_sequence, opens, is_full, announces, is_pipelined;
    fact first;         /* it belongs to the peer's first opening */
    own_frame own;      /* for the message's frame */
    own_frame before;   /* for the frame played before that; frame 0 if there is none, or it is not known */
    own_frame earlier;  /* in an opening, likewise the frame before `before` */
    own_frame revealed; /* the newest that it reveals; frame 0 if there is none, as in the next */
    own_frame passed;   /* the newest whose advance it is the first to show */
    own_frame oldest;   /* in a pipelined game: the oldest in flight before it, or else the next */
    uint32_t advanced;  /* its ADVANCED */
    bool has_team;      /* it or the message before offers a bond */
    ghost_time offers_since;
    fact salt_is_new; /* of its REVEALs; MAYBE if there is none to compare */
    bool is_combined; /* every other peer is looked at, to fill in the next */
    combined_facts combined;
} issued_message;

void issuer_init(issuer_state *issuer, trace_peer *peer, const ghost_history *past);
/* For a peer of a pipelined game. False if memory ran out. */
bool issuer_keep_flight(issuer_state *issuer);
void issuer_release(issuer_state *issuer);
/* Call it for each message on any channel, before the rest. */
void issuer_reach(issuer_state *issuer, uint32_t number);
/* What is known of one of its frames as of its message `number`. */
own_frame issuer_frame(const issuer_state *issuer, uint32_t number, uint32_t frame);
/* Once for each readable message. */
issued_message issuer_describe(issuer_state *issuer, const trace_message *message,
                               const wire_ghost_message *ghost, ghost_time time);

/* What is known of one of the moves of a message. */
typedef struct move_bounds {
    uint32_t counter;    /* 0 if it is not known */
    span wait;           /* of the newest frame that has advanced */
    const own_frame *of; /* that frame, or NULL */
} move_bounds;

/* `index` is for move_at. */
move_bounds issuer_move_bounds(const issuer_state *issuer, const issued_message *now,
                               const wire_ghost_message *ghost, size_t index);
/* Moves on past that message. */
void issuer_take(issuer_state *issuer, const issued_message *now, const wire_ghost_message *ghost);

static inline bool skips_frames(const issued_message *now)
{
    return now->opens && now->before.frame && now->own.frame - now->before.frame > 1;
}

static inline fact has_waited(const issued_message *now, const own_frame *at, ghost_time limit)
{
    if (at->frame > now->own.frame)
        return NO;
    return known_if(at->opened_at != TRACE_LONG_AGO, now->time - at->opened_at >= limit);
}

/* RESPAWN-2, BOOT-2: these are made only at an opening. */
static inline bool belongs_to_opening(const wire_grounds *grounds)
{
    return grounds->type == WIRE_RESPAWN ||
           (grounds->type == WIRE_DROP && grounds->reason == GHOST_REASON_PROFILE);
}

/* The frame of the opening yet to be issued that these grounds belong to, or 0. A pipelined DROP does not
 * name it, so there it is the least that it can be. */
static inline uint32_t announced_frame(const wire_ghost_message *ghost, const wire_grounds *grounds)
{
    if (!belongs_to_opening(grounds))
        return 0;
    if (ghost->pipelined && grounds->type == WIRE_DROP)
        return ghost->play ? 0 : ghost->frame + 1;
    return grounds->frame > ghost->frame ? grounds->frame : 0;
}

#endif
