#include "ghost/sphere.h"

#include "ghost/evidence.h"
#include "ghost/frames.h"
#include "ghost/peer.h"

static bool in_range(int32_t coordinate)
{
    return coordinate >= -WIRE_MAX_COORDINATE && coordinate <= WIRE_MAX_COORDINATE;
}

bool ghost_in_world(ghost_point point)
{
    return in_range(point.x) && in_range(point.y) && in_range(point.z);
}

static uint64_t squared_difference(int32_t a, int32_t b)
{
    uint64_t difference = (uint64_t)(a > b ? (int64_t)a - b : (int64_t)b - a);
    return difference * difference;
}

bool ghost_within(ghost_point a, ghost_point b, uint64_t distance)
{
    return distance > INT32_MAX ||
           squared_difference(a.x, b.x) + squared_difference(a.y, b.y) + squared_difference(a.z, b.z) <=
               distance * distance;
}

static uint64_t own_radius(const ghost_game *game, sphere_radius radius)
{
    if (radius == SPHERE_MEETS)
        return game->radius;
    if (radius == SPHERE_BOOT)
        return game->boot_radius;
    return game->boot_radius + 2 * (uint64_t)game->radius;
}

/* An opponent can be a range from the teammate, and another from this peer. */
static uint64_t added_range(const ghost_game *game, sphere_radius radius)
{
    return (uint64_t)game->range * (radius == SPHERE_TEAM ? 2 : 1);
}

bool ghost_sphere_reaches(const ghost_game *game, const held_move *basis, uint32_t frame, ghost_point place,
                          sphere_radius radius)
{
    uint64_t dilation = basis->frame < frame ? frame - basis->frame : 1;
    return ghost_within(basis->position, place,
                        game->radius * dilation + own_radius(game, radius) + added_range(game, radius));
}

bool ghost_sphere_is_inside(const ghost_peer *peer, const other_peer *other, uint32_t frame,
                            sphere_radius radius)
{
    const held_move *basis = ghost_evidence_basis(&other->evidence, frame);
    ghost_point place = ghost_frames_position_before(&peer->frames, frame);
    return frame && basis && ghost_sphere_reaches(&peer->game, basis, frame, place, radius);
}

bool ghost_is_awaited(const ghost_peer *peer, const other_peer *other, uint32_t frame)
{
    return ghost_is_active_in(other, frame) && !ghost_evidence_is_done(&other->evidence, frame) &&
           ghost_sphere_is_inside(peer, other, frame, SPHERE_MEETS);
}
