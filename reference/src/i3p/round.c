#include "i3p/round.h"

#include "i3p/peer.h"
#include "i3p/transmit.h"

enum {
    /* Together under the second of MEMBER-4 and MEMBER-7; two rounds are under the 2 s of MATRIX-6. */
    ROUND_EVERY = 900 * I3P_MILLISECOND,
    SHARING_WAIT = 50 * I3P_MILLISECOND
};

void ghost_round_start(ghost_i3p *peer)
{
    peer->round = (i3p_round){.began_at = peer->now, .rows_at = I3P_LONG_AGO};
    i3p_arm(&peer->timers, I3P_TIMER_ROUND, peer->now);
}

void ghost_round_run(ghost_i3p *peer)
{
    i3p_round *round = &peer->round;
    ghost_time length = max_of(peer->now - round->began_at, 1);
    /* A round that is late, because the process was held up, has used up its time to wait. */
    ghost_time wait = max_of(SHARING_WAIT - max_of(length - ROUND_EVERY, 0), 0);
    /* MATRIX-6: every other round, or sooner if the next might be too late. */
    bool rows_due = peer->now - round->rows_at >= I3P_SECOND;
    if (rows_due)
        round->rows_at = peer->now;
    round->began_at = peer->now;
    round->count++;
    i3p_arm(&peer->timers, I3P_TIMER_ROUND, peer->now + ROUND_EVERY);
    ghost_status_announce(peer, wait); /* MEMBER-4 */
    for (i3p_slots rest = peer->membership.members; rest;) {
        i3p_member *member = i3p_next(peer, &rest);
        ghost_transmit_owe_round(peer, member, rows_due, wait);
        ghost_introductions_run_round(peer, member);
        ghost_marks_run_round(peer, member);
        ghost_quality_end_round(&member->quality, round->count, length);
    }
    ghost_membership_run_round(peer);
    ghost_relay_run_round(peer);
    ghost_forwarding_watch(peer);
}
