/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The MATRIX signal as a table of absolute numbers: one line a peer, one column an origin. */
#include "tree/tree.h"

enum {
    COLUMNS_PER_BLOCK = 12, /* Wireshark cuts an item at 240 bytes */
    LONGEST_LINE = 200,
    CODE_ESCAPE = 15
};

typedef enum row_source {
    ROW_ABSENT,
    ROW_CARRIED,
    ROW_REMEMBERED
} row_source;

typedef struct table {
    wire_row own;
    row_source sources[WIRE_MAX_COLUMNS];
    wire_bytes bytes[WIRE_MAX_COLUMNS];
    uint32_t entries[WIRE_MAX_COLUMNS][WIRE_MAX_COLUMNS];
    uint32_t highest[WIRE_MAX_COLUMNS]; /* of the rows carried */
    uint32_t newest[WIRE_MAX_COLUMNS];  /* of all that are shown */
    wire_bytes heard;
    int width, id_width;
} table;

static int digits(uint32_t value)
{
    return snprintf(NULL, 0, "%u", value);
}

static void add_row(table *matrix, size_t row, const uint32_t *entries, wire_bytes bytes)
{
    matrix->sources[row] = ROW_CARRIED;
    matrix->bytes[row] = bytes;
    for (size_t column = 0; column < matrix->own.count; column++) {
        matrix->entries[row][column] = entries[column];
        if (entries[column] != WIRE_NO_ENTRY)
            matrix->highest[column] = MAX(matrix->highest[column], entries[column]);
    }
}

/* Leaves the reader after the last row that could be read. False if the own row could not. */
static bool read_table(table *matrix, wire_reader *body, ghost_peer_id sender)
{
    wire_reader reader = *body;
    if (!ghost_wire_read_row(&reader, sender, &matrix->own))
        return false;
    memset(matrix->sources, 0, sizeof matrix->sources);
    memset(matrix->highest, 0, sizeof matrix->highest);
    add_row(matrix, matrix->own.own, matrix->own.entries,
            (wire_bytes){body->at, (size_t)(reader.at - body->at)});
    *body = reader;
    matrix->heard.size = (matrix->own.count + 7u) / 8;
    matrix->heard.data = wire_take(body, matrix->heard.size, "");
    reader = *body;
    wire_relayed_row row;
    while (ghost_wire_next_relayed_row(&reader, &matrix->own, &row) && !matrix->sources[row.owner]) {
        add_row(matrix, row.owner, row.entries, (wire_bytes){body->at, (size_t)(reader.at - body->at)});
        *body = reader;
    }
    return true;
}

/* Most datagrams carry few rows. The others are filled in from what their owners have shown so far. */
static void complete_table(table *matrix, const kept_datagram *now)
{
    const wire_row *own = &matrix->own;
    uint32_t widest = own->peers[own->count - 1];
    matrix->id_width = digits(widest);
    memset(matrix->newest, 0, sizeof matrix->newest);
    for (size_t row = 0; row < own->count; row++)
        for (size_t column = 0; column < own->count; column++) {
            uint32_t *entry = &matrix->entries[row][column];
            if (matrix->sources[row] != ROW_CARRIED)
                *entry = kept_entry(now, own->peers[row], own->peers[column]);
            if (*entry == WIRE_NO_ENTRY)
                continue;
            widest = MAX(widest, *entry);
            matrix->newest[column] = MAX(matrix->newest[column], *entry);
            if (matrix->sources[row] == ROW_ABSENT)
                matrix->sources[row] = ROW_REMEMBERED;
        }
    matrix->width = MAX(digits(widest), 3) + 2;
}

static size_t block_end(const table *matrix, size_t first)
{
    return MIN(first + COLUMNS_PER_BLOCK, matrix->own.count);
}

static void append_lacks(wmem_strbuf_t *line, const table *matrix, size_t row, size_t first)
{
    const char *separator = "   lacks ";
    for (size_t column = first; column < block_end(matrix, first); column++) {
        if (matrix->entries[row][column] >= matrix->newest[column])
            continue;
        if (wmem_strbuf_get_len(line) > LONGEST_LINE) {
            wmem_strbuf_append(line, ", ...");
            return;
        }
        wmem_strbuf_append_printf(line, "%s%u of %u's", separator,
                                  matrix->newest[column] - matrix->entries[row][column],
                                  matrix->own.peers[column]);
        separator = ", ";
    }
}

