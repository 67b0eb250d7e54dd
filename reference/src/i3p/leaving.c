#include "i3p/leaving.h"

#include "i3p/peer.h"

enum {
    AWAIT_ACKS_FOR = I3P_SECOND,
    CHECK_ACKS_EVERY = 10 * I3P_MILLISECOND,
    ANNOUNCEMENTS = 3,
    ANNOUNCE_EVERY = 100 * I3P_MILLISECOND,
    ANNOUNCE_FOR = I3P_SECOND, /* so that a process that was held up does not speak again too late */
    AWAIT_LAST_MESSAGES_FOR = 900 * I3P_MILLISECOND, /* MEMBER-8 allows 1 s */
    COUNTS_FOR_LEAVING = 1 << 20
};

void ghost_leaving_fall_silent(ghost_i3p *peer, ghost_event_kind kind, uint32_t detail)
{
    peer->leaving.stage = I3P_SILENT;
    i3p_emit(peer, (i3p_queued_event){.kind = (uint8_t)kind, .detail = detail});
}

void ghost_leaving_begin(ghost_i3p *peer)
{
    if (!i3p_is_playing(peer))
        return;
    peer->leaving.stage = I3P_AWAITING_ACKS;
    ghost_selection_set_urgent(peer, false);
    peer->leaving.await_acks_until = peer->now + AWAIT_ACKS_FOR;
    i3p_arm(&peer->timers, I3P_TIMER_LEAVE, peer->now);
}

/* spec/README.md, Counters */
void ghost_leaving_check_counter(ghost_i3p *peer, uint32_t counter, uint32_t limit)
{
    if (counter > limit - COUNTS_FOR_LEAVING)
        ghost_leaving_begin(peer);
}

static bool owes_announcement(const ghost_i3p *peer)
{
    return !peer->leaving.announcements ||
           (peer->leaving.announcements < ANNOUNCEMENTS && peer->now <= peer->leaving.announce_until);
}

void ghost_leaving_run(ghost_i3p *peer)
{
    if (i3p_is_joining(peer)) {
        if (peer->now >= peer->joining.give_up_at) /* MEMBER-1 */
            ghost_leaving_fall_silent(peer, GHOST_EVENT_JOIN_FAILED, 0);
    } else if (peer->leaving.stage == I3P_AWAITING_ACKS && peer->now < peer->leaving.await_acks_until &&
               ghost_forwarding_unneeded(peer, I3P_SELF) < peer->delivery.queue.entry) { /* MEMBER-12 */
        i3p_arm(&peer->timers, I3P_TIMER_LEAVE,
                min_of(peer->now + CHECK_ACKS_EVERY, peer->leaving.await_acks_until));
    } else if (!i3p_is_playing(peer) && owes_announcement(peer)) { /* MEMBER-10 */
        if (!peer->leaving.announcements)
            peer->leaving.announce_until = peer->now + ANNOUNCE_FOR;
        peer->leaving.stage = I3P_ANNOUNCING;
        peer->leaving.announcements++;
        ghost_status_announce(peer, 0);
        ghost_joining_refresh_at_once(&peer->joining, peer->now);
        i3p_arm(&peer->timers, I3P_TIMER_LEAVE, peer->now + ANNOUNCE_EVERY);
    } else if (peer->leaving.stage == I3P_ANNOUNCING) {
        ghost_leaving_fall_silent(peer, GHOST_EVENT_LEFT, 0);
    }
}

void ghost_leaving_init_member(i3p_leaver *leaver)
{
    *leaver = (i3p_leaver){.give_up_at = GHOST_NEVER};
}

void ghost_leaving_take(ghost_i3p *peer, i3p_member *member, uint32_t last_number)
{
    member->leaver.is_leaving = true;
    member->leaver.last_number = last_number;
    member->leaver.give_up_at = peer->now + AWAIT_LAST_MESSAGES_FOR;
    i3p_arm(&peer->timers, I3P_TIMER_MEMBERSHIP, member->leaver.give_up_at);
    ghost_introductions_pass_on_leave(peer, member);
}

/* MEMBER-8 */
void ghost_leaving_settle(ghost_i3p *peer, i3p_member *member)
{
    if (member->received.followed && member->received.queue.entry < member->leaver.last_number) {
        if (peer->now < member->leaver.give_up_at)
            return;
        ghost_delivery_skip(peer, member, member->leaver.last_number);
    }
    ghost_membership_remove(peer, member, GHOST_REASON_LEAVE);
}
