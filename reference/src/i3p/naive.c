/* The I3P paper's first policy: each datagram has all that its recipient seems to lack, oldest first. */
#include "i3p/peer.h"

static i3p_slots lacked_origins(ghost_i3p *peer, const i3p_member *member)
{
    i3p_slots lacked = 0;
    i3p_slots others = peer->settings.relaying ? peer->membership.members | peer->membership.departed : 0;
    for (i3p_slots rest = i3p_bit(I3P_SELF) | others; rest;) {
        uint8_t origin = i3p_pop(&rest);
        if (ghost_selection_floor(peer, member, origin) < i3p_queue_of(peer, origin)->entry)
            lacked |= i3p_bit(origin);
    }
    return lacked;
}

static ghost_time naive_due(ghost_i3p *peer, i3p_member *member)
{
    i3p_slots lacked = lacked_origins(peer, member);
    if (i3p_has(lacked, I3P_SELF) && member->selection.windows[I3P_SELF]->sent < peer->delivery.queue.entry)
        return peer->now;
    if (!lacked || !i3p_is_reachable(peer, member->contact))
        return GHOST_NEVER;
    bool urgent = ghost_selection_is_urgent(peer, member);
    return member->contact->link.sent_at +
           (urgent ? peer->settings.urgent_interval : peer->settings.repeat_wait);
}

static void naive_fill(ghost_i3p *peer, i3p_member *member, wire_writer *writer)
{
    i3p_send_window_note_all_sent(member->selection.windows[I3P_SELF], peer->delivery.queue.entry);
    uint32_t written[I3P_SLOTS] = {0};
    i3p_slots lacked = lacked_origins(peer, member);
    for (i3p_slots rest = lacked; rest;) {
        uint8_t origin = i3p_pop(&rest);
        written[origin] = ghost_selection_floor(peer, member, origin);
    }
    while (lacked) {
        const i3p_message *oldest = NULL;
        uint8_t chosen = I3P_SELF;
        for (i3p_slots rest = lacked; rest;) {
            uint8_t origin = i3p_pop(&rest);
            const i3p_message *next = i3p_queue_get(i3p_queue_of(peer, origin), written[origin] + 1);
            if (!oldest || next->stored_at < oldest->stored_at) {
                oldest = next;
                chosen = origin;
            }
        }
        if (!ghost_forwarding_write_message(peer, writer, chosen, oldest))
            return;
        if (++written[chosen] == i3p_queue_of(peer, chosen)->entry)
            lacked &= ~i3p_bit(chosen);
    }
}

const i3p_policy ghost_policy_naive = {naive_due, naive_fill};
