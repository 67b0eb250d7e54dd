/* spec/ghost.md, "Joining and respawning". */
#include "ghost/rules.h"
#include "i3p/upper.h"

static bool profile_will_do(const ghost_peer *peer, const other_peer *other)
{
    if (player_is_bound(peer, other))
        return other->state != GHOST_PROFILE_STALE;
    return other->state == GHOST_PROFILE_FAST || (other->state == GHOST_PROFILE_YOUNG && !peer->frame);
}

bool ghost_respawn_is_candidate(const ghost_peer *peer, const other_peer *other)
{
    return !other->active && other->evidence.count && !other->banned && profile_will_do(peer, other) &&
           !ghost_catchup_is_racing(peer, other);
}

/* RESPAWN-2 */
static bool is_fit(const ghost_peer *peer, const other_peer *other, uint32_t frame)
{
    return ghost_respawn_is_candidate(peer, other) &&
           !ghost_evidence_is_out_of_reach(&other->evidence, frame) &&
           !ghost_sphere_is_inside(peer, other, frame, SPHERE_BOOT);
}

/* RESPAWN-1, RESPAWN-3 */
void ghost_respawn_the_fit(ghost_peer *peer, uint32_t frame)
{
    for (size_t i = 0; i < peer->player_count; i++) {
        other_peer *other = peer->players[i];
        other->fit = is_fit(peer, other, frame);
        if (other->fit && !ghost_team_refuser(peer, other)) /* TEAM-2 */
            other->active = true;
    }
}

/* RESPAWN-3 */
uint32_t ghost_respawn_first_frame(const ghost_peer *peer)
{
    uint32_t highest = 0;
    for (size_t i = 0; i < peer->player_count; i++) {
        const other_peer *other = peer->players[i];
        if (other->evidence.clock > highest && !other->banned && !ghost_catchup_is_racing(peer, other))
            highest = other->evidence.clock;
    }
    uint32_t limit = ghost_catchup_frame_limit(&peer->game, peer_game_time(peer, peer->now));
    uint32_t frame = highest < limit ? highest : limit;
    return frame ? frame : 1;
}

/* RESPAWN-4 */
bool ghost_respawn_is_ready(const ghost_peer *peer, ghost_time now)
{
    if (now - peer->joined_at >= ONE_SECOND)
        return true;
    if (peer->game.cell_size && !ghost_i3p_cell_answered(peer->network))
        return false;
    ghost_peer_id members[GHOST_MAX_MEMBERS];
    size_t count = ghost_i3p_members(peer->network, members);
    for (size_t i = 0; i < count; i++) {
        const other_peer *other = ghost_players_find(peer, members[i]);
        if (!other || !other->consumed)
            return false;
    }
    return true;
}
