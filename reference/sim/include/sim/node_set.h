/* Nodes are numbered: 0 is the bootstrap server, and peers count from 1, as in scenario files. */
#ifndef GHOST_SIM_NODE_SET_H
#define GHOST_SIM_NODE_SET_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SIM_SERVER = 0,
    SIM_MAX_NODES = 2048
};

typedef struct {
    uint64_t words[SIM_MAX_NODES / 64];
} sim_node_set;

static inline bool sim_set_has(const sim_node_set *set, unsigned node)
{
    return set->words[node / 64] >> (node % 64) & 1;
}

static inline void sim_set_add(sim_node_set *set, unsigned node)
{
    set->words[node / 64] |= UINT64_C(1) << (node % 64);
}

static inline sim_node_set sim_set_range(unsigned first, unsigned last)
{
    sim_node_set set = {{0}};
    for (unsigned node = first; node <= last; node++)
        sim_set_add(&set, node);
    return set;
}

static inline void sim_set_merge(sim_node_set *set, const sim_node_set *other)
{
    for (unsigned i = 0; i < SIM_MAX_NODES / 64; i++)
        set->words[i] |= other->words[i];
}

#endif
