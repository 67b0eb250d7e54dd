/* Leaving, and seeing others leave (MEMBER-8, MEMBER-10, MEMBER-12). */
#include "i3p/modules.h"

enum {
    DRAIN_FOR = I3P_SECOND,
    DRAIN_CHECK_EVERY = 10 * I3P_MILLISECOND,
    FAREWELLS = 3,
    FAREWELL_EVERY = 100 * I3P_MILLISECOND,
    FAREWELL_FOR = I3P_SECOND, /* so that a process that was held up does not speak again too late */
    AWAIT_LAST_MESSAGES_FOR = 900 * I3P_MILLISECOND, /* MEMBER-8 allows 1 s */
    PASS_ON_WAIT = 20 * I3P_MILLISECOND,
    COUNTS_FOR_LEAVING = 1 << 20
};

void ghost_leave_fall_silent(ghost_i3p *peer, ghost_event_kind kind, uint32_t detail)
{
    peer->phase = I3P_SILENT;
    ghost_events_emit(peer, (i3p_queued_event){.kind = (uint8_t)kind, .detail = detail});
}

void ghost_leave_begin(ghost_i3p *peer)
{
    if (peer->phase != I3P_PLAYING)
        return;
    peer->phase = I3P_DRAINING;
    peer->urgent = false;
    peer->drain_until = peer->now + DRAIN_FOR;
    i3p_arm(peer, I3P_TIMER_LEAVE, peer->now);
}

/* spec/README.md, Counters */
void ghost_leave_if_counter_is_low(ghost_i3p *peer, uint32_t counter, uint32_t limit)
{
    if (counter > limit - COUNTS_FOR_LEAVING)
        ghost_leave_begin(peer);
}

static bool owes_farewell(const ghost_i3p *peer)
{
    return !peer->farewells || (peer->farewells < FAREWELLS && peer->now <= peer->farewell_until);
}

void ghost_leave_run(ghost_i3p *peer)
{
    if (peer->phase == I3P_JOINING) {
        ghost_joining_check_timeout(peer);
    } else if (peer->phase == I3P_DRAINING && peer->now < peer->drain_until &&
               ghost_forwarding_unneeded(peer, I3P_SELF) < peer->queue.entry) { /* MEMBER-12 */
        i3p_arm(peer, I3P_TIMER_LEAVE, min_of(peer->now + DRAIN_CHECK_EVERY, peer->drain_until));
    } else if (peer->phase != I3P_PLAYING && owes_farewell(peer)) { /* MEMBER-10 */
        if (!peer->farewells)
            peer->farewell_until = peer->now + FAREWELL_FOR;
        peer->phase = I3P_FAREWELL;
        peer->farewells++;
        ghost_status_announce(peer, 0);
        peer->server.request_at = peer->now;
        i3p_arm(peer, I3P_TIMER_LEAVE, peer->now + FAREWELL_EVERY);
    } else if (peer->phase == I3P_FAREWELL) {
        ghost_leave_fall_silent(peer, GHOST_EVENT_LEFT, 0);
    }
}

void ghost_leave_take(ghost_i3p *peer, i3p_member *member, uint32_t last_number)
{
    member->leaving = true;
    member->last_number = last_number;
    member->leaving_until = peer->now + AWAIT_LAST_MESSAGES_FOR;
    i3p_arm(peer, I3P_TIMER_MEMBERSHIP, member->leaving_until);
    /* MEMBER-12 */
    for (i3p_slots rest = peer->members & ~i3p_bit(member->slot); rest;) {
        i3p_member *other = i3p_next(peer, &rest);
        if (!i3p_has(other->view.columns, member->slot))
            continue;
        other->owed.statuses |= i3p_bit(member->slot);
        i3p_owe(peer, other, &other->owed.extras_by, PASS_ON_WAIT);
    }
}

/* MEMBER-8 */
void ghost_leave_settle(ghost_i3p *peer, i3p_member *member)
{
    if (member->followed && member->queue.entry < member->last_number) {
        if (peer->now < member->leaving_until)
            return;
        ghost_delivery_skip(peer, member, member->last_number);
    }
    ghost_membership_remove(peer, member, GHOST_REASON_LEAVE);
}
