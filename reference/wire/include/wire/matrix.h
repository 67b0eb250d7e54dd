/* Own rows, and the MATRIX signal. */
#ifndef GHOST_WIRE_MATRIX_H
#define GHOST_WIRE_MATRIX_H

#include "wire/parts.h"

enum {
    WIRE_MAX_COLUMNS = GHOST_MAX_MEMBERS + 1,
    WIRE_MAX_VERSION = (1 << 28) - 1
};

/* In an own row: the owner is asking. In a relayed row: none is known. */
#define WIRE_NO_ENTRY UINT32_MAX

typedef struct wire_row {
    uint32_t version;
    uint8_t count;
    uint8_t own; /* the owner's column; set by reading, and not needed for writing */
    ghost_peer_id peers[WIRE_MAX_COLUMNS]; /* ascending */
    uint32_t entries[WIRE_MAX_COLUMNS];
} wire_row;

bool ghost_wire_read_row(wire_reader *reader, ghost_peer_id owner, wire_row *row);
void ghost_wire_write_row(wire_writer *writer, const wire_row *row);
/* -1 if there is none. */
int ghost_wire_row_column(const wire_row *row, ghost_peer_id peer);

typedef struct wire_matrix {
    wire_row row;
    uint64_t heard;     /* bit i is column i */
    wire_bytes relayed; /* for ghost_wire_next_relayed_row */
} wire_matrix;

/* Its columns are those of the sender's own row. */
typedef struct wire_relayed_row {
    uint8_t owner; /* a column */
    uint32_t entries[WIRE_MAX_COLUMNS];
} wire_relayed_row;

/* Checks the relayed rows too. */
bool ghost_wire_read_matrix(wire_reader *body, ghost_peer_id sender, wire_matrix *matrix);
/* Start with wire_reader_of(matrix->relayed). False at the end. */
bool ghost_wire_next_relayed_row(wire_reader *rows, const wire_row *own, wire_relayed_row *row);

/* Add relayed rows in the order of their owners, then call ghost_wire_end_item with the value returned. */
size_t ghost_wire_begin_matrix(wire_writer *writer, const wire_row *own, uint64_t heard);
/* False, with nothing written, unless it fits with a byte to spare for the signal's length. */
bool ghost_wire_write_relayed_row(wire_writer *writer, const wire_row *own, const wire_relayed_row *row);

#endif
