/* The other peers, by id. */
#ifndef GHOST_GHOST_PLAYERS_H
#define GHOST_GHOST_PLAYERS_H

#include "ghost/delay_profile.h"
#include "ghost/evidence.h"
#include "ghost/record.h"
#include "ghost/rejoin.h"
#include <ghost/ghost.h>

enum {
    /* The members, and those that I3P has removed and whose DROP has yet to be issued. */
    MAX_PLAYERS = 2 * GHOST_MAX_MEMBERS
};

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
    bool fit;                          /* at the opening in hand */
    ghost_profile_state profile_state; /* likewise */
    drop_cause drop;                   /* why it is listed and not active */
    drop_cause owed_drop;              /* what came in that ends play with it */
    uint32_t consumed, last_shared;
    uint32_t active_from; /* the frame of its newest respawn */
    uint32_t shown;       /* the application has had its moves up to this frame */
    uint32_t echoes_sent; /* since we started to follow it */
    ghost_time followed_at, unechoed_since, viewed_at;
    rejoin_state rejoin;
    play_record *record; /* until it ends; the scoreboard owns it */
    delay_profile profile;
    ghost_evidence evidence;
    uint32_t samples[]; /* of the profile */
} other_peer;

static inline bool ghost_is_active_in(const other_peer *other, uint32_t frame)
{
    return other->active && other->active_from <= frame;
}

/* All zeros is empty. */
typedef struct player_table {
    size_t count;
    ghost_peer_id ids[MAX_PLAYERS]; /* ascending */
    other_peer *at[MAX_PLAYERS];
} player_table;

/* NULL if there is none. */
other_peer *ghost_players_find(const player_table *players, ghost_peer_id id);
/* For an id that is not in the table. NULL if there is no room or no memory. */
other_peer *ghost_players_add(player_table *players, const ghost_allocator *allocator, ghost_peer_id id,
                              uint8_t window, ghost_time now);
/* Frees the players that are neither members nor listed. */
void ghost_players_sweep(player_table *players, const ghost_allocator *allocator);
void ghost_players_release(player_table *players, const ghost_allocator *allocator);

#endif
