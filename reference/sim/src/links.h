/* Decides what the directed links do to each datagram. Internal to the network. */
#ifndef GHOST_SIM_LINKS_H
#define GHOST_SIM_LINKS_H

#include "sim/rule.h"

#include <stddef.h>

typedef struct sim_links sim_links;

typedef struct {
    unsigned copies; /* 0: lost */
    uint64_t arrival_us[2];
} sim_fate;

sim_links *sim_links_create(unsigned node_count, uint64_t seed);
void sim_links_destroy(sim_links *links);
bool sim_links_add_rule(sim_links *links, const sim_rule *rule);
/* Time must not go back between calls. False if memory ran out. */
bool sim_links_cross(sim_links *links, unsigned from, unsigned to, size_t size, uint64_t now_us,
                     sim_fate *fate);

#endif
