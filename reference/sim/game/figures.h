/* The counterparts of the Ghost paper's figures, as SVG. Each returns false if writing failed. */
#ifndef GHOST_SIM_GAME_FIGURES_H
#define GHOST_SIM_GAME_FIGURES_H

#include "measure.h"

#include <stdio.h>

/* Figures 5 and 6: for each peer, the share of its frames whose hold delay is at most so long. */
bool sim_draw_hold_delays(FILE *out, const char *title, const sim_figures *figures, unsigned peers);
/* Figure 7: for each pair, the share of its close frames that it played together. */
bool sim_draw_pairs(FILE *out, const char *title, const sim_figures *figures, unsigned peers);

#endif
