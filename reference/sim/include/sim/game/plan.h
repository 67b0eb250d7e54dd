/* A scenario for a whole game: the network's directives, and those for the players (docs/games/simulator.md).
 */
#ifndef GHOST_SIM_GAME_PLAN_H
#define GHOST_SIM_GAME_PLAN_H

#include "sim/broadcast.h"

#include <ghost/ghost.h>

typedef enum {
    SIM_HONEST,
    SIM_LOOK_AHEAD,
    SIM_CHANGE_REVEAL,
    SIM_ABANDON,
    SIM_COPY,
    SIM_TELEPORT,
    SIM_RACE,
    SIM_WITHHOLD
} sim_cheat;

/* Indexed by their enums, and ended by NULL. */
extern const char *const sim_cheat_names[], *const sim_mode_names[], *const sim_trust_names[],
                                                                         *const sim_preset_names[];

typedef enum {
    SIM_JOIN,
    SIM_LEAVE,
    SIM_CRASH,
    SIM_RESTART,
    SIM_PAUSE,
    SIM_PACE,
    SIM_TEAM,
    SIM_DISBAND,
    SIM_CHEAT,
    SIM_FREEZE,
    SIM_HOARD
} sim_action_kind;

typedef struct {
    sim_action_kind kind;
    uint64_t start_us, end_us;
    sim_node_set nodes;
    sim_cheat cheat;
    uint64_t pace_us; /* between moves */
} sim_action;

typedef struct {
    ghost_settings ghost;
    ghost_policy policy;
    uint32_t max_repeats;
    bool relaying, urgent_repeats;
} sim_host_plan;

typedef struct {
    sim_scenario scenario;
    ghost_game game;
    ghost_trust trust;
    uint64_t world;     /* the side of the square, in radii */
    double speed;       /* a step, as a share of the radius */
    uint64_t frames;    /* 0: the duration ends the game */
    uint64_t seeds;     /* how many games are pooled */
    double measured;    /* the share of the game, at its end, in which encounters and costs count */
    uint64_t settle_us; /* how long after the end a checked game may take to come right; 0 if it need not */
    sim_broadcast chat;
    sim_host_plan *hosts; /* indexed by node */
    sim_action *actions;  /* by time, then in the file's order */
    size_t action_count;
    bool has_boot_radius;
    bool is_drawn;         /* from a seed, and not written by a user */
    uint32_t given_fields; /* a bit for each of the game's that the scenario sets, and so no preset does */
    uint32_t move_size;    /* of a bot's data */
} sim_plan;

#define SIM_RANDOM "random"
#define SIM_RANDOM_CHEAT "random-cheat"

bool sim_is_random(const char *source);
/* `source` is as for sim_scenario_load, or names a random scenario: the one that `seed` draws. After a
 * failure the plan needs no freeing. */
bool sim_plan_load(sim_plan *plan, const char *source, uint64_t seed, error_line *error);
/* The same with a preset, which unless it is none takes the place of the scenario's. */
bool sim_plan_load_preset(sim_plan *plan, const char *source, uint64_t seed, ghost_preset preset,
                          error_line *error);
bool sim_plan_parse(sim_plan *plan, const char *name, const char *text, error_line *error);
void sim_plan_free(sim_plan *plan);
/* How long the game takes if nobody waits. */
uint64_t sim_plan_nominal_us(const sim_plan *plan);

enum {
    SIM_RANDOM_TEXT_SIZE = 8192
};

/* The text of a short random scenario, in which every fault ends before the game does. */
void sim_random_scenario(uint64_t seed, bool with_cheat, char text[SIM_RANDOM_TEXT_SIZE]);
/* Adds the preset to that text, and draws a depth and a range. */
void sim_random_pipeline(uint64_t seed, ghost_preset preset, char text[SIM_RANDOM_TEXT_SIZE]);

#endif
