/* Plays one game from start to end, with whatever is to be measured, recorded and checked on the way. */
#ifndef GHOST_SIM_GAME_RUN_H
#define GHOST_SIM_GAME_RUN_H

#include "measure.h"
#include "promises.h"

#include "support/progress.h"

#include <stdio.h>

/* Each may be zero. */
typedef struct {
    sim_figures *figures;
    sim_verdict *verdict; /* the game ends at the first breach */
    const char *capture;
    unsigned host; /* whose view the capture takes, or SIM_WHOLE_NETWORK */
    const char *key_log;
    FILE *events;
    bool ipv6;
    progress *meter;
    uint64_t games_done, games; /* for the meter */
} sim_run;

/* False, with the reason, if the game could not be played to its end. */
bool sim_play(const sim_plan *plan, uint64_t seed, const sim_run *run, error_line *error);

/* Plays a game that broke a promise again, into "seed-N.pcapng", and adds the seed and that name to the
 * verdict's breach. */
void sim_capture_breach(const sim_plan *plan, uint64_t seed, sim_verdict *verdict);

#endif
