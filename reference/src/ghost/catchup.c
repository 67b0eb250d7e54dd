#include "ghost/catchup.h"

#include "common/minmax.h"
#include "ghost/clock.h"
#include "ghost/evidence.h"
#include "ghost/frames.h"
#include "ghost/peer.h"
#include "ghost/respawn.h"
#include "ghost/sphere.h"

/* CATCHUP-4 */
bool ghost_catchup_must_drop(const ghost_peer *peer, const other_peer *other)
{
    return ghost_clock_is_racing(peer, other) ||
           ghost_evidence_is_out_of_reach(&other->evidence, ghost_frames_current(&peer->frames));
}

static uint32_t find_target(const ghost_peer *peer)
{
    if (peer->game.mode == GHOST_MODE_PLAIN_AS)
        return peer->frames.last_opened + 1;
    if (peer->pipelined)
        return ghost_clock_due_frame(peer, peer->now);
    uint32_t highest = 0;
    for (size_t i = 0; i < peer->players.count; i++) {
        const other_peer *other = peer->players.at[i];
        if (other->evidence.clock > highest && (other->active || ghost_respawn_is_candidate(peer, other)))
            highest = other->evidence.clock;
    }
    uint32_t limit = ghost_clock_frame_limit(&peer->game, peer_game_time(peer, peer->now));
    return (uint32_t)min_of(highest, limit);
}

/* The frames from `first` to `last` have one basis, so the sphere only grows through them. */
static uint32_t last_clear_of(const ghost_peer *peer, const held_move *basis, uint32_t first, uint32_t last)
{
    if (!ghost_sphere_reaches(&peer->game, basis, last, peer->frames.position, SPHERE_BOOT))
        return last;
    while (first < last) {
        uint32_t middle = first + (last - first) / 2;
        if (ghost_sphere_reaches(&peer->game, basis, middle, peer->frames.position, SPHERE_BOOT))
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
        end = (uint32_t)min_of(end, last);
        if (end < first)
            continue;
        uint32_t clear = last_clear_of(peer, evidence_move(evidence, i), first, end);
        if (clear < end || end == last)
            return clear;
        first = end + 1;
    }
    return last;
}

/* In a pipelined game there is no fight to skip out of with a peer that has dropped this one. */
static bool can_hold_back(const ghost_peer *peer, const other_peer *other)
{
    return other->active && (!peer->pipelined || other->evidence.plays_with_us);
}

/* CATCHUP-1, CATCHUP-2. No active peer is out of reach here: CATCHUP-4 has dropped it. */
uint32_t ghost_catchup_choose_frame(const ghost_peer *peer)
{
    uint32_t next = peer->frames.last_opened + 1;
    uint32_t frame = find_target(peer);
    for (size_t i = 0; i < peer->players.count && frame > next; i++)
        if (can_hold_back(peer, peer->players.at[i]))
            frame = last_clear(peer, &peer->players.at[i]->evidence, next, frame);
    return (uint32_t)max_of(frame, next);
}
