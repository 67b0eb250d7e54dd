/* MEMBER signals and forwarded STATUS, by which peers find each other with no server (MEMBER-7, CELL-4). */
#include "i3p/modules.h"

enum {
    RECENT_NEWS = 2 * I3P_SECOND,
    SHARING_WAIT = 5 * I3P_MILLISECOND,
    HASTY_HELPERS = 2 /* the rest wait for their round, or a crowd that joins would drown in copies */
};

static i3p_contact *contact_for(ghost_i3p *peer, const wire_member *introduction, bool may_admit)
{
    if (i3p_is_signed(peer))
        return ghost_trust_learn(peer, introduction);
    return may_admit ? ghost_contact_obtain(peer, introduction->peer) : NULL;
}

void ghost_introductions_take(ghost_i3p *peer, wire_bytes body, bool may_admit)
{
    wire_reader reader = wire_reader_of(body);
    wire_member introduction;
    ghost_wire_read_member(&reader, peer->settings.trust, &introduction);
    /* Without memory it is passed over, and will be repeated. */
    i3p_contact *contact = introduction.peer == peer->id ? NULL : contact_for(peer, &introduction, may_admit);
    if (!contact || !may_admit)
        return;
    if (introduction.has_address && !i3p_is_reachable(peer, contact)) { /* MEMBER-11 */
        contact->introduced = introduction.address;
        contact->has_introduced = true;
    }
    if (introduction.has_cell)
        ghost_cells_note_introduction(peer, contact, &introduction.cell);
    i3p_member *member = ghost_matrix_member(peer, contact->id);
    if (member)
        i3p_attend(peer, member, peer->now); /* it may have had no address */
    else if (!contact->removed_for || contact->removed_for == GHOST_REASON_CELL) /* MEMBER-3, CELL-2 */
        ghost_membership_admit(peer, contact);
}

/* MEMBER-7, CELL-4 */
static bool needs_introduction(const ghost_i3p *peer, const i3p_member *member, const i3p_member *other)
{
    if (i3p_has(member->view.columns, other->slot) || peer->now - other->news_at > RECENT_NEWS)
        return false;
    return !i3p_has_cells(peer) ||
           (member->contact->has_cell && other->contact->has_cell &&
            ghost_cells_are_neighbours(&member->contact->cell, &other->contact->cell));
}

/* MEMBER-7 */
static bool needs_status(const ghost_i3p *peer, const i3p_member *member, const i3p_member *other)
{
    if (i3p_has_cells(peer) && !i3p_has(member->view.columns, other->slot))
        return false;
    return other->status_size && i3p_has(member->unsent_statuses & ~member->view.hears, other->slot);
}

/* MEMBER-14, CELL-6 */
void ghost_introductions_hasten(ghost_i3p *peer, i3p_member *member, const i3p_member *other)
{
    if (member == other || !member->view.datagram_row.count || !i3p_is_reachable(peer, member->contact))
        return;
    bool introduce = !i3p_has(member->introduced, other->slot) && needs_introduction(peer, member, other);
    bool forward = i3p_has(other->marked, member->slot) && needs_status(peer, member, other);
    if ((!introduce && !forward) ||
        (!i3p_has_cells(peer) && ghost_relay_rank(peer, member, other) >= HASTY_HELPERS))
        return;
    if (introduce)
        member->owed.introductions |= i3p_bit(other->slot);
    if (forward && ghost_relay_rank(peer, member, other) < HASTY_HELPERS)
        member->owed.statuses |= i3p_bit(other->slot);
    if (member->owed.introductions | member->owed.statuses)
        i3p_owe(peer, member, &member->owed.extras_by, SHARING_WAIT);
}

void ghost_introductions_hasten_about(ghost_i3p *peer, const i3p_member *other, i3p_slots members)
{
    for (i3p_slots rest = members & peer->members; rest;)
        ghost_introductions_hasten(peer, i3p_next(peer, &rest), other);
}

void ghost_introductions_run_round(ghost_i3p *peer, i3p_member *member)
{
    member->introduced = 0;
    if (!i3p_is_reachable(peer, member->contact))
        return;
    for (i3p_slots rest = peer->members & ~member->view.hears & ~i3p_bit(member->slot); rest;) {
        const i3p_member *other = i3p_next(peer, &rest);
        if (needs_introduction(peer, member, other))
            member->owed.introductions |= i3p_bit(other->slot);
        if (needs_status(peer, member, other))
            member->owed.statuses |= i3p_bit(other->slot);
    }
    member->owed.statuses |= peer->departed & member->view.columns; /* MEMBER-12 */
}

/* SIGNED-4 */
bool ghost_introductions_write_own(const ghost_i3p *peer, wire_writer *writer)
{
    wire_member own = {.peer = peer->id, .key = peer->key_pair.public_key, .certificate = peer->certificate};
    return ghost_wire_write_member(writer, &own);
}

static bool write_introduction(const ghost_i3p *peer, const i3p_contact *contact, wire_writer *writer)
{
    const ghost_address *address = ghost_contact_address(peer, contact);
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
    i3p_owed *owed = &member->owed;
    for (i3p_slots rest = owed->introductions; rest; owed->introductions = rest) {
        const i3p_member *other = i3p_next(peer, &rest);
        if (!write_introduction(peer, other->contact, writer))
            return false; /* a STATUS would be ignored before its owner's introduction */
        member->introduced |= i3p_bit(other->slot);
    }
    for (i3p_slots rest = owed->statuses; rest; owed->statuses = rest) {
        const i3p_member *other = i3p_next(peer, &rest);
        if (other->status_size > wire_room(writer))
            return false;
        wire_write_bytes(writer, other->status, other->status_size); /* MEMBER-7: unchanged */
        member->unsent_statuses &= ~i3p_bit(other->slot);
    }
    return true;
}
