#include "i3p/status.h"

#include "i3p/peer.h"
#include "i3p/transmit.h"

enum {
    FRESH_FOR = 100 * I3P_MILLISECOND, /* one STATUS, and one signature, serves all members for this long */
    STORAGE_STEP = 128
};

void ghost_status_init(i3p_own_status *own)
{
    own->made_at = I3P_LONG_AGO;
}

void ghost_status_init_member(i3p_member_status *status)
{
    *status = (i3p_member_status){.sent_at = I3P_LONG_AGO};
}

void ghost_status_forget_slot(i3p_member_status *status, uint8_t slot)
{
    status->marked &= ~i3p_bit(slot);
}

void ghost_status_free_member(i3p_member_status *status, const ghost_allocator *allocator)
{
    ghost_release(allocator, status->signal);
}

void ghost_status_announce(ghost_i3p *peer, ghost_time wait)
{
    peer->status.made_at = I3P_LONG_AGO;
    for (i3p_slots rest = peer->membership.members; rest;) {
        i3p_member *member = i3p_next(peer, &rest);
        i3p_owe_status(peer, member, wait);
    }
}

/* MEMBER-5. When there are too many, the recipient's goes in first, and then the others take turns. */
static i3p_slots choose_marks(const ghost_i3p *peer, const i3p_member *recipient)
{
    i3p_slots chosen = recipient && recipient->mark.stands ? i3p_bit(recipient->slot) : 0;
    unsigned count = chosen != 0;
    unsigned first = peer->status.serial * (WIRE_MAX_MARKS - 1) % peer->matrix.row.count;
    for (unsigned step = 0; step < peer->matrix.row.count && count < WIRE_MAX_MARKS; step++) {
        uint8_t slot = peer->matrix.row_slots[(first + step) % peer->matrix.row.count];
        if (slot != I3P_SELF && peer->membership.by_slot[slot]->mark.stands && !i3p_has(chosen, slot)) {
            chosen |= i3p_bit(slot);
            count++;
        }
    }
    return chosen;
}

static void publish_marks(ghost_i3p *peer, wire_status_record *status)
{
    for (size_t column = 0; column < peer->matrix.row.count; column++) {
        if (!i3p_has(peer->status.marked, peer->matrix.row_slots[column]))
            continue;
        i3p_mark *mark = &peer->membership.by_slot[peer->matrix.row_slots[column]]->mark;
        status->marks[status->mark_count++] = ghost_marks_publish(mark, peer->matrix.row.peers[column]);
    }
}

static void make_status(ghost_i3p *peer, const i3p_member *recipient)
{
    static const uint8_t blank_signature[WIRE_SIGNATURE_SIZE];
    i3p_own_status *own = &peer->status;
    wire_status_record status = {
        .owner = peer->id,
        .serial = ++own->serial,
        .time = min_of(peer->now + peer->game_time_offset, WIRE_MAX_GAME_TIME), /* MEMBER-4 */
        .leaving = peer->leaving.stage == I3P_ANNOUNCING,                       /* MEMBER-10 */
        .has_cell = peer->cells.has_cell,                                       /* CELL-1 */
        .cell = peer->cells.cell,
        .plays_ghost = peer->upper.event && peer->game.mode != GHOST_MODE_I3P,
        .ghost = peer->upper.parameters,
        .capabilities = WIRE_CAN_CELLS | peer->upper.capabilities,
        .row = peer->matrix.row,
        .signature = i3p_is_signed(peer) ? blank_signature : NULL};
    own->made_at = peer->now;
    own->marked = choose_marks(peer, recipient);
    publish_marks(peer, &status);
    wire_writer writer = wire_writer_of(own->signal, sizeof own->signal);
    ghost_wire_write_status(&writer, &status);
    own->size = (uint32_t)writer.size;
    if (i3p_is_signed(peer)) /* SIGNED-1 */
        ghost_wire_seal_signal(&peer->trust.key_pair, peer->game_id, own->signal, own->size);
    ghost_leaving_check_counter(peer, own->serial, WIRE_MAX_SERIAL);
}

