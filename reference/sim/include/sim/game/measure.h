/* The figures of a game, pooled over as many games of one plan as are measured into them. */
#ifndef GHOST_SIM_GAME_MEASURE_H
#define GHOST_SIM_GAME_MEASURE_H

#include "sim/game/game.h"

enum {
    SIM_SAMPLE_US = 100000,
    SIM_REASONS = GHOST_REASON_UNREADABLE + 1,
    SIM_HOLD_BIN_US = 500,
    SIM_HOLD_BINS = 512, /* the first for no hold delay, and the last for all that are longer */
    SIM_WAIT_BIN_US = 500,
    SIM_WAIT_BINS = 2048, /* likewise */
    SIM_PLOTTED_PEERS = 64,
    SIM_WARNINGS = 32
};

/* Of the frames in which two peers are within two radii and the range, those in which each is active for the
 * other. */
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
    uint64_t denials;
    uint64_t warnings[SIM_WARNINGS]; /* by the bit of a ghost_warning: the players that were given it */
    uint64_t datagrams, bytes;
    uint64_t frames_apart_midway; /* the highest clock less the lowest, summed over the games */
    sim_closeness all, in_group, cross_group, cut_pair;
    uint64_t encounters, missed_encounters;
    /* Sums over the samples, which are of peers away from the edges if the game has cells. */
    uint64_t samples, sampled_bytes, sampled_memory, sampled_members;
    /* Of the measured part of the game: samples of a peer that has begun to play, and its frames in them. */
    uint64_t playing_samples, sampled_frames;
    uint64_t waits[SIM_WAIT_BINS]; /* from submitting a move until its frame advances */
    /* By node, less one. */
    uint64_t holds[SIM_PLOTTED_PEERS][SIM_HOLD_BINS];
    sim_closeness pairs[SIM_PLOTTED_PEERS][SIM_PLOTTED_PEERS];
} sim_figures;

void sim_figures_add(sim_figures *total, const sim_figures *more);

/* For each peer. */
double sim_frames_per_s(const sim_figures *figures);
/* The wait that this share of the frames is within, rounded up to a bin's end. */
uint64_t sim_wait_quantile_us(const sim_figures *figures, double share);

typedef struct sim_meter sim_meter;

/* Observes a game that has yet to run. NULL if memory ran out. */
sim_meter *sim_meter_create(sim_game *game, sim_figures *figures);
/* Call it every SIM_SAMPLE_US. */
void sim_meter_sample(sim_meter *meter);
/* Adds what is left to the figures and frees the meter. False if memory ran out on the way. */
bool sim_meter_finish(sim_meter *meter);

#endif
