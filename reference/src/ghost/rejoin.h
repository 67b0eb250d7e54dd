/* How long another peer has kept pace, and must (spec/pipeline.md, "Rejoining in range"). */
#ifndef GHOST_GHOST_REJOIN_H
#define GHOST_GHOST_REJOIN_H

#include <ghost/common.h>

/* All zeros is a peer that has just been followed. */
typedef struct rejoin_state {
    bool has_run;
    uint32_t drops;
    ghost_time run_began_at, dropped_at;
} rejoin_state;

void ghost_rejoin_note_opening(rejoin_state *rejoin, bool keeps_pace, ghost_time now);
void ghost_rejoin_end_run(rejoin_state *rejoin);
void ghost_rejoin_count_drop(rejoin_state *rejoin, ghost_time now);
/* Whether the run has lasted for the hold-off. */
bool ghost_rejoin_is_due(const rejoin_state *rejoin, uint32_t rejoin_after, ghost_time now);

#endif
