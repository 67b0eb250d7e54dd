#include "i3p/selection.h"

#include "i3p/peer.h"
#include "i3p/transmit.h"

enum {
    URGENT_FOR = 25 * I3P_MILLISECOND /* a waiting peer says so again every few milliseconds */
};

/* FORWARD-3 */
uint32_t ghost_selection_floor(ghost_i3p *peer, const i3p_member *member, uint8_t origin)
{
    /* The own messages follow their start mark, without waiting for the member to show that it has it. */
    bool marked = origin == I3P_SELF && member->mark.stands;
    if (origin == member->slot || !(marked || i3p_has(member->view.follows, origin)))
        return UINT32_MAX;
    uint32_t floor = i3p_entry_of(&member->view, origin);
    if (marked && member->mark.number > floor)
        floor = member->mark.number;
    uint32_t base = i3p_queue_of(peer, origin)->base;
    return base > floor ? base : floor;
}

void ghost_selection_set_urgent(ghost_i3p *peer, bool urgent)
{
    for (i3p_slots rest = urgent && !peer->selection.urgent ? peer->membership.members : 0; rest;)
        i3p_check_due_by(peer, i3p_next(peer, &rest), peer->now);
    peer->selection.urgent = urgent;
}

/* FORWARD-7. A member that is waiting may well be waiting for this peer. */
bool ghost_selection_is_urgent(const ghost_i3p *peer, const i3p_member *member)
{
    return (peer->selection.urgent || peer->now <= member->selection.urgent_until) &&
           peer->settings.urgent_repeats && i3p_is_reachable(peer, member->contact);
}

bool ghost_selection_is_streaming(const ghost_i3p *peer)
{
    return peer->now - peer->delivery.broadcast_at <= peer->settings.repeat_wait;
}

/* LINK-5, and the paper's responsiveness. */
void ghost_selection_owe_ack(ghost_i3p *peer, i3p_member *member, bool prompt)
{
    ghost_time wait = prompt ? peer->settings.prompt_ack_wait : peer->settings.ack_wait;
    i3p_owe_ack(peer, member, min_of(wait, peer->game.ack_deadline * 4 / 5));
}

bool ghost_selection_init_member(ghost_i3p *peer, i3p_member *member)
{
    member->selection.urgent_until = I3P_LONG_AGO;
    return ghost_selection_open_window(peer, member, I3P_SELF, GHOST_NEVER);
}

bool ghost_selection_open_window(ghost_i3p *peer, i3p_member *member, uint8_t origin, ghost_time until)
{
    i3p_member_selection *selection = &member->selection;
    if (!selection->windows[origin])
        selection->windows[origin] = ghost_send_window_create(&peer->settings.allocator, until);
    if (!selection->windows[origin])
        return false;
    i3p_send_window_prolong(selection->windows[origin], until);
    if (!i3p_has(selection->open_windows, origin))
        i3p_check_due_by(peer, member, peer->now);
    selection->open_windows |= i3p_bit(origin);
    return true;
}

void ghost_selection_free_window(i3p_member_selection *selection, const ghost_allocator *allocator,
                                 uint8_t origin)
{
    ghost_send_window_destroy(selection->windows[origin], allocator);
    selection->windows[origin] = NULL;
    i3p_selection_close_window(selection, origin);
}

void ghost_selection_note_copy(i3p_member_selection *selection, uint8_t origin, uint32_t number,
                               ghost_time now)
{
    i3p_send_window *window = selection->windows[origin];
    if (window && window->ring && number > window->floor && number <= window->sent)
        i3p_send_window_note_copy(window, number, true, now);
}

/* Whether the datagram that the member has just sent could make a message due. */
static bool may_show_loss(ghost_i3p *peer, const i3p_member *member)
{
    if (peer->settings.policy == GHOST_POLICY_NAIVE)
        return true;
    for (i3p_slots rest = member->selection.open_windows; rest;) {
        uint8_t origin = i3p_pop(&rest);
        const i3p_send_window *window = member->selection.windows[origin];
        uint32_t floor = ghost_selection_floor(peer, member, origin);
        if (floor >= i3p_queue_of(peer, origin)->entry)
            continue;
        /* While the oldest message is still on its way, so are the rest. */
        if (floor < window->floor || floor >= window->sent ||
            i3p_copies_of(window, floor + 1)->last_at < member->quality.echoed_sent_at)
            return true;
    }
    return false;
}

void ghost_selection_note_datagram(ghost_i3p *peer, i3p_member *member, bool urgent, bool newest,
                                   bool was_reachable)
{
    if (newest)
        member->selection.urgent_until = urgent ? peer->now + URGENT_FOR : I3P_LONG_AGO;
    if (!was_reachable || urgent || may_show_loss(peer, member))
        i3p_check_due_by(peer, member, peer->now);
}
