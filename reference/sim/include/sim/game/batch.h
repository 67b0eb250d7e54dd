/* Plays the games of consecutive seeds, several at a time, and pools them. The result does not depend on how
 * many threads there are. */
#ifndef GHOST_SIM_GAME_BATCH_H
#define GHOST_SIM_GAME_BATCH_H

#include "sim/game/run.h"

enum {
    SIM_MAX_JOBS = 64,
    SIM_MAX_BREACHES = 10 /* that are kept, and captured */
};

typedef struct {
    const char *source;   /* a random scenario is drawn afresh for each seed */
    const sim_plan *plan; /* any other */
    ghost_preset preset;  /* for a random one */
    uint64_t first_seed, games;
    uint64_t duration_us; /* in place of the scenario's, or 0 */
    unsigned jobs;        /* 0: one for each processor */
    bool check, show_progress;
    sim_run first_game; /* its outputs; `events` holds for all games */

    sim_figures figures;
    uint64_t tested[SIM_PROMISE_COUNT];
    uint64_t breach_count;
    struct sim_breach {
        uint64_t seed;
        error_line text;          /* names the seed, and the capture "seed-N.pcapng" that was written of it */
    } breaches[SIM_MAX_BREACHES]; /* those with the lowest seeds */
} sim_batch;

/* The results must start as zero. False, with the reason, if a game could not be played to its end. */
bool sim_play_batch(sim_batch *batch, error_line *error);

#endif
