/* The figures of a game, pooled over as many games of one plan as are measured into them. */
#ifndef GHOST_SIM_GAME_MEASURE_H
#define GHOST_SIM_GAME_MEASURE_H

#include "sim/game/game.h"

enum {
    SIM_SAMPLE_US = 100000,
    SIM_REASONS = GHOST_REASON_UNREADABLE + 1,
    SIM_HOLD_BIN_US = 500,
    SIM_HOLD_BINS = 512, /* the first for no hold delay, and the last for all that are longer */
    SIM_PLOTTED_PEERS = 64
};

/* Of the frames in which two peers are within two radii, those in which each is active for the other. */
typedef struct {
    uint64_t close, together;
} sim_closeness;

/* Each is a sum, but for the first. */
typedef struct {
    uint64_t max_wait_us;
    uint64_t games, game_us;
    uint64_t frames_played, frames_skipped, commitments;
    uint64_t play_us, hold_us, proximity_us, team_us;
    uint64_t drops[SIM_REASONS], respawns, bans, bonds;
    uint64_t joins, messages_delivered, gaps;
    uint64_t datagrams, bytes;
    uint64_t frames_apart_midway; /* the highest clock less the lowest, summed over the games */
    sim_closeness all, in_group, cross_group, cut_pair;
    uint64_t encounters, missed_encounters;
    /* Sums over the samples, which are of peers away from the edges if the game has cells. */
    uint64_t samples, sampled_bytes, sampled_memory, sampled_members;
    /* By node, less one. */
    uint64_t holds[SIM_PLOTTED_PEERS][SIM_HOLD_BINS];
    sim_closeness pairs[SIM_PLOTTED_PEERS][SIM_PLOTTED_PEERS];
} sim_figures;

void sim_figures_add(sim_figures *total, const sim_figures *more);

typedef struct sim_meter sim_meter;

/* Observes a game that has yet to run. NULL if memory ran out. */
sim_meter *sim_meter_create(sim_game *game, sim_figures *figures);
/* Call it every SIM_SAMPLE_US. */
void sim_meter_sample(sim_meter *meter);
/* Adds what is left to the figures and frees the meter. False if memory ran out on the way. */
bool sim_meter_finish(sim_meter *meter);

#endif