static bool will_do_for(const ghost_i3p *peer, const i3p_member *member)
{
    const i3p_own_status *own = &peer->status;
    if (peer->now - own->made_at > FRESH_FOR)
        return false;
    return !member || (member->status.sent_serial < own->serial &&
                       (!member->mark.stands || i3p_has(own->marked, member->slot)));
}

bool ghost_status_write(ghost_i3p *peer, i3p_member *member, wire_writer *writer)
{
    i3p_own_status *own = &peer->status;
    if (!will_do_for(peer, member) && own->serial < WIRE_MAX_SERIAL)
        make_status(peer, member);
    if (own->size > wire_room(writer))
        return false;
    wire_write_bytes(writer, own->signal, own->size);
    if (member) {
        member->status.sent_serial = own->serial;
        member->status.sent_at = peer->now;
    }
    return true;
}

/* For MEMBER-7. Without memory there is none to forward until the next. */
static void keep_for_forwarding(ghost_i3p *peer, i3p_member *owner, wire_bytes signal)
{
    owner->status.size = 0;
    if (signal.size > owner->status.capacity) {
        size_t capacity = (signal.size / STORAGE_STEP + 2) * STORAGE_STEP;
        uint8_t *storage = ghost_enlarge(&peer->settings.allocator, owner->status.signal, 0, capacity);
        if (!storage)
            return;
        owner->status.signal = storage;
        owner->status.capacity = (uint16_t)capacity;
    }
    memcpy(owner->status.signal, signal.data, signal.size);
    owner->status.size = (uint16_t)signal.size;
    ghost_introductions_note_new_status(peer, owner);
}

static void take_marks(ghost_i3p *peer, i3p_member *owner, const wire_status_record *status)
{
    i3p_slots marked_before = owner->status.marked;
    i3p_slots gaps = 0;
    owner->status.marked = 0;
    for (const wire_mark *mark = status->marks; mark < status->marks + status->mark_count; mark++) {
        uint8_t slot = ghost_slot_index_find(&peer->matrix.index, mark->peer);
        if (slot == I3P_SELF && !owner->received.followed) {
            ghost_delivery_start(peer, owner, mark->number); /* MEMBER-6 */
        } else if (slot == I3P_SELF) {
            ghost_delivery_skip(peer, owner, mark->number); /* DELIVER-4 */
        } else if (slot != I3P_NO_SLOT) {
            owner->status.marked |= i3p_bit(slot);
            gaps |= mark->gap ? i3p_bit(slot) : 0;
        }
    }
    ghost_introductions_expedite_about(peer, owner,
                                       (owner->status.marked & ~marked_before) | gaps); /* MEMBER-14 */
}

void ghost_status_take(ghost_i3p *peer, const wire_datagram *datagram, const wire_signal *signal)
{
    wire_status_record status;
    ghost_wire_get_status(datagram, signal, &status);
    if (status.owner == peer->id)
        return;
    bool worth_noting = i3p_has_cells(peer) && !i3p_is_signed(peer);
    i3p_contact *contact =
        worth_noting ? ghost_contacts_obtain(&peer->contacts, &peer->settings.allocator, status.owner)
                     : ghost_contacts_find(&peer->contacts, status.owner);
    if (!contact || status.serial <= contact->taken_serial)
        return;
    ghost_cells_note_status(peer, contact, &status);
    i3p_member *owner = i3p_find_member(peer, status.owner);
    if (!owner && status.leaving)
        ghost_membership_note_left(contact);
    if (!owner && !status.leaving &&
        (contact->removed_for || status.owner == datagram->header.sender)) /* MEMBER-3, CELL-2 */
        owner = ghost_membership_admit(peer, contact);
    if (!owner)
        return;
    ghost_membership_note_status(peer, owner, status.time, !contact->taken_serial);
    contact->taken_serial = status.serial;
    keep_for_forwarding(peer, owner, signal->whole);
    ghost_matrix_take_status_row(peer, owner, &status.row);
    take_marks(peer, owner, &status);
    if (status.leaving && !owner->leaver.is_leaving)
        ghost_leaving_take(peer, owner, status.row.entries[status.row.own]);
    if (owner->leaver.is_leaving)
        ghost_leaving_settle(peer, owner);
}
