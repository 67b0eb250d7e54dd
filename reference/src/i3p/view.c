#include "i3p/view.h"

void ghost_view_init(i3p_view *view, ghost_time now)
{
    for (size_t slot = 0; slot < I3P_SLOTS; slot++)
        view->stuck_since[slot] = now;
}

/* Members may have spoken of a peer before it had a slot here. */
void ghost_view_add_slot(i3p_view *view, ghost_peer_id id, uint8_t slot, ghost_time now)
{
    int column = view->has_row ? ghost_wire_row_column(&view->row, id) : -1;
    view->values[slot] = column < 0 ? 0 : view->row.entries[column] + 1;
    view->stuck_since[slot] = now;
    if (column >= 0)
        *(view->values[slot] ? &view->follows : &view->asks) |= i3p_bit(slot);
    column = ghost_wire_row_column(&view->datagram_row, id);
    if (column >= 0) {
        view->columns |= i3p_bit(slot);
        view->hears |= (view->heard_bits >> column & 1) << slot;
    }
}

void ghost_view_remove_slot(i3p_view *view, ghost_peer_id id, uint8_t slot)
{
    int column = i3p_has(view->follows, slot) ? ghost_wire_row_column(&view->row, id) : -1;
    if (column >= 0) /* FORWARD-3 still holds if that peer comes back */
        view->row.entries[column] = view->values[slot] - 1;
    i3p_slots others = ~i3p_bit(slot);
    view->follows &= others;
    view->asks &= others;
    view->columns &= others;
    view->hears &= others;
}

/* Entries merge by maximum, whatever their source (MATRIX-4, MATRIX-5). */
void ghost_view_merge(i3p_view *view, const i3p_mapped_row *mapped, const uint32_t *entries, ghost_time now)
{
    const uint8_t *slots = mapped->slots;
    for (size_t column = 0, count = mapped->row->count; column < count; column++) {
        uint8_t slot = slots[column];
        uint32_t value = entries[column] + 1; /* WIRE_NO_ENTRY wraps to 0 */
        if (slot != I3P_NO_SLOT && value > view->values[slot]) {
            view->values[slot] = value;
            view->stuck_since[slot] = now;
        }
    }
}

static void take_new_version(i3p_view *view, const i3p_mapped_row *mapped)
{
    view->has_row = true;
    view->row = *mapped->row;
    view->follows = view->asks = 0;
    for (size_t column = 0; column < view->row.count; column++)
        if (mapped->slots[column] != I3P_NO_SLOT)
            *(view->row.entries[column] == WIRE_NO_ENTRY ? &view->asks : &view->follows) |=
                i3p_bit(mapped->slots[column]);
}

bool ghost_view_take_own_row(i3p_view *view, const i3p_mapped_row *mapped, ghost_time now)
{
    const wire_row *row = mapped->row;
    ghost_view_merge(view, mapped, row->entries, now);
    if (!view->has_row || row->version > view->row.version) {
        take_new_version(view, mapped);
        return true;
    }
    /* The stored entries matter only for columns that have no slot. */
    if (mapped->slots == mapped->storage && i3p_row_has_columns(row, view->row.peers, view->row.count))
        for (size_t column = 0; column < row->count; column++)
            if (row->entries[column] != WIRE_NO_ENTRY && row->entries[column] > view->row.entries[column])
                view->row.entries[column] = row->entries[column];
    return false;
}

bool ghost_view_take_heard(i3p_view *view, const i3p_mapped_row *mapped, uint64_t heard)
{
    const wire_row *row = mapped->row;
    bool is_new_version = !view->datagram_row.count || view->datagram_row.version != row->version;
    if (!is_new_version && heard == view->heard_bits)
        return false;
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
    if (is_new_version)
        view->datagram_row = *row;
    return is_new_version;
}
