/* Making the own STATUS, and taking the others'. */
#include "i3p/modules.h"

enum {
    FRESH_FOR = 100 * I3P_MILLISECOND, /* one STATUS, and one signature, serves all members for this long */
    STORAGE_STEP = 128
};

void ghost_status_announce(ghost_i3p *peer, ghost_time wait)
{
    peer->status.made_at = I3P_LONG_AGO;
    for (i3p_slots rest = peer->members; rest;) {
        i3p_member *member = i3p_next(peer, &rest);
        i3p_owe(peer, member, &member->owed.status_by, wait);
    }
}

/* MEMBER-5. When there are too many, the recipient's goes in first, and then the others take turns. */
static i3p_slots choose_marks(const ghost_i3p *peer, const i3p_member *recipient)
{
    i3p_slots chosen = recipient && recipient->mark.stands ? i3p_bit(recipient->slot) : 0;
    unsigned count = chosen != 0;
    unsigned first = peer->status.serial * (WIRE_MAX_MARKS - 1) % peer->row.count;
    for (unsigned step = 0; step < peer->row.count && count < WIRE_MAX_MARKS; step++) {
        uint8_t slot = peer->row_slots[(first + step) % peer->row.count];
        if (slot != I3P_SELF && peer->slots[slot]->mark.stands && !i3p_has(chosen, slot)) {
            chosen |= i3p_bit(slot);
            count++;
        }
    }
    return chosen;
}

static void publish_marks(ghost_i3p *peer, wire_status_record *status)
{
    for (size_t column = 0; column < peer->row.count; column++) {
        if (!i3p_has(peer->status.marked, peer->row_slots[column]))
            continue;
        i3p_mark *mark = &peer->slots[peer->row_slots[column]]->mark;
        mark->published = true;
        status->marks[status->mark_count++] = (wire_mark){peer->row.peers[column], mark->gap, mark->number};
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
        .leaving = peer->phase == I3P_FAREWELL,                                 /* MEMBER-10 */
        .has_cell = peer->has_cell,                                             /* CELL-1 */
        .cell = peer->cell,
        .plays_ghost = peer->upper.event && peer->game.mode != GHOST_MODE_I3P,
        .ghost = peer->upper.parameters,
        .capabilities = WIRE_CAN_CELLS | peer->upper.capabilities,
        .row = peer->row,
        .signature = i3p_is_signed(peer) ? blank_signature : NULL};
    own->made_at = peer->now;
    own->marked = choose_marks(peer, recipient);
    publish_marks(peer, &status);
    wire_writer writer = wire_writer_of(own->signal, sizeof own->signal);
    ghost_wire_write_status(&writer, &status);
    own->size = writer.size;
    if (i3p_is_signed(peer)) { /* SIGNED-1 */
        wire_reader reader = wire_reader_of((wire_bytes){own->signal, own->size});
        wire_item item = {0};
        wire_next_item(&reader, &item);
        item.body.size -= WIRE_SIGNATURE_SIZE;
        ghost_wire_sign(&peer->key_pair, WIRE_STATUS, peer->game_id, item.body,
                        own->signal + own->size - WIRE_SIGNATURE_SIZE);
    }
    ghost_leave_if_counter_is_low(peer, own->serial, WIRE_MAX_SERIAL);
}

static bool will_do_for(const ghost_i3p *peer, const i3p_member *member)
{
    const i3p_own_status *own = &peer->status;
    if (peer->now - own->made_at > FRESH_FOR)
        return false;
    return !member || (member->status_sent_serial < own->serial &&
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
        member->status_sent_serial = own->serial;
        member->status_sent_at = peer->now;
    }
    return true;
}

/* For MEMBER-7. Without memory there is none to forward until the next. */
static void keep_for_forwarding(ghost_i3p *peer, i3p_member *owner, wire_bytes signal)
{
    owner->status_size = 0;
    if (signal.size > owner->status_capacity) {
        size_t capacity = (signal.size / STORAGE_STEP + 2) * STORAGE_STEP;
        uint8_t *storage = ghost_enlarge(&peer->settings.allocator, owner->status, 0, capacity);
        if (!storage)
            return;
        owner->status = storage;
        owner->status_capacity = (uint16_t)capacity;
    }
    memcpy(owner->status, signal.data, signal.size);
    owner->status_size = (uint16_t)signal.size;
    for (i3p_slots rest = peer->members; rest;)
        i3p_next(peer, &rest)->unsent_statuses |= i3p_bit(owner->slot);
}

static void take_marks(ghost_i3p *peer, i3p_member *owner, const wire_status_record *status)
{
    i3p_slots marked_before = owner->marked;
    i3p_slots gaps = 0;
    owner->marked = 0;
    for (const wire_mark *mark = status->marks; mark < status->marks + status->mark_count; mark++) {
        uint8_t slot = ghost_matrix_slot(peer, mark->peer);
        if (slot == I3P_SELF && !owner->followed) {
            ghost_delivery_start(peer, owner, mark->number); /* MEMBER-6 */
        } else if (slot == I3P_SELF) {
            ghost_delivery_skip(peer, owner, mark->number); /* DELIVER-4 */
        } else if (slot != I3P_NO_SLOT) {
            owner->marked |= i3p_bit(slot);
            gaps |= mark->gap ? i3p_bit(slot) : 0;
        }
    }
    ghost_introductions_hasten_about(peer, owner, (owner->marked & ~marked_before) | gaps); /* MEMBER-14 */
}

void ghost_status_take(ghost_i3p *peer, const wire_item *item, ghost_peer_id sender)
{
    wire_reader reader = wire_reader_of(item->body);
    wire_status_record status;
    ghost_wire_read_status(&reader, peer->settings.trust, &status);
    if (status.owner == peer->id)
        return;
    bool worth_noting = i3p_has_cells(peer) && !i3p_is_signed(peer);
    i3p_contact *contact =
        worth_noting ? ghost_contact_obtain(peer, status.owner) : ghost_contact_find(peer, status.owner);
    if (!contact || status.serial <= contact->taken_serial)
        return;
    ghost_cells_note_status(peer, contact, &status);
    i3p_member *owner = ghost_matrix_member(peer, status.owner);
    if (!owner && status.leaving && contact->removed_for)
        contact->removed_for = GHOST_REASON_LEAVE;
    if (!owner && !status.leaving && (contact->removed_for || status.owner == sender)) /* MEMBER-3, CELL-2 */
        owner = ghost_membership_admit(peer, contact);
    if (!owner)
        return;
    contact->taken_serial = status.serial;
    owner->news_at = peer->now;
    keep_for_forwarding(peer, owner, item->whole);
    ghost_matrix_take_status_row(peer, owner, &status.row);
    take_marks(peer, owner, &status);
    if (status.leaving && !owner->leaving)
        ghost_leave_take(peer, owner, status.row.entries[status.row.own]);
    if (owner->leaving)
        ghost_leave_settle(peer, owner);
}
