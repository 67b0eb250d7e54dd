/* The whole matrix is looked over a few times in each forward_deadline, so that a datagram costs no more than
 * a row. */
#include "i3p/forwarding.h"

#include "i3p/peer.h"
#include "i3p/transmit.h"

enum {
    CHECKS_PER_DEADLINE = 5,
    DISCARD_EVERY = 200 * I3P_MILLISECOND,
    KEEP_AT_LEAST = I3P_SECOND
};

static ghost_time check_interval(const ghost_i3p *peer)
{
    return peer->game.forward_deadline / CHECKS_PER_DEADLINE;
}

void ghost_forwarding_init(i3p_forwarding *forwarding)
{
    forwarding->discarded_at = I3P_LONG_AGO;
}

void ghost_forwarding_forget_slot(i3p_member_forwarding *forwarding, uint8_t slot)
{
    forwarding->owed_oldest &= ~i3p_bit(slot);
}

/* Whether the member lacks a message that the peer's own entry covers. */
static inline bool lacks(ghost_i3p *peer, const i3p_member *member, unsigned origin)
{
    return origin != member->slot && i3p_has(member->view.follows, origin) &&
           i3p_entry_of(&member->view, origin) < i3p_queue_of(peer, origin)->entry;
}

void ghost_forwarding_watch(ghost_i3p *peer)
{
    if (peer->timers.at[I3P_TIMER_FORWARDING] == GHOST_NEVER)
        i3p_arm(&peer->timers, I3P_TIMER_FORWARDING, peer->now + check_interval(peer));
}

static i3p_slots all_origins(const ghost_i3p *peer)
{
    return i3p_bit(I3P_SELF) | peer->membership.members | peer->membership.departed;
}

uint32_t ghost_forwarding_unneeded(ghost_i3p *peer, uint8_t origin)
{
    uint32_t unneeded = i3p_queue_of(peer, origin)->entry;
    for (i3p_slots rest = peer->membership.members & ~i3p_bit(origin); rest;) {
        const i3p_member *member = i3p_next(peer, &rest);
        uint32_t covered = unneeded;
        if (i3p_has(member->view.follows, origin))
            covered = i3p_entry_of(&member->view, origin);
        else if (origin == I3P_SELF && member->mark.stands)
            covered = member->mark.number;
        if (covered < unneeded)
            unneeded = covered;
    }
    return unneeded;
}

/* FORWARD-4: this, queue_limit and marks are all that ever takes a message from a queue. */
static void discard_unneeded(ghost_i3p *peer, uint8_t origin)
{
    i3p_queue *queue = i3p_queue_of(peer, origin);
    uint32_t last = queue->base;
    uint32_t unneeded = last < queue->entry ? ghost_forwarding_unneeded(peer, origin) : 0;
    /* A member that has a mark from the origin may need a relay once it starts. */
    bool awaited = origin != I3P_SELF && peer->membership.by_slot[origin]->status.marked;
    ghost_time keep_for = awaited ? peer->game.member_timeout : KEEP_AT_LEAST;
    while (last < unneeded && peer->now - i3p_queue_get(queue, last + 1)->stored_at > keep_for)
        last++;
    ghost_queue_discard(queue, &peer->pool, last);
}

/* FORWARD-1. It acts now if the next check could be too late. */
static void serve_if_stuck(ghost_i3p *peer, i3p_member *member, uint8_t origin)
{
    const i3p_queue *queue = i3p_queue_of(peer, origin);
    const i3p_message *oldest = i3p_queue_get(queue, i3p_entry_of(&member->view, origin) + 1);
    ghost_time stuck_for =
        peer->now - max_of(member->view.stuck_since[origin], oldest ? oldest->stored_at : I3P_LONG_AGO);
    if (oldest && origin != I3P_SELF && !i3p_has(member->view.hears, origin))
        ghost_relay_consider_volunteering(peer, member, peer->membership.by_slot[origin], stuck_for);
    if (stuck_for < peer->game.forward_deadline - check_interval(peer) * 5 / 4)
        return;
    i3p_view_note_served(&member->view, origin, peer->now);
    if (!oldest && origin == I3P_SELF) {
        ghost_marks_give_gap(peer, member, queue->base); /* FORWARD-5 */
        return;
    }
    member->forwarding.owed_oldest |= i3p_bit(origin);
    i3p_owe_extras(peer, member, 0);
}

