/* A Ghost peer's state. Times are on the caller's clock unless they say otherwise. */
#ifndef GHOST_GHOST_STATE_H
#define GHOST_GHOST_STATE_H

#include "common/minmax.h"
#include "ghost/events.h"
#include "ghost/evidence.h"

#include <ghost/ghost.h>

enum {
    ONE_SECOND = 1000000,
    /* The members, and those that I3P has removed and whose DROP has yet to be issued. */
    MAX_PLAYERS = 2 * GHOST_MAX_MEMBERS
};

typedef struct delay_profile {
    uint8_t count, next;
    uint32_t echoed; /* the highest of our messages that it has echoed */
    uint64_t sum, squares;
    ghost_time sampled_at; /* with no sample, when we started to follow it */
} delay_profile;

typedef struct drop_cause {
    ghost_reason reason; /* GHOST_REASON_UNKNOWN for none */
    uint32_t detail;
} drop_cause;

/* Another peer. A change is decided in `active`, and holds once it is issued and `listed` agrees. */
typedef struct other_peer {
    ghost_peer_id id;
    bool member, followed, banned, teammate;
    bool active, listed;
    bool booted, aggrieved;
    bool fit;                  /* at the opening in hand */
    ghost_profile_state state; /* likewise */
    drop_cause drop;           /* why it is listed and not active */
    drop_cause owed_drop;      /* what came in that ends play with it */
    uint32_t consumed, last_shared;
    uint32_t shown;  /* the application has had its moves up to this frame */
    uint32_t echoes; /* sent since we started to follow it */
    ghost_time followed_at, unechoed_since, viewed_at;
    delay_profile profile;
    ghost_evidence evidence;
    uint32_t samples[]; /* the profile's ring, as long as the window */
} other_peer;

typedef enum frame_phase {
    PHASE_IDLE,
    PHASE_SUBMITTED,
    PHASE_COMMITTED,
    PHASE_MOVED /* the move is issued, and the frame has yet to advance */
} frame_phase;

struct ghost_peer {
    ghost_i3p *network;
    ghost_endpoint link;
    ghost_allocator allocator;
    ghost_random random;
    ghost_settings settings;

    ghost_game game;
    ghost_peer_id id;
    uint32_t game_id;
    ghost_time joined_at, game_offset; /* game time is now + game_offset */
    bool playing;                      /* from WELCOME in a game with Ghost, until told to leave */
    bool ready;                        /* RESPAWN-4 */
    bool has_cell, urgent;
    ghost_point cell;

    ghost_time now;
    ghost_time wake_at; /* when the rules next have to run */
    bool timers_ran;    /* I3P's, at `now` */
    bool needs_review;  /* an active peer may have to be dropped */
    bool needs_message; /* there is something to publish at once */
    ghost_time ping_at, echo_at;
    uint32_t newest_number; /* of our own messages, on any channel */
    size_t echo_turn;

    frame_phase phase;
    uint32_t frame, moved_frame;
    ghost_point before, position; /* around the last frame opened */
    wire_move move;               /* submitted or being played */
    uint8_t move_data[GHOST_MAX_MOVE_DATA];
    uint8_t salt[WIRE_SALT_SIZE];
    ghost_time opened_at, last_wait;
    uint32_t opening_number, previous_opening_number;
    ghost_time *wait_account, accounted_at; /* the figure in `stats` that the present wait adds to */
    ghost_stats stats;

    wire_set offers;
    size_t teammate_count;
    size_t player_count;
    ghost_peer_id player_ids[MAX_PLAYERS]; /* ascending */
    other_peer *players[MAX_PLAYERS];
    ghost_event_queue events;
    uint8_t bans[(WIRE_MAX_ID + 8) / 8]; /* a bit for each id, so that no ban can fail for want of memory */
};

static inline ghost_time peer_game_time(const ghost_peer *peer, ghost_time now)
{
    return now + peer->game_offset;
}

static inline bool peer_is_waiting(const ghost_peer *peer)
{
    return peer->phase == PHASE_COMMITTED || peer->phase == PHASE_MOVED;
}

/* The frame being played, or between frames the one after the last. */
static inline uint32_t peer_current_frame(const ghost_peer *peer)
{
    return peer_is_waiting(peer) || peer->frame == UINT32_MAX ? peer->frame : peer->frame + 1;
}

/* Has the rules run at the next transmit. */
static inline void peer_wake(ghost_peer *peer)
{
    peer->wake_at = min_of(peer->wake_at, peer->now);
}

static inline bool player_is_bound(const ghost_peer *peer, const other_peer *other)
{
    return other->teammate || peer->game.mode != GHOST_MODE_GHOST;
}

#endif
