#include "hosting/steering.h"

#include <math.h>

double distance_between(ghost_point a, ghost_point b)
{
    return hypot(hypot((double)a.x - b.x, (double)a.y - b.y), (double)a.z - b.z);
}

ghost_point step_towards(ghost_point from, ghost_point to, double reach)
{
    to.z = from.z;
    double distance = distance_between(from, to);
    if (distance <= reach)
        return to;
    double share = reach / distance;
    return (ghost_point){from.x + (int32_t)(((double)to.x - from.x) * share),
                         from.y + (int32_t)(((double)to.y - from.y) * share), from.z};
}
