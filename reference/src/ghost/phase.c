#include "ghost/phase.h"

#include "ghost/clock.h"
#include "ghost/peer.h"
#include "ghost/sphere.h"
#include "i3p/upper.h"

enum {
    STEPS_PER_PERIOD = 16 /* the lag changes so slowly that the player sees no jerk */
};

/* Only an opponent that stays close however fresh its moves are counts, since with none the peer would skip
 * the frames that it lags (CATCHUP-1). */
static ghost_time wanted_lag(const ghost_peer *peer)
{
    ghost_time lag = 0;
    for (size_t i = 0; i < peer->players.count; i++) {
        const other_peer *other = peer->players.at[i];
        if (!other->active || !other->evidence.plays_with_us || !other->evidence.count)
            continue;
        const held_move *newest = evidence_move(&other->evidence, other->evidence.count - 1);
        if (ghost_sphere_reaches(&peer->game, newest, newest->frame, peer->frames.position, SPHERE_BOOT))
            lag = max_of(lag, ghost_i3p_lead_over(peer->network, other->id));
    }
    return min_of(lag, peer->settings.max_wait / 2);
}

void ghost_phase_note_opening(ghost_peer *peer, bool skipped)
{
    phase_state *phase = &peer->phase;
    ghost_time step = peer->game.frame_period / STEPS_PER_PERIOD;
    phase->lag = skipped ? 0 : max_of(phase->lag - step, min_of(phase->lag + step, wanted_lag(peer)));
    phase->opened_at = peer->now;
}

ghost_time ghost_phase_move_due(const ghost_peer *peer)
{
    bool opened_by_another = ghost_frames_next(&peer->frames) <= peer->highest_heard;
    return ghost_clock_next_opening(peer) + (opened_by_another ? 0 : peer->phase.lag);
}

ghost_time ghost_phase_expected_opening(const ghost_peer *peer)
{
    return min_of(ghost_phase_move_due(peer), peer->phase.opened_at + peer->game.frame_period);
}
