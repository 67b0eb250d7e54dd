#include "i3p/matrix.h"

#include "i3p/peer.h"
#include "i3p/transmit.h"

void ghost_matrix_add_slot(ghost_i3p *peer, ghost_peer_id id, uint8_t slot)
{
    ghost_slot_index_add(&peer->matrix.index, id, slot);
    for (i3p_slots rest = peer->membership.members; rest;) {
        i3p_member *member = i3p_next(peer, &rest);
        ghost_view_add_slot(&member->view, id, slot, peer->now);
        ghost_link_reports_clear(&member->reports, slot);
    }
}

void ghost_matrix_remove_slot(ghost_i3p *peer, ghost_peer_id id, uint8_t slot)
{
    ghost_slot_index_remove(&peer->matrix.index, id);
    for (i3p_slots rest = peer->membership.members; rest;)
        ghost_view_remove_slot(&i3p_next(peer, &rest)->view, id, slot);
}

void ghost_matrix_new_version(ghost_i3p *peer)
{
    const i3p_slot_index *index = &peer->matrix.index;
    wire_row *row = &peer->matrix.row;
    row->version++; /* MATRIX-3 */
    row->count = 0;
    for (size_t at = 0; at < index->count; at++) {
        uint8_t slot = index->slots[at];
        if (i3p_has(peer->membership.departed, slot))
            continue;
        uint8_t column = row->count++;
        row->peers[column] = index->ids[at];
        peer->matrix.row_slots[column] = slot;
        if (slot == I3P_SELF) {
            row->own = column;
            row->entries[column] = peer->delivery.queue.entry;
        } else {
            i3p_member *member = peer->membership.by_slot[slot];
            i3p_view_set_column(&member->view, column);
            row->entries[column] = member->received.followed ? member->received.queue.entry : WIRE_NO_ENTRY;
        }
    }
    peer->matrix.changed_at = peer->now;
    ghost_leaving_check_counter(peer, row->version, WIRE_MAX_VERSION);
}

static void take_own_row(ghost_i3p *peer, i3p_member *owner, const i3p_mapped_row *mapped)
{
    bool was_asking = i3p_has(owner->view.asks, I3P_SELF);
    if (ghost_view_take_own_row(&owner->view, mapped, peer->now)) {
        if (!was_asking && i3p_has(owner->view.asks, I3P_SELF))
            i3p_owe_status(peer, owner, 0); /* MEMBER-14 */
        i3p_check_due_by(peer, owner, peer->now);
    }
    ghost_marks_review(peer, owner);
}

void ghost_matrix_take_status_row(ghost_i3p *peer, i3p_member *owner, const wire_row *row)
{
    i3p_mapped_row mapped;
    ghost_slot_index_map(&peer->matrix.index, row, &mapped);
    take_own_row(peer, owner, &mapped);
}

static void take_heard(ghost_i3p *peer, i3p_member *sender, const i3p_mapped_row *mapped, uint64_t heard)
{
    if (!ghost_view_take_heard(&sender->view, mapped, heard))
        return;
    for (i3p_slots rest = peer->membership.members & ~sender->view.hears; rest;)
        ghost_introductions_expedite(peer, sender, i3p_next(peer, &rest));
}

static void take_relayed_rows(ghost_i3p *peer, const wire_matrix *matrix, const i3p_mapped_row *mapped)
{
    wire_reader rows = wire_reader_of(matrix->relayed);
    for (wire_relayed_row row; ghost_wire_next_relayed_row(&rows, &matrix->row, &row);) {
        uint8_t owner = mapped->slots[row.owner];
        if (owner != I3P_NO_SLOT && i3p_has(peer->membership.members, owner))
            ghost_view_merge(&peer->membership.by_slot[owner]->view, mapped, row.entries, peer->now);
    }
}

void ghost_matrix_take(ghost_i3p *peer, i3p_member *sender, const wire_matrix *matrix, bool newest)
{
    i3p_mapped_row mapped;
    ghost_slot_index_map(&peer->matrix.index, &matrix->row, &mapped);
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
    for (i3p_slots rest = peer->membership.members; rest;) {
        const i3p_member *member = i3p_next(peer, &rest);
        heard |= (uint64_t)i3p_is_heard(peer, member) << member->view.column;
    }
    return heard;
}

/* MATRIX-4, MATRIX-5 */
static bool write_relayed_row(const ghost_i3p *peer, wire_writer *writer, const i3p_member *owner)
{
    wire_relayed_row row;
    row.owner = owner->view.column;
    for (size_t column = 0; column < peer->matrix.row.count; column++)
        row.entries[column] = owner->view.values[peer->matrix.row_slots[column]] - 1;
    return ghost_wire_write_relayed_row(writer, &peer->matrix.row, &row);
}

/* MATRIX-6 */
i3p_slots ghost_matrix_write(const ghost_i3p *peer, wire_writer *writer, i3p_slots rows)
{
    size_t start = ghost_wire_begin_matrix(writer, &peer->matrix.row, heard_columns(peer));
    rows &= i3p_is_signed(peer) ? 0 : peer->membership.members;
    for (size_t column = 0; rows && column < peer->matrix.row.count; column++) {
        uint8_t slot = peer->matrix.row_slots[column];
        if (!i3p_has(rows, slot))
            continue;
        if (peer->membership.by_slot[slot]->view.has_row &&
            !write_relayed_row(peer, writer, peer->membership.by_slot[slot]))
            break;
        rows &= ~i3p_bit(slot);
    }
    ghost_wire_end_item(writer, start);
    return rows;
}
