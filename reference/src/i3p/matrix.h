/* The own row, and the MATRIX signal on its way in and out (spec/i3p.md, The matrix). The members' rows are
 * in view.h. */
#ifndef GHOST_I3P_MATRIX_H
#define GHOST_I3P_MATRIX_H

#include "i3p/slot_index.h"

typedef struct i3p_matrix {
    ghost_time changed_at;
    wire_row row;                 /* the own row, always current (MATRIX-2) */
    uint8_t row_slots[I3P_SLOTS]; /* by column */
    i3p_slot_index index;
} i3p_matrix;

void ghost_matrix_add_slot(ghost_i3p *peer, ghost_peer_id id, uint8_t slot);
void ghost_matrix_remove_slot(ghost_i3p *peer, ghost_peer_id id, uint8_t slot);
/* Call it when a column is added or removed, or stops asking. */
void ghost_matrix_new_version(ghost_i3p *peer);
void ghost_matrix_take_status_row(ghost_i3p *peer, i3p_member *owner, const wire_row *row);
/* `sender` is NULL if it is no member. */
void ghost_matrix_take(ghost_i3p *peer, i3p_member *sender, const wire_matrix *matrix, bool newest);
/* Adds the relayed rows of these members, and returns those that did not fit. */
i3p_slots ghost_matrix_write(const ghost_i3p *peer, wire_writer *writer, i3p_slots rows);

static inline void i3p_matrix_set_entry(i3p_matrix *matrix, uint8_t column, uint32_t entry, ghost_time now)
{
    matrix->row.entries[column] = entry;
    matrix->changed_at = now;
}

/* No change to show: the new message itself goes to every member. */
static inline void i3p_matrix_set_own_entry(i3p_matrix *matrix, uint32_t entry)
{
    matrix->row.entries[matrix->row.own] = entry;
}

#endif
