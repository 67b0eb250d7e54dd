/* A run's figures for people and for programs, and its events as they happen. */
#ifndef GHOST_SIM_GAME_REPORT_H
#define GHOST_SIM_GAME_REPORT_H

#include "sim/game/batch.h"

#include <jansson.h>
#include <stdio.h>

/* NULL if memory ran out. docs/games/simulator.md lists the keys. */
json_t *sim_report_json(const sim_batch *batch);
void sim_report_text(FILE *out, const sim_batch *batch);
/* Has the game print a line for each change of membership or play. */
void sim_report_events(sim_game *game, FILE *out);

#endif
