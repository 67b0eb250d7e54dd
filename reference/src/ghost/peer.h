/* A Ghost peer: the game that it has joined, and each module's state. Times are on the caller's clock. */
#ifndef GHOST_GHOST_PEER_H
#define GHOST_GHOST_PEER_H

#include "common/minmax.h"
#include "ghost/ban.h"
#include "ghost/boot.h"
#include "ghost/cell.h"
#include "ghost/consume.h"
#include "ghost/digest.h"
#include "ghost/events.h"
#include "ghost/frames.h"
#include "ghost/lockstep.h"
#include "ghost/messages.h"
#include "ghost/phase.h"
#include "ghost/players.h"
#include "ghost/profile.h"
#include "ghost/respawn.h"
#include "ghost/reveals.h"
#include "ghost/scoreboard.h"
#include "ghost/team.h"
#include "ghost/warnings.h"

struct ghost_peer {
    ghost_i3p *network;
    ghost_endpoint link;
    event_taker taker;
    ghost_allocator allocator;
    ghost_random random;
    ghost_settings settings; /* from WELCOME on, with the game's defaults */

    ghost_game game;
    ghost_peer_id id;
    uint32_t game_id;
    ghost_time game_offset; /* game time is now + game_offset */
    bool pipelined;
    bool playing; /* from WELCOME in a game with Ghost, until told to leave */

    ghost_time now;
    ghost_time wake_at; /* when the rules next have to run */
    bool timers_ran;    /* I3P's, at `now` */

    frames_in_flight frames;
    player_table players;
    outgoing_messages messages;
    echo_schedule echoes;
    lockstep_state lockstep;
    booting_state booting;
    joining_state joining;
    team_state team;
    own_cell cell;
    uint32_t highest_heard; /* the highest frame of another peer that counts for the due frame */
    phase_state phase;
    reveal_schedule reveals;
    own_digests digests;
    record_table records;
    warning_state warnings;
    ghost_stats stats;
    uint64_t times_booted;
    ghost_event_queue events;
    ban_list bans;
};

static inline ghost_time peer_game_time(const ghost_peer *peer, ghost_time now)
{
    return now + peer->game_offset;
}

/* Has the rules run no later than the first transmit from `time` on. */
static inline void peer_wake_by(ghost_peer *peer, ghost_time time)
{
    peer->wake_at = min_of(peer->wake_at, time);
}

#endif
