#include "i3p/introductions.h"

#include "i3p/peer.h"
#include "i3p/transmit.h"
#include "wire/local.h"

enum {
    SHARING_WAIT = 5 * I3P_MILLISECOND,
    PASS_ON_LEAVE_WAIT = 20 * I3P_MILLISECOND,
    PROMPT_SENDERS = 2 /* the rest wait for their round, or a crowd that joins would drown in copies */
};

void ghost_introductions_init(i3p_introductions *introductions, i3p_slots others)
{
    *introductions = (i3p_introductions){.unsent_statuses = others};
}

void ghost_introductions_remove_member(ghost_i3p *peer, uint8_t slot)
{
    for (i3p_slots rest = peer->membership.members; rest;)
        i3p_next(peer, &rest)->introductions.owed_members &= ~i3p_bit(slot);
}

void ghost_introductions_forget_slot(i3p_introductions *introductions, uint8_t slot)
{
    introductions->owed_statuses &= ~i3p_bit(slot);
    introductions->unsent_statuses &= ~i3p_bit(slot);
    introductions->sent_this_round &= ~i3p_bit(slot);
}

void ghost_introductions_note_new_status(ghost_i3p *peer, const i3p_member *owner)
{
    for (i3p_slots rest = peer->membership.members; rest;)
        i3p_next(peer, &rest)->introductions.unsent_statuses |= i3p_bit(owner->slot);
}

/* MEMBER-12 */
void ghost_introductions_pass_on_leave(ghost_i3p *peer, const i3p_member *leaver)
{
    for (i3p_slots rest = peer->membership.members & ~i3p_bit(leaver->slot); rest;) {
        i3p_member *other = i3p_next(peer, &rest);
        if (!i3p_has(other->view.columns, leaver->slot))
            continue;
        other->introductions.owed_statuses |= i3p_bit(leaver->slot);
        i3p_owe_extras(peer, other, PASS_ON_LEAVE_WAIT);
    }
}

static i3p_contact *contact_for(ghost_i3p *peer, const wire_member *introduction, bool may_admit)
{
    if (i3p_is_signed(peer))
        return ghost_trust_learn(peer, introduction);
    return may_admit ? ghost_contacts_obtain(&peer->contacts, &peer->settings.allocator, introduction->peer)
                     : NULL;
}

void ghost_introductions_take(ghost_i3p *peer, const wire_member *introduction,
                              const ghost_address *introducer, bool may_admit)
{
    /* Without memory it is passed over, and will be repeated. */
    i3p_contact *contact = introduction->peer == peer->id ? NULL : contact_for(peer, introduction, may_admit);
    if (!contact || !may_admit)
        return;
    if (introduction->has_address)
        ghost_contact_introduce(contact, &introduction->address, introducer, peer->now);
    if (introduction->has_cell)
        ghost_cells_note_introduction(peer, contact, &introduction->cell);
    i3p_member *member = i3p_find_member(peer, contact->id);
    if (member)
        i3p_check_due_by(peer, member, peer->now); /* it may have had no address */
    else if (!contact->removed_for || contact->removed_for == GHOST_REASON_CELL) /* MEMBER-3, CELL-2 */
        ghost_membership_admit(peer, contact);
}

void ghost_introductions_take_welcome(ghost_i3p *peer, const wire_datagram *welcome,
                                      const ghost_address *server, const bool *ignored)
{
    for (size_t i = 0; i < welcome->signal_count; i++) {
        const wire_signal *signal = &welcome->signals[i];
        wire_local local;
        if (signal->type == WIRE_MEMBER && !ignored[i]) {
            ghost_introductions_take(peer, &signal->member, server, true);
            ghost_membership_note_listed(peer, signal->member.peer);
        } else if (ghost_wire_get_local(signal, &local)) { /* MEMBER-17 */
            i3p_contact *contact = ghost_contacts_find(&peer->contacts, local.peer);
            if (contact)
                ghost_contact_introduce_local(contact, &local.address);
        }
    }
}

/* MEMBER-7, MEMBER-19, CELL-4 */
static bool needs_introduction(const ghost_i3p *peer, const i3p_member *member, const i3p_member *other)
{
    if (i3p_has(member->view.columns, other->slot) || peer->now - other->membership.alive_at > I3P_RECENT)
        return false;
    return !i3p_has_cells(peer) ||
           (member->contact->has_cell && other->contact->has_cell &&
            ghost_wire_cells_are_neighbours(member->contact->cell.at, other->contact->cell.at));
}

