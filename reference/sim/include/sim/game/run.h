/* Plays one game from start to end, with whatever is to be measured, recorded and checked on the way. */
#ifndef GHOST_SIM_GAME_RUN_H
#define GHOST_SIM_GAME_RUN_H

#include "sim/game/measure.h"
#include "sim/game/promises.h"

#include <stdio.h>

enum {
    SIM_PROGRESS_STEPS = 1000 /* in a game */
};

/* Each may be zero. */
typedef struct {
    sim_figures *figures;
    sim_verdict *verdict; /* the game ends at the first breach */
    const char *capture;
    unsigned host; /* whose view the capture takes, or SIM_WHOLE_NETWORK */
    const char *key_log;
    FILE *events;
    bool ipv6;
    void (*progress)(void *context, unsigned more_steps);
    void *progress_context;
} sim_run;

/* False, with the reason, if the game could not be played to its end. */
bool sim_play(const sim_plan *plan, uint64_t seed, const sim_run *run, error_line *error);

#endif
