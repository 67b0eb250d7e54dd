/* spec/ghost.md, "Spheres". All in integers, so that every implementation agrees. */
#ifndef GHOST_GHOST_SPHERE_H
#define GHOST_GHOST_SPHERE_H

#include "ghost/players.h"

typedef enum sphere_radius {
    SPHERE_MEETS,
    SPHERE_BOOT,
    SPHERE_TEAM
} sphere_radius;

bool ghost_in_world(ghost_point point);
bool ghost_within(ghost_point a, ghost_point b, uint64_t distance);
/* Whether the sphere around `basis` for `frame` is inside that radius of `place`. */
bool ghost_sphere_reaches(const ghost_game *game, const held_move *basis, uint32_t frame, ghost_point place,
                          sphere_radius radius);
/* The same for another peer's sphere and this peer's position before `frame`. */
bool ghost_sphere_is_inside(const ghost_peer *peer, const other_peer *other, uint32_t frame,
                            sphere_radius radius);
bool ghost_is_awaited(const ghost_peer *peer, const other_peer *other, uint32_t frame);

#endif
