/* A run's figures for people and for programs, and its events as they happen. */
#ifndef GHOST_SIM_GAME_REPORT_H
#define GHOST_SIM_GAME_REPORT_H

#include "measure.h"
#include "promises.h"

#include <jansson.h>
#include <stdio.h>

/* NULL if memory ran out. docs/simulator.md lists the keys. */
json_t *sim_report_json(const char *source, uint64_t first_seed, const sim_figures *figures);
void sim_report_text(FILE *out, const sim_figures *figures);
void sim_report_verdict(FILE *out, const sim_verdict *verdict, unsigned breaches);
/* Has the game print a line for each change of membership or play. */
void sim_report_events(sim_game *game, FILE *out);

#endif
