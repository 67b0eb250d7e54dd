#include "sim/broadcast.h"

static bool read_broadcast(sim_line *line, void *target)
{
    sim_broadcast *broadcast = target;
    return sim_read_bytes(line, SIM_MIN_BROADCAST, SIM_MAX_BROADCAST, &broadcast->size) &&
           sim_expect(line, "every") && sim_read_duration(line, 1000, &broadcast->every_us);
}

const sim_directive sim_broadcast_directives[] = {
    {"broadcast", "broadcast SIZE every TIME", SIM_ONCE, read_broadcast},
    {0},
};
