#include "ghost/clock.h"

#include "common/minmax.h"
#include "ghost/peer.h"

enum {
    DRIFT_DIVISOR = 5000 /* two clocks that each drift by 100 ppm */
};

bool ghost_is_bound(const ghost_peer *peer, const other_peer *other)
{
    return other->teammate || peer->game.mode != GHOST_MODE_GHOST;
}

/* BOOT-5, TEAM-6 */
ghost_time ghost_stall_limit(const ghost_game *game)
{
    return game->mode == GHOST_MODE_PLAIN_AS ? GHOST_NEVER : game->stall_limit;
}

static ghost_time lead(const ghost_game *game, ghost_time game_time)
{
    return game->clock_lead + game_time / DRIFT_DIVISOR;
}

uint32_t ghost_clock_frame_limit(const ghost_game *game, ghost_time game_time)
{
    return (uint32_t)min_of((game_time + lead(game, game_time)) / game->frame_period, UINT32_MAX);
}

/* CATCHUP-3. T + T / 5,000 takes every value but the last of each 5,001, and so can be solved for T. */
ghost_time ghost_clock_time_for(const ghost_game *game, uint32_t frame)
{
    ghost_time needed = (ghost_time)frame * game->frame_period - game->clock_lead;
    return needed <= 0 ? 0 : needed - needed / (DRIFT_DIVISOR + 1);
}

bool ghost_clock_is_racing(const ghost_peer *peer, const other_peer *other)
{
    ghost_time game_time = peer_game_time(peer, peer->now);
    return (ghost_time)other->evidence.clock * peer->game.frame_period >
           game_time + 2 * lead(&peer->game, game_time);
}

/* PIPELINE-5 */
uint32_t ghost_clock_due_frame(const ghost_peer *peer, ghost_time now)
{
    ghost_time game_time = peer_game_time(peer, now);
    ghost_time frame = max_of(game_time / peer->game.frame_period, peer->highest_heard);
    return (uint32_t)max_of(min_of(frame, ghost_clock_frame_limit(&peer->game, game_time)), 1);
}

/* CATCHUP-3, PIPELINE-5 */
ghost_time ghost_clock_next_opening(const ghost_peer *peer)
{
    uint32_t next = ghost_frames_next(&peer->frames);
    bool waits_until_due = peer->pipelined && next > max_of(peer->highest_heard, 1);
    ghost_time game_time = waits_until_due ? (ghost_time)next * peer->game.frame_period
                                           : ghost_clock_time_for(&peer->game, next);
    return game_time - peer->game_offset;
}
