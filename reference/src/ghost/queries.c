/* The calls of <ghost/ghost.h> that only look. */
#include "common/memory.h"
#include "ghost/rules.h"

const ghost_i3p *ghost_network(const ghost_peer *peer)
{
    return peer->network;
}

uint32_t ghost_frame(const ghost_peer *peer)
{
    return peer->frame;
}

bool ghost_ready(const ghost_peer *peer, ghost_time now)
{
    return peer->playing && (peer->ready || ghost_respawn_is_ready(peer, now));
}

/* RESPAWN-5 */
bool ghost_place_is_free(const ghost_peer *peer, ghost_point position)
{
    if (!ghost_in_world(position))
        return false;
    if (!peer->playing)
        return true;
    uint32_t frame = peer->frame ? peer_current_frame(peer) : ghost_respawn_first_frame(peer);
    for (size_t i = 0; i < peer->player_count; i++) {
        const other_peer *other = peer->players[i];
        const held_move *basis = other->banned ? NULL : ghost_evidence_basis(&other->evidence, frame);
        if (basis && ghost_sphere_reaches(&peer->game, basis, frame, position, SPHERE_BOOT))
            return false;
    }
    return true;
}

/* Newton's method, which spares the library a link to libm. */
static uint64_t square_root(uint64_t value)
{
    uint64_t root = value;
    for (uint64_t next = (value + 1) / 2; next && next < root; next = (root + value / root) / 2)
        root = next;
    return root;
}

static void describe(const ghost_peer *peer, ghost_time now, const other_peer *other,
                     ghost_player *description)
{
    const held_move *newest = evidence_newest_move(&other->evidence);
    const delay_profile *profile = &other->profile;
    *description = (ghost_player){
        .active = other->listed,
        .teammate = other->teammate,
        .banned = other->banned,
        .refused = other->booted || other->aggrieved || ghost_team_refuser(peer, other),
        .plays_with_us = other->evidence.plays_with_us,
        .has_position = newest != NULL,
        .position = newest ? newest->position : (ghost_point){0},
        .clock = other->evidence.clock,
        .frames_behind = (int64_t)peer->frame - other->evidence.clock,
        .profile = ghost_profile_judge(peer, other, now),
        .samples = profile->count,
    };
    if (profile->count) {
        uint64_t spread = profile->count * profile->squares - profile->sum * profile->sum;
        description->mean = (ghost_time)(profile->sum / profile->count);
        description->deviation = (ghost_time)(square_root(spread) / profile->count);
    }
}

ghost_result ghost_get_player_sized(const ghost_peer *peer, ghost_time now, ghost_peer_id member,
                                    ghost_player *player, size_t size)
{
    const other_peer *other = ghost_players_find(peer, member);
    if (!other || !other->member)
        return GHOST_ERROR_UNKNOWN_PEER;
    ghost_player description;
    describe(peer, now, other, &description);
    ghost_export_sized(player, size, &description, sizeof description);
    return GHOST_OK;
}

void ghost_get_stats_sized(const ghost_peer *peer, ghost_stats *stats, size_t size)
{
    ghost_export_sized(stats, size, &peer->stats, sizeof peer->stats);
}
