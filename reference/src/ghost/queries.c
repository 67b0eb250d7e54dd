/* The calls of <ghost/ghost.h> that only look. */
#include "common/memory.h"
#include "ghost/clock.h"
#include "ghost/delay_profile.h"
#include "ghost/evidence.h"
#include "ghost/frames.h"
#include "ghost/peer.h"
#include "ghost/players.h"
#include "ghost/profile.h"
#include "ghost/respawn.h"
#include "ghost/sphere.h"
#include "ghost/team.h"
#include "i3p/upper.h"

const ghost_i3p *ghost_network(const ghost_peer *peer)
{
    return peer->network;
}

uint32_t ghost_frame(const ghost_peer *peer)
{
    return peer->frames.last_opened;
}

bool ghost_ready(const ghost_peer *peer, ghost_time now)
{
    return peer->playing && (peer->joining.ready || ghost_respawn_is_ready(peer, now));
}

/* CATCHUP-5, PIPELINE-9 */
ghost_time ghost_move_due(const ghost_peer *peer)
{
    const frames_in_flight *frames = &peer->frames;
    if (!peer->playing || !peer->joining.ready || !ghost_frames_can_submit(frames))
        return GHOST_NEVER;
    if (!frames->last_opened)
        return peer->now;
    return peer->pipelined ? ghost_phase_move_due(peer) : peer->lockstep.move_due;
}

uint32_t ghost_frames_behind(const ghost_peer *peer, ghost_time now)
{
    const frames_in_flight *frames = &peer->frames;
    if (!peer->playing || !peer->pipelined || !frames->last_opened)
        return 0;
    ghost_time due = ghost_clock_due_frame(peer, max_of(now, peer->now) - peer->phase.lag);
    return (uint32_t)max_of(due - frames->last_opened - frames->has_submitted, 0);
}

size_t ghost_broadcasts_held(const ghost_peer *peer)
{
    return ghost_i3p_broadcasts_held(peer->network);
}

uint32_t ghost_warnings(const ghost_peer *peer)
{
    return peer->playing ? peer->warnings.standing : 0;
}

/* PIPELINE-15 */
ghost_together ghost_played_together(const ghost_peer *peer, ghost_peer_id first, ghost_peer_id second,
                                     uint32_t frame)
{
    if (!peer->pipelined || !first || !second || first == second)
        return GHOST_TOGETHER_UNKNOWN;
    if (frame > peer->frames.last_opened)
        return GHOST_TOGETHER_PENDING;
    return ghost_scoreboard_answer(&peer->records, first, second, frame);
}

void ghost_get_settings_sized(const ghost_peer *peer, ghost_settings *settings, size_t size)
{
    ghost_export_sized(settings, size, &peer->settings, sizeof peer->settings);
}

/* RESPAWN-5 */
bool ghost_place_is_free(const ghost_peer *peer, ghost_point position)
{
    if (!ghost_in_world(position))
        return false;
    if (!peer->playing)
        return true;
    uint32_t frame =
        peer->frames.last_opened ? ghost_frames_next(&peer->frames) : ghost_respawn_first_frame(peer);
    for (size_t i = 0; i < peer->players.count; i++) {
        const other_peer *other = peer->players.at[i];
        const held_move *basis = other->banned ? NULL : ghost_evidence_basis(&other->evidence, frame);
        if (basis && ghost_sphere_reaches(&peer->game, basis, frame, position, SPHERE_BOOT))
            return false;
    }
    return true;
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
        .frames_behind = (int64_t)peer->frames.last_opened - other->evidence.clock,
        .profile = ghost_profile_judge(peer, other, now),
        .samples = profile->count,
        .mean = ghost_delay_profile_mean(profile),
        .deviation = ghost_delay_profile_deviation(profile),
        .diverged = other->evidence.diverged,
    };
}

ghost_result ghost_get_player_sized(const ghost_peer *peer, ghost_time now, ghost_peer_id member,
                                    ghost_player *player, size_t size)
{
    const other_peer *other = ghost_players_find(&peer->players, member);
    if (!other || !other->member)
        return GHOST_ERROR_UNKNOWN_PEER;
    ghost_player description;
    describe(peer, now, other, &description);
    ghost_export_sized(player, size, &description, sizeof description);
    return GHOST_OK;
}

bool ghost_get_move_sized(const ghost_peer *peer, size_t index, ghost_player_move *move, size_t size)
{
    const ghost_event *event = &peer->events.current;
    if (index >= event->move_count)
        return false;
    const ghost_move *held = &event->moves[index];
    ghost_player_move description = {.peer = held->peer,
                                     .frame = event->frame,
                                     .position = held->position,
                                     .data = held->data,
                                     .data_size = held->data_size};
    ghost_export_sized(move, size, &description, sizeof description);
    return true;
}

void ghost_get_stats_sized(const ghost_peer *peer, ghost_stats *stats, size_t size)
{
    ghost_export_sized(stats, size, &peer->stats, sizeof peer->stats);
}
