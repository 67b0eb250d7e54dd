/* spec/ghost.md, "Bound peers and clocks" and "Catching up". */
#include "ghost/rules.h"

enum {
    DRIFT_DIVISOR = 5000 /* two clocks that each drift by 100 ppm */
};

static ghost_time lead(const ghost_game *game, ghost_time game_time)
{
    return game->clock_lead + game_time / DRIFT_DIVISOR;
}

uint32_t ghost_catchup_frame_limit(const ghost_game *game, ghost_time game_time)
{
    return (uint32_t)min_of((game_time + lead(game, game_time)) / game->frame_period, UINT32_MAX);
}

/* CATCHUP-3. T + T / 5,000 takes every value but the last of each 5,001, and so can be solved for T. */
ghost_time ghost_catchup_time_for(const ghost_game *game, uint32_t frame)
{
    ghost_time needed = (ghost_time)frame * game->frame_period - game->clock_lead;
    return needed <= 0 ? 0 : needed - needed / (DRIFT_DIVISOR + 1);
}

bool ghost_catchup_is_racing(const ghost_peer *peer, const other_peer *other)
{
    ghost_time game_time = peer_game_time(peer, peer->now);
    return (ghost_time)other->evidence.clock * peer->game.frame_period >
           game_time + 2 * lead(&peer->game, game_time);
}

/* CATCHUP-4 */
bool ghost_catchup_must_drop(const ghost_peer *peer, const other_peer *other)
{
    return ghost_catchup_is_racing(peer, other) ||
           ghost_evidence_is_out_of_reach(&other->evidence, peer_current_frame(peer));
}

static uint32_t find_target(const ghost_peer *peer)
{
    if (peer->game.mode == GHOST_MODE_PLAIN_AS)
        return peer->frame + 1;
    uint32_t highest = 0;
    for (size_t i = 0; i < peer->player_count; i++) {
        const other_peer *other = peer->players[i];
        if (other->evidence.clock > highest && (other->active || ghost_respawn_is_candidate(peer, other)))
            highest = other->evidence.clock;
    }
    uint32_t limit = ghost_catchup_frame_limit(&peer->game, peer_game_time(peer, peer->now));
    return highest < limit ? highest : limit;
}

/* The frames from `first` to `last` have one basis, so the sphere only grows through them. */
static uint32_t last_clear_of(const ghost_peer *peer, const held_move *basis, uint32_t first, uint32_t last)
{
    if (!ghost_sphere_reaches(&peer->game, basis, last, peer->position, SPHERE_BOOT))
        return last;
    while (first < last) {
        uint32_t middle = first + (last - first) / 2;
        if (ghost_sphere_reaches(&peer->game, basis, middle, peer->position, SPHERE_BOOT))
            last = middle;
        else
            first = middle + 1;
    }
    return first - 1;
}

/* The highest frame up to `last` to which all from `first` are clear of this peer, or the one before them. */
static uint32_t last_clear(const ghost_peer *peer, const ghost_evidence *evidence, uint32_t first,
                           uint32_t last)
{
    for (size_t i = 0; i < evidence->count; i++) {
        uint32_t end = i + 1 < evidence->count ? evidence_move(evidence, i + 1)->frame : last;
        end = end < last ? end : last;
        if (end < first)
            continue;
        uint32_t clear = last_clear_of(peer, evidence_move(evidence, i), first, end);
        if (clear < end || end == last)
            return clear;
        first = end + 1;
    }
    return last;
}

/* CATCHUP-1, CATCHUP-2. No active peer is out of reach here: CATCHUP-4 has dropped it. */
uint32_t ghost_catchup_choose_frame(const ghost_peer *peer)
{
    uint32_t next = peer->frame + 1;
    uint32_t frame = find_target(peer);
    for (size_t i = 0; i < peer->player_count && frame > next; i++)
        if (peer->players[i]->active)
            frame = last_clear(peer, &peer->players[i]->evidence, next, frame);
    return frame > next ? frame : next;
}
