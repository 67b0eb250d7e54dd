/* One member's row of the matrix, merged from all that has arrived, and whom it hears (spec/i3p.md, The
 * matrix). */
#ifndef GHOST_I3P_VIEW_H
#define GHOST_I3P_VIEW_H

#include "i3p/slot_index.h"

/* Arrays and sets are by slot. */
typedef struct i3p_view {
    bool has_row;
    uint8_t column;                    /* the member's, in the peer's own row */
    i3p_slots follows, asks;           /* by its newest own row */
    i3p_slots columns, hears;          /* by its newest datagram */
    uint64_t heard_bits;               /* the same, by column */
    uint32_t values[I3P_SLOTS];        /* its entry + 1; 0 if none is known */
    ghost_time stuck_since[I3P_SLOTS]; /* when that entry rose, or FORWARD-1 was last served */
    wire_row row, datagram_row;        /* those two rows as they came, for peers that get a slot later */
} i3p_view;

/* For zeroed memory. */
void ghost_view_init(i3p_view *view, ghost_time now);
void ghost_view_add_slot(i3p_view *view, ghost_peer_id id, uint8_t slot, ghost_time now);
void ghost_view_remove_slot(i3p_view *view, ghost_peer_id id, uint8_t slot);
/* `entries` has the columns of `mapped`. */
void ghost_view_merge(i3p_view *view, const i3p_mapped_row *mapped, const uint32_t *entries, ghost_time now);
/* These are true if the row has a new version. The second is for the member's newest datagram. */
bool ghost_view_take_own_row(i3p_view *view, const i3p_mapped_row *mapped, ghost_time now);
bool ghost_view_take_heard(i3p_view *view, const i3p_mapped_row *mapped, uint64_t heard);

static inline void i3p_view_set_column(i3p_view *view, uint8_t column)
{
    view->column = column;
}

static inline void i3p_view_note_served(i3p_view *view, unsigned origin, ghost_time now)
{
    view->stuck_since[origin] = now;
}

/* The highest entry received for the member, or 0. */
static inline uint32_t i3p_entry_of(const i3p_view *view, unsigned origin)
{
    uint32_t value = view->values[origin];
    return value ? value - 1 : 0;
}

#endif
