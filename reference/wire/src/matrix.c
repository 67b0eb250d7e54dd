#include "wire/matrix.h"

#include "wire/signals.h"

enum {
    MOST_BELOW = 10,
    MOST_ABOVE = 3,
    LONGEST_COLUMN = 3 + 5,
    CODE_NONE = 14,
    CODE_ESCAPE = 15
};

bool ghost_wire_read_row(wire_reader *reader, ghost_peer_id owner, wire_row *row)
{
    row->version = wire_read_var32(reader, 0, WIRE_MAX_VERSION, "row version");
    row->count = 0;
    row->own = 0;
    uint8_t count = wire_read_u8(reader, "column count");
    if (!wire_require(reader, count >= 1 && count <= WIRE_MAX_COLUMNS, "column count", "is out of range"))
        return false;
    ghost_peer_id peer = 0;
    bool has_own_entry = false;
    for (uint8_t column = 0; column < count; column++) {
        row->peers[column] = peer = wire_read_step(reader, peer, "column's peer");
        /* A value of 0 wraps to WIRE_NO_ENTRY. */
        row->entries[column] = wire_read_var32(reader, 0, WIRE_MAX_NUMBER + 1, "entry") - 1;
        if (peer == owner) {
            row->own = column;
            has_own_entry = row->entries[column] != WIRE_NO_ENTRY;
        }
    }
    row->count = count;
    return wire_require(reader, has_own_entry, "own row", "has no entry for its owner");
}

void ghost_wire_write_row(wire_writer *writer, const wire_row *row)
{
    wire_write_var(writer, row->version);
    wire_write_u8(writer, row->count);
    uint8_t columns[UINT8_MAX * LONGEST_COLUMN];
    uint8_t *at = columns;
    ghost_peer_id previous = 0;
    for (size_t column = 0; column < row->count; column++) {
        at = wire_put_var(at, (ghost_peer_id)(row->peers[column] - previous));
        at = wire_put_var(at, (uint32_t)(row->entries[column] + 1));
        previous = row->peers[column];
    }
    wire_write_bytes(writer, columns, (size_t)(at - columns));
}

int ghost_wire_row_column(const wire_row *row, ghost_peer_id peer)
{
    int low = 0;
    int high = row->count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (row->peers[middle] < peer)
            low = middle + 1;
        else
            high = middle;
    }
    return low < row->count && row->peers[low] == peer ? low : -1;
}

static uint32_t base_of(const wire_row *own, size_t column)
{
    return own->entries[column] == WIRE_NO_ENTRY ? 0 : own->entries[column];
}

static uint8_t code_for(uint32_t base, uint32_t entry)
{
    if (entry == WIRE_NO_ENTRY)
        return CODE_NONE;
    if (entry <= base)
        return base - entry <= MOST_BELOW ? (uint8_t)(base - entry) : CODE_ESCAPE;
    return entry - base <= MOST_ABOVE ? (uint8_t)(entry - base + MOST_BELOW) : CODE_ESCAPE;
}

static uint32_t read_entry(wire_reader *rows, uint32_t base, uint8_t code)
{
    if (code == CODE_NONE)
        return WIRE_NO_ENTRY;
    if (code == CODE_ESCAPE) {
        uint32_t entry = wire_read_var32(rows, 0, WIRE_MAX_NUMBER, "escape");
        wire_require(rows, code_for(base, entry) == CODE_ESCAPE, "escape", "holds what a code can give");
        return entry;
    }
    uint32_t entry = code <= MOST_BELOW ? base - code : base + code - MOST_BELOW;
    wire_require(rows, entry <= WIRE_MAX_NUMBER, "relayed entry", "is out of range");
    return entry;
}

bool ghost_wire_next_relayed_row(wire_reader *rows, const wire_row *own, wire_relayed_row *row)
{
    if (!wire_left(rows))
        return false;
    row->owner = wire_read_u8(rows, "row owner");
    wire_require(rows, row->owner < own->count && row->owner != own->own, "row owner",
                 "is not another column");
    const uint8_t *codes = wire_take(rows, (own->count + 1u) / 2, "relayed row");
    if (!codes)
        return false;
    wire_require(rows, own->count % 2 == 0 || !(codes[own->count / 2] & 0x0f), "relayed row's padding",
                 "is not zero");
    for (size_t column = 0; column < own->count; column++) {
        uint8_t code = column % 2 ? codes[column / 2] & 0x0f : codes[column / 2] >> 4;
        row->entries[column] = read_entry(rows, base_of(own, column), code);
    }
    return wire_ok(rows);
}

static uint8_t reversed(uint8_t bits)
{
    bits = (uint8_t)(bits << 4 | bits >> 4);
    bits = (uint8_t)((bits & 0x33) << 2 | (bits & 0xcc) >> 2);
    return (uint8_t)((bits & 0x55) << 1 | (bits & 0xaa) >> 1);
}

bool ghost_wire_read_matrix(wire_reader *body, ghost_peer_id sender, wire_matrix *matrix)
{
    const wire_row *own = &matrix->row;
    if (!ghost_wire_read_row(body, sender, &matrix->row))
        return false;
    matrix->heard = 0;
    for (unsigned column = 0; column < own->count; column += 8)
        matrix->heard |= (uint64_t)reversed(wire_read_u8(body, "heard")) << column;
    wire_require(body, !(matrix->heard >> own->own & 1), "heard", "has the sender's own bit set");
    wire_require(body, own->count == WIRE_MAX_COLUMNS || !(matrix->heard >> own->count), "heard's padding",
                 "is not zero");

    matrix->relayed = (wire_bytes){body->at, wire_left(body)};
    wire_relayed_row row;
    for (int previous = -1; ghost_wire_next_relayed_row(body, own, &row); previous = row.owner)
        wire_require(body, row.owner > previous, "row owner", "is out of order");
    return wire_ok(body);
}

size_t ghost_wire_begin_matrix(wire_writer *writer, const wire_row *own, uint64_t heard)
{
    size_t start = ghost_wire_begin_item(writer, WIRE_MATRIX);
    ghost_wire_write_row(writer, own);
    for (unsigned column = 0; column < own->count; column += 8)
        wire_write_u8(writer, reversed((uint8_t)(heard >> column)));
    return start;
}

bool ghost_wire_write_relayed_row(wire_writer *writer, const wire_row *own, const wire_relayed_row *row)
{
    if (writer->overflow)
        return false;
    size_t start = writer->size;
    wire_write_u8(writer, row->owner);
    uint8_t *codes = wire_reserve(writer, (own->count + 1u) / 2);
    for (size_t column = 0; codes && column < own->count; column++) {
        uint8_t code = code_for(base_of(own, column), row->entries[column]);
        codes[column / 2] = (uint8_t)(column % 2 ? codes[column / 2] | code : code << 4);
        if (code == CODE_ESCAPE)
            wire_write_var(writer, row->entries[column]);
    }
    if (!writer->overflow && wire_room(writer))
        return true;
    wire_rewind(writer, start);
    return false;
}
