/* From peer ids to slots, for the peer itself, its members and the leavers that it still serves. */
#ifndef GHOST_I3P_SLOT_INDEX_H
#define GHOST_I3P_SLOT_INDEX_H

#include "i3p/slots.h"

enum {
    I3P_INDEX_HINTS = 256
};

typedef struct i3p_slot_index {
    ghost_peer_id ids[I3P_SLOTS]; /* ascending */
    uint8_t slots[I3P_SLOTS];
    uint8_t hints[I3P_INDEX_HINTS]; /* by the low bits of an id: where it probably is */
    uint8_t count;
} i3p_slot_index;

/* A row that has arrived, in the terms of this peer's slots. */
typedef struct i3p_mapped_row {
    const wire_row *row;
    const uint8_t *slots;       /* by column; I3P_NO_SLOT for a peer that has none */
    uint8_t storage[I3P_SLOTS]; /* holds them, unless the row's columns are just those of the index */
} i3p_mapped_row;

/* I3P_NO_SLOT for none. */
uint8_t ghost_slot_index_find(const i3p_slot_index *index, ghost_peer_id id);
/* For an id that it lacks, while it has fewer than I3P_SLOTS. */
void ghost_slot_index_add(i3p_slot_index *index, ghost_peer_id id, uint8_t slot);
/* For an id that it has. */
void ghost_slot_index_remove(i3p_slot_index *index, ghost_peer_id id);
/* The result is valid until the index changes. */
void ghost_slot_index_map(const i3p_slot_index *index, const wire_row *row, i3p_mapped_row *mapped);

static inline bool i3p_row_has_columns(const wire_row *row, const ghost_peer_id *ids, size_t count)
{
    return row->count == count && memcmp(row->peers, ids, count * sizeof *ids) == 0;
}

#endif
