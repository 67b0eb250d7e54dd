/* Walking on the plane z = 0. */
#ifndef HOSTING_STEERING_H
#define HOSTING_STEERING_H

#include <ghost/common.h>

double distance_between(ghost_point a, ghost_point b);
/* Goes at most `reach`, rounding included. */
ghost_point step_towards(ghost_point from, ghost_point to, double reach);

#endif