static const char *row_line(wmem_allocator_t *scope, const table *matrix, size_t row, size_t first)
{
    bool is_own = row == matrix->own.own;
    const char *source = matrix->sources[row] == ROW_CARRIED ? "relayed" : "earlier";
    wmem_strbuf_t *line = wmem_strbuf_new(scope, "");
    wmem_strbuf_append_printf(line, "Peer %*u %-7s", matrix->id_width, matrix->own.peers[row],
                              is_own ? "own" : source);
    for (size_t column = first; column < block_end(matrix, first); column++) {
        uint32_t entry = matrix->entries[row][column];
        if (entry == WIRE_NO_ENTRY)
            wmem_strbuf_append_printf(line, "%*s", matrix->width, is_own ? "ask" : "-");
        else
            wmem_strbuf_append_printf(line, "%*u", matrix->width, entry);
    }
    append_lacks(line, matrix, row, first);
    return wmem_strbuf_get_str(line);
}

static const char *heading_line(wmem_allocator_t *scope, const table *matrix, size_t first)
{
    wmem_strbuf_t *line = wmem_strbuf_new(scope, "");
    wmem_strbuf_append_printf(line, "%-*s", matrix->id_width + (int)strlen("Peer  relayed"), "Messages of:");
    for (size_t column = first; column < block_end(matrix, first); column++)
        wmem_strbuf_append_printf(line, "%*u", matrix->width, matrix->own.peers[column]);
    return wmem_strbuf_get_str(line);
}

static void put_line(cursor *at, wire_bytes where, const char *line)
{
    proto_item_set_text(put_text(at, F_MATRIX_LINE, where, line), "%s", line);
}

static void put_cell(cursor *at, const table *matrix, size_t row, size_t column, wire_bytes where)
{
    wmem_allocator_t *scope = at->datagram->pinfo->pool;
    unsigned owner = matrix->own.peers[row];
    unsigned origin = matrix->own.peers[column];
    uint32_t entry = matrix->entries[row][column];
    if (entry == WIRE_NO_ENTRY)
        return;
    if (owner <= NAMED_CELL_IDS && origin <= NAMED_CELL_IDS) {
        proto_item *item = proto_tree_add_uint(at->tree, cell_handles[owner - 1][origin - 1], at->tvb,
                                               (int)(where.data - at->base), (int)where.size, entry);
        proto_item_set_generated(item);
    }
    if (cursor_wants(at, F_MATRIX_CELL))
        proto_item_set_generated(
            put_text(at, F_MATRIX_CELL, where, wmem_strdup_printf(scope, "%u:%u=%u", owner, origin, entry)));
    if (entry < matrix->highest[column] && cursor_wants(at, F_MATRIX_LACKS)) {
        proto_item_set_generated(
            put_text(at, F_MATRIX_LACKS, where, wmem_strdup_printf(scope, "%u:%u", owner, origin)));
        proto_item_append_text(at->item, " (messages %u to %u)", entry + 1, matrix->highest[column]);
    }
}

/* `matrix` is NULL for a row that cannot be read to its end. */
static void show_own_row(cursor *at, const table *matrix)
{
    show_var(at, F_MATRIX_VERSION);
    size_t count = show_u8(at, F_MATRIX_COUNT);
    ghost_peer_id origin = 0;
    for (size_t column = 0; column < count && cursor_has_more(at); column++) {
        origin = show_step(at, F_MATRIX_ORIGIN, origin);
        proto_tree *parent = cursor_descend(at, F_MATRIX_ORIGIN);
        const uint8_t *start = at->reader.at;
        uint32_t entry = show_entry(at, origin, F_MATRIX_ENTRY, F_MATRIX_ASKING);
        if (origin != at->datagram->header.sender && cursor_wants(at, F_MATRIX_ACKNOWLEDGES))
            derive_message_link(at, F_MATRIX_ACKNOWLEDGES,
                                kept_find_message(at->datagram->record, origin, entry));
        if (matrix)
            put_cell(at, matrix, matrix->own.own, column, cursor_since(at, start));
        cursor_ascend(at, parent);
    }
}

