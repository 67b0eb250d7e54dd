#include "ghost/respawn.h"

#include "common/minmax.h"
#include "ghost/clock.h"
#include "ghost/evidence.h"
#include "ghost/peer.h"
#include "ghost/players.h"
#include "ghost/sphere.h"
#include "ghost/team.h"
#include "i3p/upper.h"

enum {
    JOINING_WAIT = 1000000,
    PIPELINED_REACH =
        EVIDENCE_REACH / 2 /* so that a peer at the limit does not go in and out at each frame */
};

static bool profile_will_do(const ghost_peer *peer, const other_peer *other)
{
    if (ghost_is_bound(peer, other))
        return other->profile_state != GHOST_PROFILE_STALE;
    return other->profile_state == GHOST_PROFILE_FAST ||
           (other->profile_state == GHOST_PROFILE_YOUNG && !peer->frames.last_opened);
}

bool ghost_respawn_is_candidate(const ghost_peer *peer, const other_peer *other)
{
    return !other->active && other->evidence.count && !other->banned && profile_will_do(peer, other) &&
           !ghost_clock_is_racing(peer, other);
}

/* RESPAWN-2 */
static bool is_fit(const ghost_peer *peer, const other_peer *other, uint32_t frame)
{
    return ghost_respawn_is_candidate(peer, other) &&
           !ghost_evidence_is_out_of_reach(&other->evidence, frame) &&
           !ghost_sphere_is_inside(peer, other, frame, SPHERE_BOOT);
}

static bool keeps_pace(const ghost_peer *peer, const other_peer *other, uint32_t frame)
{
    ghost_time behind = ((ghost_time)frame - 1 - other->evidence.clock) * peer->game.frame_period;
    return ghost_respawn_is_candidate(peer, other) && evidence_move(&other->evidence, 0)->frame < frame &&
           behind <= peer->settings.max_wait;
}

/* PIPELINE-13 */
static bool judge_pipelined_fitness(const ghost_peer *peer, other_peer *other, uint32_t frame)
{
    ghost_rejoin_note_opening(&other->rejoin, keeps_pace(peer, other, frame), peer->now);
    return (is_fit(peer, other, frame) ||
            ghost_rejoin_is_due(&other->rejoin, peer->game.rejoin_after, peer->now)) &&
           ghost_evidence_moves_from(&other->evidence, frame) <= PIPELINED_REACH;
}

/* RESPAWN-1, RESPAWN-3 */
void ghost_respawn_the_fit(ghost_peer *peer, uint32_t frame)
{
    for (size_t i = 0; i < peer->players.count; i++) {
        other_peer *other = peer->players.at[i];
        if (!other->active)
            other->active_from = frame;
        other->fit =
            peer->pipelined ? judge_pipelined_fitness(peer, other, frame) : is_fit(peer, other, frame);
        if (other->fit && !ghost_team_refuser(peer, other)) /* TEAM-2 */
            other->active = true;
    }
}

/* RESPAWN-3 */
uint32_t ghost_respawn_first_frame(const ghost_peer *peer)
{
    if (peer->pipelined)
        return ghost_clock_due_frame(peer, peer->now);
    uint32_t highest = 0;
    for (size_t i = 0; i < peer->players.count; i++) {
        const other_peer *other = peer->players.at[i];
        if (other->evidence.clock > highest && !other->banned && !ghost_clock_is_racing(peer, other))
            highest = other->evidence.clock;
    }
    uint32_t limit = ghost_clock_frame_limit(&peer->game, peer_game_time(peer, peer->now));
    uint32_t frame = (uint32_t)min_of(highest, limit);
    return frame ? frame : 1;
}

ghost_time ghost_respawn_ready_by(const ghost_peer *peer)
{
    return peer->joining.joined_at + JOINING_WAIT;
}

/* RESPAWN-4 */
bool ghost_respawn_is_ready(const ghost_peer *peer, ghost_time now)
{
    if (now >= ghost_respawn_ready_by(peer))
        return true;
    if (peer->game.cell_size && !ghost_i3p_cell_answered(peer->network))
        return false;
    ghost_peer_id members[GHOST_MAX_MEMBERS];
    size_t count = ghost_i3p_members(peer->network, members);
    for (size_t i = 0; i < count; i++) {
        const other_peer *other = ghost_players_find(&peer->players, members[i]);
        if (!other || !other->consumed)
            return false;
    }
    return true;
}
