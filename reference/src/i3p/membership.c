#include "i3p/membership.h"

#include "i3p/peer.h"
#include "i3p/transmit.h"

enum {
    APART_FOR = 750 * I3P_MILLISECOND, /* CELL-3 */
    SERVE_DEPARTED_FOR = I3P_SECOND,
    REMEMBERED_PEERS = 256, /* MEMBER-20 */
    VERSIONS_FOR_LEAVING = 4 * I3P_SLOTS
};

bool ghost_membership_may_admit(const ghost_i3p *peer, const i3p_contact *contact)
{
    if (peer->matrix.row.count > GHOST_MAX_MEMBERS || contact->removed_for == GHOST_REASON_LEAVE ||
        peer->matrix.row.version > WIRE_MAX_VERSION - VERSIONS_FOR_LEAVING)
        return false;
    return !i3p_has_cells(peer) || ghost_cells_is_near(&peer->cells, contact); /* CELL-2 */
}

static void free_member(ghost_i3p *peer, i3p_member *member)
{
    for (unsigned origin = 0; origin < I3P_SLOTS; origin++)
        ghost_selection_free_window(&member->selection, &peer->settings.allocator, (uint8_t)origin);
    ghost_queue_free(&member->received.queue, &peer->pool);
    ghost_status_free_member(&member->status, &peer->settings.allocator);
    ghost_release(&peer->settings.allocator, member);
}

/* Frees the slot of a peer that is no member any more. */
static void forget(ghost_i3p *peer, i3p_member *gone)
{
    uint8_t slot = gone->slot;
    ghost_matrix_remove_slot(peer, gone->contact->id, slot);
    for (i3p_slots rest = peer->membership.members; rest;) {
        i3p_member *member = i3p_next(peer, &rest);
        ghost_selection_free_window(&member->selection, &peer->settings.allocator, slot);
        ghost_introductions_forget_slot(&member->introductions, slot);
        ghost_forwarding_forget_slot(&member->forwarding, slot);
        ghost_status_forget_slot(&member->status, slot);
        ghost_relay_forget_slot(&member->relay, slot);
    }
    peer->membership.departed &= ~i3p_bit(slot);
    peer->membership.by_slot[slot] = NULL;
    free_member(peer, gone);
}

static uint8_t claim_slot(ghost_i3p *peer)
{
    i3p_slots departed = peer->membership.departed;
    if (peer->matrix.index.count == I3P_SLOTS)
        forget(peer, i3p_next(peer, &departed));
    i3p_slots unused = ~(i3p_bit(I3P_SELF) | peer->membership.members | peer->membership.departed);
    return i3p_pop(&unused);
}

static i3p_member *create_member(ghost_i3p *peer, i3p_contact *contact)
{
    i3p_member *member = ghost_allocate(&peer->settings.allocator, sizeof *member);
    if (!member)
        return NULL;
    member->contact = contact;
    member->membership.admitted_at = member->membership.news_at = peer->now;
    member->membership.alive_at = I3P_LONG_AGO;
    ghost_cells_init_member(&member->cells);
    ghost_leaving_init_member(&member->leaver);
    ghost_receive_window_init(&member->received);
    ghost_status_init_member(&member->status);
    ghost_transmit_init_member(&member->owed);
    ghost_introductions_init(&member->introductions, peer->membership.members);
    ghost_quality_init(&member->quality, &contact->link,
                       peer->pipelined ? peer->upper.parameters.max_wait : 0);
    ghost_view_init(&member->view, peer->now);
    if (ghost_selection_init_member(peer, member))
        return member;
    free_member(peer, member);
    return NULL;
}

/* MEMBER-3 */
i3p_member *ghost_membership_admit(ghost_i3p *peer, i3p_contact *contact)
{
    i3p_member *member = ghost_membership_may_admit(peer, contact) ? create_member(peer, contact) : NULL;
    if (!member)
        return NULL;
    contact->removed_for = 0;
    ghost_contact_cancel_status(contact);
    member->slot = claim_slot(peer);
    ghost_matrix_add_slot(peer, contact->id, member->slot);
    peer->membership.by_slot[member->slot] = member;
    peer->membership.members |= i3p_bit(member->slot);
    ghost_matrix_new_version(peer);
    ghost_marks_give_start(peer, member, contact->acknowledged);
    i3p_arm(&peer->timers, I3P_TIMER_MEMBERSHIP, peer->now + peer->game.member_timeout);
    i3p_emit(peer, (i3p_queued_event){.kind = GHOST_EVENT_MEMBER, .peer = contact->id});
    return member;
}