/* MEMBER-7 */
static bool needs_status(const ghost_i3p *peer, const i3p_member *member, const i3p_member *other)
{
    if (i3p_has_cells(peer) && !i3p_has(member->view.columns, other->slot))
        return false;
    return other->status.size &&
           i3p_has(member->introductions.unsent_statuses & ~member->view.hears, other->slot);
}

/* MEMBER-14, CELL-6 */
void ghost_introductions_expedite(ghost_i3p *peer, i3p_member *member, const i3p_member *other)
{
    if (member == other || !member->view.datagram_row.count || !i3p_is_reachable(peer, member->contact))
        return;
    bool introduce = !i3p_has(member->introductions.sent_this_round, other->slot) &&
                     needs_introduction(peer, member, other);
    bool forward = i3p_has(other->status.marked, member->slot) && needs_status(peer, member, other);
    if ((!introduce && !forward) ||
        (!i3p_has_cells(peer) && ghost_relay_rank(peer, member, other) >= PROMPT_SENDERS))
        return;
    if (introduce)
        member->introductions.owed_members |= i3p_bit(other->slot);
    if (forward && ghost_relay_rank(peer, member, other) < PROMPT_SENDERS)
        member->introductions.owed_statuses |= i3p_bit(other->slot);
    if (member->introductions.owed_members | member->introductions.owed_statuses)
        i3p_owe_extras(peer, member, SHARING_WAIT);
}

void ghost_introductions_expedite_about(ghost_i3p *peer, const i3p_member *other, i3p_slots members)
{
    for (i3p_slots rest = members & peer->membership.members; rest;)
        ghost_introductions_expedite(peer, i3p_next(peer, &rest), other);
}

void ghost_introductions_run_round(ghost_i3p *peer, i3p_member *member)
{
    member->introductions.sent_this_round = 0;
    if (!i3p_is_reachable(peer, member->contact))
        return;
    for (i3p_slots rest = peer->membership.members & ~member->view.hears & ~i3p_bit(member->slot); rest;) {
        const i3p_member *other = i3p_next(peer, &rest);
        if (needs_introduction(peer, member, other))
            member->introductions.owed_members |= i3p_bit(other->slot);
        if (needs_status(peer, member, other))
            member->introductions.owed_statuses |= i3p_bit(other->slot);
    }
    member->introductions.owed_statuses |= peer->membership.departed & member->view.columns; /* MEMBER-12 */
}

/* SIGNED-4 */
bool ghost_introductions_write_own(const ghost_i3p *peer, wire_writer *writer)
{
    wire_member own = {
        .peer = peer->id, .key = peer->trust.key_pair.public_key, .certificate = peer->trust.certificate};
    return ghost_wire_write_member(writer, &own);
}

/* MEMBER-15 */
static bool write_introduction(const ghost_i3p *peer, const i3p_contact *contact, wire_writer *writer)
{
    const ghost_address *address = ghost_contact_address(contact, peer->now);
    wire_member introduction = {.peer = contact->id, .has_cell = contact->has_cell, .cell = contact->cell};
    if (address) {
        introduction.has_address = true;
        introduction.address = *address;
    }
    if (i3p_is_signed(peer)) {
        introduction.key = contact->keys->public_key;
        introduction.certificate = contact->keys->certificate;
    }
    return ghost_wire_write_member(writer, &introduction);
}

bool ghost_introductions_write(ghost_i3p *peer, i3p_member *member, wire_writer *writer)
{
    i3p_introductions *state = &member->introductions;
    for (i3p_slots rest = state->owed_members; rest; state->owed_members = rest) {
        const i3p_member *other = i3p_next(peer, &rest);
        if (!write_introduction(peer, other->contact, writer))
            return false; /* a STATUS would be ignored before its owner's introduction */
        state->sent_this_round |= i3p_bit(other->slot);
    }
    for (i3p_slots rest = state->owed_statuses; rest; state->owed_statuses = rest) {
        const i3p_member *other = i3p_next(peer, &rest);
        if (other->status.size > wire_room(writer))
            return false;
        wire_write_bytes(writer, other->status.signal, other->status.size); /* MEMBER-7: unchanged */
        state->unsent_statuses &= ~i3p_bit(other->slot);
    }
    return true;
}
