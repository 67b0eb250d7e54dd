/* What both layers are made of: typed items, sets and cells. */
#ifndef GHOST_WIRE_PARTS_H
#define GHOST_WIRE_PARTS_H

#include "wire/bytes.h"

typedef enum wire_status {
    WIRE_OK,
    WIRE_MALFORMED,
    WIRE_UNKNOWN_CRITICAL, /* otherwise well-formed, and fully decoded */
    WIRE_FOREIGN           /* no magic number, or another version */
} wire_status;

/* A signal, or a Ghost field. */
typedef struct wire_item {
    uint8_t type;
    wire_bytes body;
    wire_bytes whole; /* with its type and length */
} wire_item;

/* False at the end, and on a fault. */
static inline bool wire_next_item(wire_reader *reader, wire_item *item)
{
    if (!wire_left(reader))
        return false;
    const uint8_t *start = reader->at;
    item->type = wire_read_u8(reader, "type");
    item->body.size = wire_read_var32(reader, 0, UINT32_MAX, "length");
    item->body.data = wire_take(reader, item->body.size, "body");
    item->whole = (wire_bytes){start, (size_t)(reader->at - start)};
    return wire_ok(reader);
}

static inline size_t wire_item_size(size_t body_size)
{
    return 1 + wire_var_size(body_size) + body_size;
}

/* Write the body between these two. If the item does not fit, ghost_wire_end_item takes it all back, clears
 * the overflow and returns false, so the caller can go on with something smaller. */
size_t ghost_wire_begin_item(wire_writer *writer, uint8_t type);
bool ghost_wire_end_item(wire_writer *writer, size_t start);
bool ghost_wire_write_item(wire_writer *writer, uint8_t type, const void *body, size_t size);

/* Ascending. */
typedef struct wire_set {
    uint8_t count;
    ghost_peer_id ids[GHOST_MAX_MEMBERS];
} wire_set;

/* Reads all that is left. */
bool ghost_wire_read_set(wire_reader *reader, bool may_be_empty, wire_set *set);
void ghost_wire_write_set(wire_writer *writer, const wire_set *set);
bool ghost_wire_write_set_item(wire_writer *writer, uint8_t type, const wire_set *set);
bool ghost_wire_set_has(const wire_set *set, ghost_peer_id id);
/* False if the set is full. */
bool ghost_wire_set_add(wire_set *set, ghost_peer_id id);
void ghost_wire_set_remove(wire_set *set, ghost_peer_id id);
bool ghost_wire_sets_equal(const wire_set *a, const wire_set *b);

typedef struct wire_cell {
    ghost_point at;
    uint32_t frame;
} wire_cell;

/* spec/cells.md: no coordinate differs by more than 1. */
bool ghost_wire_cells_are_neighbours(ghost_point a, ghost_point b);

ghost_point ghost_wire_read_point(wire_reader *reader, const char *field);
void ghost_wire_write_point(wire_writer *writer, ghost_point point);
wire_cell ghost_wire_read_cell(wire_reader *reader);
void ghost_wire_write_cell(wire_writer *writer, const wire_cell *cell);

#endif
