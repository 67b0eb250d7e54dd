#include "ghost/rejoin.h"

enum {
    FORGIVEN_AFTER = 60000000,
    MOST_COUNTED_DROPS = 6 /* for 32 times rejoin_after */
};

void ghost_rejoin_note_opening(rejoin_state *rejoin, bool keeps_pace, ghost_time now)
{
    if (keeps_pace && !rejoin->has_run)
        rejoin->run_began_at = now;
    rejoin->has_run = keeps_pace;
}

void ghost_rejoin_end_run(rejoin_state *rejoin)
{
    rejoin->has_run = false;
}

void ghost_rejoin_count_drop(rejoin_state *rejoin, ghost_time now)
{
    if (rejoin->drops && now - rejoin->dropped_at > FORGIVEN_AFTER)
        rejoin->drops = 0;
    rejoin->drops += rejoin->drops < MOST_COUNTED_DROPS;
    rejoin->dropped_at = now;
}

/* PIPELINE-13 */
bool ghost_rejoin_is_due(const rejoin_state *rejoin, uint32_t rejoin_after, ghost_time now)
{
    ghost_time hold_off = (ghost_time)rejoin_after << (rejoin->drops ? rejoin->drops - 1 : 0);
    return rejoin_after && rejoin->has_run && now - rejoin->run_began_at >= hold_off;
}
