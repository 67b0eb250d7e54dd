#include "i3p/slot_index.h"

static size_t index_position(const i3p_slot_index *index, ghost_peer_id id)
{
    size_t low = 0;
    size_t high = index->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (index->ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint8_t ghost_slot_index_find(const i3p_slot_index *index, ghost_peer_id id)
{
    size_t at = index->hints[id % I3P_INDEX_HINTS];
    if (index->ids[at] != id || at >= index->count)
        at = index_position(index, id);
    return at < index->count && index->ids[at] == id ? index->slots[at] : I3P_NO_SLOT;
}

static void renew_hints(i3p_slot_index *index)
{
    for (uint8_t at = 0; at < index->count; at++)
        index->hints[index->ids[at] % I3P_INDEX_HINTS] = at;
}

void ghost_slot_index_add(i3p_slot_index *index, ghost_peer_id id, uint8_t slot)
{
    size_t at = index_position(index, id);
    size_t later = index->count++ - at;
    memmove(index->ids + at + 1, index->ids + at, later * sizeof id);
    memmove(index->slots + at + 1, index->slots + at, later);
    index->ids[at] = id;
    index->slots[at] = slot;
    renew_hints(index);
}

void ghost_slot_index_remove(i3p_slot_index *index, ghost_peer_id id)
{
    size_t at = index_position(index, id);
    size_t later = --index->count - at;
    memmove(index->ids + at, index->ids + at + 1, later * sizeof id);
    memmove(index->slots + at, index->slots + at + 1, later);
    renew_hints(index);
}

void ghost_slot_index_map(const i3p_slot_index *index, const wire_row *row, i3p_mapped_row *mapped)
{
    mapped->row = row;
    mapped->slots = index->slots;
    if (i3p_row_has_columns(row, index->ids, index->count))
        return;
    mapped->slots = memset(mapped->storage, I3P_NO_SLOT, sizeof mapped->storage);
    size_t at = 0;
    for (size_t column = 0; column < row->count; column++) {
        while (at < index->count && index->ids[at] < row->peers[column])
            at++;
        if (at < index->count && index->ids[at] == row->peers[column])
            mapped->storage[column] = index->slots[at];
    }
}
