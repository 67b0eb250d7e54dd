/* Known cells, and who is a neighbour (spec/cells.md). */
#ifndef GHOST_I3P_CELLS_H
#define GHOST_I3P_CELLS_H

#include "i3p/contacts.h"
#include "i3p/slots.h"

typedef struct i3p_cells {
    wire_cell cell; /* the peer's own, with `has_cell` */
    bool has_cell;
} i3p_cells;

typedef struct i3p_member_cells {
    ghost_time apart_since; /* CELL-3; GHOST_NEVER while it is a neighbour */
} i3p_member_cells;

void ghost_cells_init(i3p_cells *cells, const ghost_i3p_settings *settings);
void ghost_cells_init_member(i3p_member_cells *cells);
/* Call it on joining, when the peer learns whether the game has cells. */
void ghost_cells_start(ghost_i3p *peer);
void ghost_cells_enter(ghost_i3p *peer, const wire_cell *cell);
bool ghost_cells_is_near(const i3p_cells *cells, const i3p_contact *contact);
void ghost_cells_note_status(ghost_i3p *peer, i3p_contact *contact, const wire_status_record *status);
void ghost_cells_note_introduction(ghost_i3p *peer, i3p_contact *contact, const wire_cell *cell);
void ghost_cells_answer_stranger(ghost_i3p *peer, i3p_contact *contact, const wire_row *row);

#endif
