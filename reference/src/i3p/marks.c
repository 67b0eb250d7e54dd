#include "i3p/marks.h"

#include "i3p/peer.h"
#include "i3p/transmit.h"

enum {
    SHARING_WAIT = 20 * I3P_MILLISECOND,
    EAGER_FOR = 2 * I3P_SECOND,
    LONGEST_LOOK_BACK = I3P_SECOND
};

/* MEMBER-14. The other members get the mark too, in case they have to forward it. */
static void set_mark(ghost_i3p *peer, i3p_member *member, bool gap, uint32_t number)
{
    member->mark = (i3p_mark){.stands = true, .gap = gap, .number = number};
    ghost_status_announce(peer, SHARING_WAIT);
    i3p_owe_status(peer, member, 0);
}

/* The new member may be the only path to one that has a start mark and is out of reach. It can relay only
 * what comes after its own mark, so it starts no later, unless that was long ago. */
static uint32_t usual_start(const ghost_i3p *peer)
{
    uint32_t start = peer->delivery.queue.entry;
    for (i3p_slots rest = peer->membership.members; rest;) {
        const i3p_member *other = i3p_next(peer, &rest);
        if (!other->mark.stands || other->mark.number >= start || i3p_is_reachable(peer, other->contact))
            continue;
        const i3p_message *first = i3p_queue_get(&peer->delivery.queue, other->mark.number + 1);
        if (first && peer->now - first->stored_at <= LONGEST_LOOK_BACK)
            start = other->mark.number;
    }
    return start;
}

/* MEMBER-5 */
void ghost_marks_give_start(ghost_i3p *peer, i3p_member *member, uint32_t acknowledged)
{
    /* One that was removed a moment ago may still be following, and a later mark would be a gap to it. */
    bool resumes = acknowledged > peer->delivery.queue.base && acknowledged <= peer->delivery.queue.entry;
    set_mark(peer, member, false, resumes ? acknowledged - 1 : usual_start(peer));
}

void ghost_marks_give_gap(ghost_i3p *peer, i3p_member *member, uint32_t number)
{
    if (member->mark.stands && member->mark.gap && member->mark.number >= number)
        i3p_owe_status(peer, member, 0);
    else
        set_mark(peer, member, true, number);
}

wire_mark ghost_marks_publish(i3p_mark *mark, ghost_peer_id member)
{
    mark->published = true;
    return (wire_mark){member, mark->gap, mark->number};
}

void ghost_marks_review(ghost_i3p *peer, i3p_member *member)
{
    i3p_mark *mark = &member->mark;
    if (!mark->stands) {
        if (i3p_has(member->view.asks, I3P_SELF))
            ghost_marks_give_start(peer, member, 0);
        return;
    }
    /* A member that was admitted again may never have stopped following, and then needs no start. */
    bool needless = !mark->gap && !mark->published;
    if (i3p_has(member->view.follows, I3P_SELF) &&
        (needless || i3p_entry_of(&member->view, I3P_SELF) >= mark->number)) {
        mark->stands = false;
        i3p_check_due_by(peer, member, peer->now);
    }
}

/* FORWARD-5: what is no longer kept, or was broadcast member_timeout ago. */
static uint32_t last_expired(const ghost_i3p *peer, uint32_t covered)
{
    const i3p_queue *queue = &peer->delivery.queue;
    uint32_t last = covered > queue->base ? covered : queue->base;
    while (last < queue->entry &&
           peer->now - i3p_queue_get(queue, last + 1)->stored_at >= peer->game.member_timeout)
        last++;
    return last;
}

/* FORWARD-8 */
void ghost_marks_run_round(ghost_i3p *peer, i3p_member *member)
{
    if (!member->mark.stands && !i3p_has(member->view.follows, I3P_SELF))
        return;
    uint32_t covered = i3p_entry_of(&member->view, I3P_SELF);
    if (member->mark.stands && member->mark.number > covered)
        covered = member->mark.number;
    uint32_t expired = last_expired(peer, covered);
    if (expired > covered)
        ghost_marks_give_gap(peer, member, expired);
}

/* MEMBER-5. A new member that has yet to answer is treated as asking, since the first STATUS may be lost. */
ghost_time ghost_marks_due(const ghost_i3p *peer, const i3p_member *member)
{
    ghost_time due = member->status.sent_at + peer->game.forward_deadline / 2;
    bool asking = i3p_has(member->view.asks, I3P_SELF);
    bool unanswered = !member->view.has_row && due - member->membership.admitted_at < EAGER_FOR;
    return asking || unanswered ? due : GHOST_NEVER;
}
