/* The directive "broadcast SIZE every TIME": each peer sends all others a stream of equal messages. */
#ifndef GHOST_SIM_BROADCAST_H
#define GHOST_SIM_BROADCAST_H

#include "sim/directive.h"

enum {
    SIM_MIN_BROADCAST = 4, /* room for a serial number */
    SIM_MAX_BROADCAST = 1024
};

/* Stays as it was if the scenario has no such line. */
typedef struct {
    uint64_t size, every_us;
} sim_broadcast;

/* Their target is a sim_broadcast. */
extern const sim_directive sim_broadcast_directives[];

#endif