static void show_relayed_row(cursor *at, const table *matrix, size_t row)
{
    show_u8(at, F_MATRIX_OWNER);
    const uint8_t *codes = wire_take(&at->reader, (matrix->own.count + 1u) / 2, "");
    for (size_t column = 0; codes && column < matrix->own.count; column++) {
        wire_bytes where = {codes + column / 2, 1};
        uint8_t code = column % 2 ? *where.data & 0x0f : *where.data >> 4;
        uint32_t entry = matrix->entries[row][column];
        put_number(at, F_MATRIX_ORIGIN, where, matrix->own.peers[column]);
        proto_tree *parent = cursor_descend(at, F_MATRIX_CODE);
        put_number(at, F_MATRIX_CODE, where, code);
        if (code == CODE_ESCAPE) {
            const uint8_t *start = at->reader.at;
            show_var(at, F_MATRIX_ESCAPE);
            where = cursor_since(at, start);
        }
        if (entry == WIRE_NO_ENTRY) {
            proto_item_append_text(at->tree, ", none known");
        } else {
            proto_item_append_text(at->tree, ", entry %u", entry);
            derive_number(at, F_MATRIX_RELAYED, where, entry);
        }
        put_cell(at, matrix, row, column, where);
        at->tree = parent;
    }
}

static void show_carried_row(const cursor *body, const table *matrix, size_t row)
{
    cursor at = *body;
    at.reader = wire_reader_of(matrix->bytes[row]);
    put_number(&at, F_MATRIX_ROW, matrix->bytes[row], matrix->own.peers[row]);
    if (cursor_is_visible(&at))
        proto_item_set_text(at.item, "%s", row_line(at.datagram->pinfo->pool, matrix, row, 0));
    cursor_descend(&at, F_MATRIX_ROW);
    if (row == matrix->own.own)
        show_own_row(&at, matrix);
    else
        show_relayed_row(&at, matrix, row);
}

static void show_heard(cursor *at, const table *matrix)
{
    if (!matrix->heard.data)
        return;
    proto_item_set_text(put_heading(at, F_MATRIX_HEARD_BITS, matrix->heard), "Heard directly: all");
    proto_tree *parent = cursor_descend(at, F_MATRIX_HEARD_BITS);
    bool hears_all = true;
    for (size_t column = 0; column < matrix->own.count; column++) {
        wire_bytes where = {matrix->heard.data + column / 8, 1};
        bool heard = *where.data & 0x80 >> column % 8;
        if (column == matrix->own.own)
            continue;
        put_number(at, heard ? F_MATRIX_HEARD : F_MATRIX_UNHEARD, where, matrix->own.peers[column]);
        if (!heard)
            proto_item_append_text(at->tree, "%s%u", hears_all ? " but " : ", ", matrix->own.peers[column]);
        hears_all &= heard;
    }
    at->tree = parent;
}

void show_matrix(cursor *at)
{
    wmem_allocator_t *scope = at->datagram->pinfo->pool;
    table matrix;
    if (!read_table(&matrix, &at->reader, at->datagram->header.sender)) {
        show_own_row(at, NULL);
        return;
    }
    bool wants_lines = cursor_wants(at, F_MATRIX_LINE);
    if (wants_lines)
        complete_table(&matrix, at->datagram->record);
    proto_item_append_text(at->tree, " of %u peer%s", matrix.own.count, matrix.own.count == 1 ? "" : "s");
    for (size_t first = 0; first < matrix.own.count; first += COLUMNS_PER_BLOCK) {
        if (wants_lines)
            put_line(at, (wire_bytes){0}, heading_line(scope, &matrix, first));
        for (size_t row = 0; row < matrix.own.count; row++) {
            bool is_carried = matrix.sources[row] == ROW_CARRIED;
            if (is_carried && !first)
                show_carried_row(at, &matrix, row);
            else if (wants_lines && matrix.sources[row] != ROW_ABSENT)
                put_line(at, is_carried ? matrix.bytes[row] : (wire_bytes){0},
                         row_line(scope, &matrix, row, first));
        }
    }
    show_heard(at, &matrix);
}
