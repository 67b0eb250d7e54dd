/* Watches a whole game for a breach of what Ghost promises. It sees the true positions, the wire, what I3P
 * delivers and what the applications are told, and none of the Ghost layer's own state. */
#ifndef GHOST_SIM_GAME_PROMISES_H
#define GHOST_SIM_GAME_PROMISES_H

#include "sim/game/game.h"

typedef enum {
    SIM_SAME_MOVES,
    SIM_LAST_SHARED,
    SIM_NO_FALSE_BAN,
    SIM_BOUNDED_WAIT,
    SIM_REFUSALS_END,
    SIM_NO_EARLY_REVEAL,
    SIM_REFUSALS_HONOURED,
    SIM_CHEATS_FAIL,
    SIM_NO_CASCADE,
    SIM_NO_FLAPPING,
    SIM_ONE_SCOREBOARD,
    SIM_PROMISE_COUNT
} sim_promise;

extern const char *const sim_promise_names[SIM_PROMISE_COUNT];

typedef struct {
    uint64_t tested[SIM_PROMISE_COUNT]; /* how often a promise was at stake; it adds up over games */
    bool broken;
    sim_promise promise;
    error_line breach; /* the first */
} sim_verdict;

typedef struct sim_watch sim_watch;

/* Observes a game that has yet to run. NULL if memory ran out. */
sim_watch *sim_watch_create(sim_game *game, sim_verdict *verdict);
void sim_watch_destroy(sim_watch *watch);
/* Call it now and then, to notice a peer that is stuck. */
void sim_watch_sample(sim_watch *watch);
/* For a game whose faults are over. The first call notes what must still come to pass: each refusal ends,
 * each timeout is told and each peer advances. True once it all has; if `last_call`, less is a breach. */
bool sim_watch_has_settled(sim_watch *watch, bool last_call);

#endif
