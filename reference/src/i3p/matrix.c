/* The own row, and what is known of the others' (spec/i3p.md, The matrix). */
#include "i3p/modules.h"

static size_t index_position(const ghost_i3p *peer, ghost_peer_id id)
{
    size_t low = 0;
    size_t high = peer->index_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (peer->index_ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint8_t ghost_matrix_slot(const ghost_i3p *peer, ghost_peer_id id)
{
    size_t at = peer->index_hints[id % I3P_INDEX_HINTS];
    if (peer->index_ids[at] != id || at >= peer->index_count)
        at = index_position(peer, id);
    return at < peer->index_count && peer->index_ids[at] == id ? peer->index_slots[at] : I3P_NO_SLOT;
}

i3p_member *ghost_matrix_member(const ghost_i3p *peer, ghost_peer_id id)
{
    uint8_t slot = ghost_matrix_slot(peer, id);
    return slot != I3P_NO_SLOT && i3p_has(peer->members, slot) ? peer->slots[slot] : NULL;
}

/* Members may have spoken of a peer before it had a slot here. */
static void recall_column(const ghost_i3p *peer, i3p_view *view, ghost_peer_id id, uint8_t slot)
{
    int column = view->has_row ? ghost_wire_row_column(&view->row, id) : -1;
    view->values[slot] = column < 0 ? 0 : view->row.entries[column] + 1;
    view->stuck_since[slot] = peer->now;
    view->round_trips[slot] = 0;
    view->losses[slot] = 0;
    if (column >= 0)
        *(view->values[slot] ? &view->follows : &view->asks) |= i3p_bit(slot);
    column = ghost_wire_row_column(&view->datagram_row, id);
    if (column >= 0) {
        view->columns |= i3p_bit(slot);
        view->hears |= (view->heard_bits >> column & 1) << slot;
    }
}

void ghost_matrix_add_slot(ghost_i3p *peer, ghost_peer_id id, uint8_t slot)
{
    size_t at = index_position(peer, id);
    size_t later = peer->index_count++ - at;
    memmove(peer->index_ids + at + 1, peer->index_ids + at, later * sizeof id);
    memmove(peer->index_slots + at + 1, peer->index_slots + at, later);
    peer->index_ids[at] = id;
    peer->index_slots[at] = slot;
    for (i3p_slots rest = peer->members; rest;)
        recall_column(peer, &i3p_next(peer, &rest)->view, id, slot);
}

void ghost_matrix_remove_slot(ghost_i3p *peer, uint8_t slot)
{
    ghost_peer_id id = peer->slots[slot]->contact->id;
    size_t at = index_position(peer, id);
    size_t later = --peer->index_count - at;
    memmove(peer->index_ids + at, peer->index_ids + at + 1, later * sizeof *peer->index_ids);
    memmove(peer->index_slots + at, peer->index_slots + at + 1, later);
    i3p_slots others = ~i3p_bit(slot);
    for (i3p_slots rest = peer->members; rest;) {
        i3p_view *view = &i3p_next(peer, &rest)->view;
        int column = i3p_has(view->follows, slot) ? ghost_wire_row_column(&view->row, id) : -1;
        if (column >= 0) /* FORWARD-3 still holds if that peer comes back */
            view->row.entries[column] = view->values[slot] - 1;
        view->follows &= others;
        view->asks &= others;
        view->columns &= others;
        view->hears &= others;
        view->cannot_supply &= others;
    }
}

void ghost_matrix_new_version(ghost_i3p *peer)
{
    wire_row *row = &peer->row;
    row->version++; /* MATRIX-3 */
    row->count = 0;
    for (size_t at = 0; at < peer->index_count; at++) {
        uint8_t slot = peer->index_slots[at];
        peer->index_hints[peer->index_ids[at] % I3P_INDEX_HINTS] = (uint8_t)at;
        if (i3p_has(peer->departed, slot))
            continue;
        uint8_t column = row->count++;
        row->peers[column] = peer->index_ids[at];
        peer->row_slots[column] = slot;
        if (slot == I3P_SELF) {
            row->own = column;
            row->entries[column] = peer->queue.entry;
        } else {
            i3p_member *member = peer->slots[slot];
            member->column = column;
            row->entries[column] = member->followed ? member->queue.entry : WIRE_NO_ENTRY;
        }
    }
    peer->row_changed_at = peer->now;
    ghost_leave_if_counter_is_low(peer, row->version, WIRE_MAX_VERSION);
}

/* A row that has arrived, in the terms of this peer's slots. */
typedef struct mapped_row {
    const wire_row *row;
    const uint8_t *slots; /* by column */
    uint8_t storage[I3P_SLOTS];
} mapped_row;

static bool same_columns(const wire_row *row, const ghost_peer_id *ids, size_t count)
{
    return row->count == count && memcmp(row->peers, ids, count * sizeof *ids) == 0;
}

static void map_row(const ghost_i3p *peer, const wire_row *row, mapped_row *mapped)
{
    mapped->row = row;
    mapped->slots = peer->index_slots;
    if (same_columns(row, peer->index_ids, peer->index_count))
        return;
    mapped->slots = memset(mapped->storage, I3P_NO_SLOT, sizeof mapped->storage);
    size_t at = 0;
    for (size_t column = 0; column < row->count; column++) {
        while (at < peer->index_count && peer->index_ids[at] < row->peers[column])
            at++;
        if (at < peer->index_count && peer->index_ids[at] == row->peers[column])
            mapped->storage[column] = peer->index_slots[at];
    }
}

/* Entries merge by maximum, whatever their source (MATRIX-4, MATRIX-5). */
static void merge_entries(const ghost_i3p *peer, i3p_view *view, const mapped_row *mapped,
                          const uint32_t *entries)
{
    const uint8_t *slots = mapped->slots;
    ghost_time now = peer->now;
    for (size_t column = 0, count = mapped->row->count; column < count; column++) {
        uint8_t slot = slots[column];
        uint32_t value = entries[column] + 1; /* WIRE_NO_ENTRY wraps to 0 */
        if (slot != I3P_NO_SLOT && value > view->values[slot]) {
            view->values[slot] = value;
            view->stuck_since[slot] = now;
        }
    }
}

static void take_new_version(ghost_i3p *peer, i3p_member *owner, const mapped_row *mapped)
{
    i3p_view *view = &owner->view;
    bool was_asking = i3p_has(view->asks, I3P_SELF);
    view->has_row = true;
    view->row = *mapped->row;
    view->follows = view->asks = 0;
    for (size_t column = 0; column < view->row.count; column++)
        if (mapped->slots[column] != I3P_NO_SLOT)
            *(view->row.entries[column] == WIRE_NO_ENTRY ? &view->asks : &view->follows) |=
                i3p_bit(mapped->slots[column]);
    if (!was_asking && i3p_has(view->asks, I3P_SELF))
        i3p_owe(peer, owner, &owner->owed.status_by, 0); /* MEMBER-14 */
    i3p_attend(peer, owner, peer->now);
}

static void take_own_row(ghost_i3p *peer, i3p_member *owner, const mapped_row *mapped)
{
    i3p_view *view = &owner->view;
    const wire_row *row = mapped->row;
    merge_entries(peer, view, mapped, row->entries);
    if (!view->has_row || row->version > view->row.version) {
        take_new_version(peer, owner, mapped);
    } else if (mapped->slots == mapped->storage && same_columns(row, view->row.peers, view->row.count)) {
        /* The stored entries matter only for columns that have no slot. */
        for (size_t column = 0; column < row->count; column++)
            if (row->entries[column] != WIRE_NO_ENTRY && row->entries[column] > view->row.entries[column])
                view->row.entries[column] = row->entries[column];
    }
    ghost_marks_review(peer, owner);
}

void ghost_matrix_take_status_row(ghost_i3p *peer, i3p_member *owner, const wire_row *row)
{
    mapped_row mapped;
    map_row(peer, row, &mapped);
    take_own_row(peer, owner, &mapped);
}

static void take_heard(ghost_i3p *peer, i3p_member *sender, const mapped_row *mapped, uint64_t heard)
{
    i3p_view *view = &sender->view;
    const wire_row *row = mapped->row;
    bool is_new_version = !view->datagram_row.count || view->datagram_row.version != row->version;
    if (!is_new_version && heard == view->heard_bits)
        return;
    i3p_slots columns = 0;
    i3p_slots hears = 0;
    for (size_t column = 0; column < row->count; column++) {
        if (mapped->slots[column] == I3P_NO_SLOT)
            continue;
        columns |= i3p_bit(mapped->slots[column]);
        hears |= (heard >> column & 1) << mapped->slots[column];
    }
    view->columns = columns;
    view->hears = hears;
    view->heard_bits = heard;
    if (!is_new_version)
        return;
    view->datagram_row = *row;
    for (i3p_slots rest = peer->members & ~hears; rest;)
        ghost_introductions_hasten(peer, sender, i3p_next(peer, &rest));
}

static void take_relayed_rows(ghost_i3p *peer, const wire_matrix *matrix, const mapped_row *mapped)
{
    wire_reader rows = wire_reader_of(matrix->relayed);
    for (wire_relayed_row row; ghost_wire_next_relayed_row(&rows, &matrix->row, &row);) {
        uint8_t owner = mapped->slots[row.owner];
        if (owner != I3P_NO_SLOT && i3p_has(peer->members, owner))
            merge_entries(peer, &peer->slots[owner]->view, mapped, row.entries);
    }
}

void ghost_matrix_take(ghost_i3p *peer, i3p_member *sender, const wire_matrix *matrix, bool newest)
{
    mapped_row mapped;
    map_row(peer, &matrix->row, &mapped);
    if (sender)
        take_own_row(peer, sender, &mapped);
    if (sender && newest)
        take_heard(peer, sender, &mapped, matrix->heard);
    if (matrix->relayed.size && !i3p_is_signed(peer)) /* SIGNED-5 */
        take_relayed_rows(peer, matrix, &mapped);
}

/* LINK-7 */
static uint64_t heard_columns(const ghost_i3p *peer)
{
    uint64_t heard = 0;
    for (i3p_slots rest = peer->members; rest;) {
        const i3p_member *member = i3p_next(peer, &rest);
        heard |= (uint64_t)i3p_is_heard(peer, member) << member->column;
    }
    return heard;
}

static bool write_relayed_row(const ghost_i3p *peer, wire_writer *writer, const i3p_member *owner)
{
    wire_relayed_row row;
    row.owner = owner->column;
    for (size_t column = 0; column < peer->row.count; column++)
        row.entries[column] = owner->view.values[peer->row_slots[column]] - 1;
    return ghost_wire_write_relayed_row(writer, &peer->row, &row);
}

void ghost_matrix_write(const ghost_i3p *peer, wire_writer *writer, i3p_slots *rows)
{
    size_t start = ghost_wire_begin_matrix(writer, &peer->row, heard_columns(peer));
    *rows &= i3p_is_signed(peer) ? 0 : peer->members;
    for (size_t column = 0; *rows && column < peer->row.count; column++) {
        uint8_t slot = peer->row_slots[column];
        if (!i3p_has(*rows, slot))
            continue;
        if (peer->slots[slot]->view.has_row && !write_relayed_row(peer, writer, peer->slots[slot]))
            break;
        *rows &= ~i3p_bit(slot);
    }
    ghost_wire_end_item(writer, start);
}