void ghost_membership_remove(ghost_i3p *peer, i3p_member *member, ghost_reason reason)
{
    i3p_contact *contact = member->contact;
    contact->removed_for = (uint8_t)(member->leaver.is_leaving ? GHOST_REASON_LEAVE : reason);
    contact->removed_at = peer->now;
    if (member->received.followed)
        contact->entry = member->received.queue.entry; /* MATRIX-3 */
    contact->acknowledged = i3p_has(member->view.follows, I3P_SELF) ? member->view.values[I3P_SELF] : 0;
    ghost_delivery_drop_early(&peer->delivery, member);
    peer->membership.members &= ~i3p_bit(member->slot);
    ghost_relay_remove_member(peer, member->slot);
    ghost_introductions_remove_member(peer, member->slot);
    if (reason == GHOST_REASON_LEAVE) { /* MEMBER-12 */
        peer->membership.departed |= i3p_bit(member->slot);
        member->membership.forget_at = peer->now + SERVE_DEPARTED_FOR;
        i3p_arm(&peer->timers, I3P_TIMER_MEMBERSHIP, member->membership.forget_at);
    } else {
        forget(peer, member);
    }
    ghost_matrix_new_version(peer);
    i3p_emit(peer,
             (i3p_queued_event){.kind = GHOST_EVENT_REMOVED, .peer = contact->id, .reason = (uint8_t)reason});
}

void ghost_membership_note_left(i3p_contact *contact)
{
    if (contact->removed_for)
        contact->removed_for = GHOST_REASON_LEAVE;
}

/* MEMBER-19. Were a dead peer's last STATUS a sign of life, each joiner would hand it on to the next. */
void ghost_membership_note_status(ghost_i3p *peer, i3p_member *owner, ghost_time made_at, bool is_first)
{
    if (is_first && peer->now + peer->game_time_offset - made_at > I3P_RECENT)
        owner->membership.news_at = peer->now;
    else
        i3p_note_news(&owner->membership, peer->now);
}

/* MEMBER-9: these are the only reasons. */
static void check_member(ghost_i3p *peer, i3p_member *member)
{
    ghost_time timeout_at = member->membership.news_at + peer->game.member_timeout;
    ghost_time part_at =
        member->cells.apart_since == GHOST_NEVER ? GHOST_NEVER : member->cells.apart_since + APART_FOR;
    if (peer->now >= member->leaver.give_up_at)
        ghost_leaving_settle(peer, member);
    else if (peer->now >= timeout_at)
        ghost_membership_remove(peer, member, GHOST_REASON_TIMEOUT);
    else if (peer->now >= part_at)
        ghost_membership_remove(peer, member, GHOST_REASON_CELL); /* CELL-3 */
    else
        i3p_arm(&peer->timers, I3P_TIMER_MEMBERSHIP,
                min_of(member->leaver.give_up_at, min_of(timeout_at, part_at)));
}

void ghost_membership_run(ghost_i3p *peer)
{
    for (i3p_slots rest = peer->membership.departed; rest;) {
        i3p_member *departed = i3p_next(peer, &rest);
        if (peer->now >= departed->membership.forget_at)
            forget(peer, departed);
        else
            i3p_arm(&peer->timers, I3P_TIMER_MEMBERSHIP, departed->membership.forget_at);
    }
    for (i3p_slots rest = peer->membership.members; rest;)
        check_member(peer, i3p_next(peer, &rest));
}

static bool was_removed_long_ago(const ghost_i3p *peer, const i3p_contact *contact)
{
    return peer->now - contact->removed_at >= I3P_REMEMBERED_FOR;
}

/* MEMBER-13 */
static void probe(ghost_i3p *peer, i3p_contact *contact)
{
    if (contact->removed_for == GHOST_REASON_TIMEOUT && ghost_membership_may_admit(peer, contact))
        ghost_contacts_owe_status(&peer->contacts, contact);
}

/* After a long outage, neither side is probing the other any more. */
void ghost_membership_note_listed(ghost_i3p *peer, ghost_peer_id id)
{
    i3p_contact *contact = ghost_contacts_find(&peer->contacts, id);
    if (contact && was_removed_long_ago(peer, contact))
        probe(peer, contact);
}

/* MEMBER-20. False if there is nobody to forget. */
static bool forget_oldest_contact(ghost_i3p *peer)
{
    i3p_contact *oldest = NULL;
    size_t count = 0;
    for (size_t i = 0; i < peer->contacts.count; i++) {
        i3p_contact *contact = peer->contacts.items[i];
        if (contact->removed_for != GHOST_REASON_TIMEOUT && contact->removed_for != GHOST_REASON_LEAVE)
            continue;
        count++;
        if (!oldest || contact->removed_at < oldest->removed_at)
            oldest = contact;
    }
    return count > REMEMBERED_PEERS && was_removed_long_ago(peer, oldest) &&
           ghost_contacts_forget(&peer->contacts, &peer->settings.allocator, oldest);
}

void ghost_membership_run_round(ghost_i3p *peer)
{
    while (forget_oldest_contact(peer))
        continue;
    for (size_t i = 0; i < peer->contacts.count; i++)
        if (!was_removed_long_ago(peer, peer->contacts.items[i]))
            probe(peer, peer->contacts.items[i]);
}

void ghost_membership_free(ghost_i3p *peer)
{
    for (i3p_slots rest = peer->membership.members | peer->membership.departed; rest;)
        free_member(peer, i3p_next(peer, &rest));
}
