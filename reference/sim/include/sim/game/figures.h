/* The counterparts of the Ghost paper's figures, as SVG. A failed write stays in the stream. */
#ifndef GHOST_SIM_GAME_FIGURES_H
#define GHOST_SIM_GAME_FIGURES_H

#include "sim/game/batch.h"

#include <stdio.h>

/* Figures 5 and 6: for each peer, the share of its frames whose hold delay is at most so long. */
void sim_draw_hold_delays(FILE *out, const sim_batch *batch);
/* Figure 7: for each pair, the share of its close frames that it played together. */
void sim_draw_pairs(FILE *out, const sim_batch *batch);

#endif