/* A member that is not shown the peer's progress would have to forward to it. True while some is unshown. */
static bool show_progress(ghost_i3p *peer, i3p_member *member)
{
    ghost_time sent_at = member->contact->link.sent_at;
    if (sent_at > peer->matrix.changed_at)
        return false;
    /* Its patience, less one check here, the way there, and some to spare. */
    ghost_time wait =
        2 * check_interval(peer) + check_interval(peer) / 4 - ghost_quality_round_trip(&member->quality) / 2;
    if (peer->now - sent_at >= max_of(wait, check_interval(peer)))
        i3p_owe_ack(peer, member, 0);
    return true;
}

/* True if the member needs looking at again. */
static bool check_member(ghost_i3p *peer, i3p_member *member)
{
    bool unsettled = show_progress(peer, member);
    for (i3p_slots rest = all_origins(peer); rest;) {
        uint8_t origin = i3p_pop(&rest);
        if (peer->now - member->view.stuck_since[origin] < check_interval(peer)) {
            unsettled = true; /* it has just made progress, which is the usual case */
        } else if (lacks(peer, member, origin)) {
            serve_if_stuck(peer, member, origin);
            unsettled = true;
        }
    }
    return unsettled;
}

void ghost_forwarding_run(ghost_i3p *peer)
{
    for (i3p_slots rest = peer->membership.members; rest;) {
        i3p_member *member = i3p_next(peer, &rest);
        if (i3p_is_reachable(peer, member->contact) && check_member(peer, member))
            ghost_forwarding_watch(peer);
    }
    i3p_arm(&peer->timers, I3P_TIMER_RELAY, peer->now);
    if (peer->now - peer->forwarding.discarded_at < DISCARD_EVERY)
        return;
    peer->forwarding.discarded_at = peer->now;
    for (i3p_slots rest = all_origins(peer) & ~peer->membership.departed; rest;)
        discard_unneeded(peer, i3p_pop(&rest));
}

/* FORWARD-2 */
bool ghost_forwarding_write_message(ghost_i3p *peer, wire_writer *writer, uint8_t origin,
                                    const i3p_message *message)
{
    if (message->size > wire_room(writer))
        return false;
    wire_write_bytes(writer, message->signal, message->size);
    peer->stats.messages_forwarded += origin != I3P_SELF;
    return true;
}

static bool write_oldest_of(ghost_i3p *peer, i3p_member *member, uint8_t origin, wire_writer *writer)
{
    const i3p_queue *queue = i3p_queue_of(peer, origin);
    uint32_t number = i3p_entry_of(&member->view, origin) + 1;
    const i3p_message *message = i3p_queue_get(queue, number);
    if (!message && origin == I3P_SELF) {
        ghost_marks_give_gap(peer, member, queue->base);
        return true;
    }
    if (!message)
        return ghost_wire_write_supply(
            writer, &(wire_supply){peer->membership.by_slot[origin]->contact->id, queue->base + 1});
    if (!ghost_forwarding_write_message(peer, writer, origin, message))
        return false;
    ghost_selection_note_copy(&member->selection, origin, number, peer->now);
    return true;
}

bool ghost_forwarding_write_oldest(ghost_i3p *peer, i3p_member *member, wire_writer *writer)
{
    for (i3p_slots rest = member->forwarding.owed_oldest; rest;) {
        uint8_t origin = i3p_pop(&rest);
        if (!lacks(peer, member, origin) || write_oldest_of(peer, member, origin, writer))
            member->forwarding.owed_oldest &= ~i3p_bit(origin);
    }
    return !member->forwarding.owed_oldest;
}
