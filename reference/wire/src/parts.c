#include "wire/parts.h"

size_t ghost_wire_begin_item(wire_writer *writer, uint8_t type)
{
    size_t start = writer->size;
    wire_write_u8(writer, type);
    wire_write_u8(writer, 0);
    return start;
}

bool ghost_wire_end_item(wire_writer *writer, size_t start)
{
    if (!writer->overflow) {
        size_t body_size = writer->size - start - 2;
        size_t length_size = wire_var_size(body_size);
        uint8_t *length = writer->data + start + 1;
        if (wire_reserve(writer, length_size - 1)) {
            if (length_size > 1)
                memmove(length + length_size, length + 1, body_size);
            wire_store_var(length, length_size, body_size);
            return true;
        }
    }
    wire_rewind(writer, start);
    return false;
}

bool ghost_wire_write_item(wire_writer *writer, uint8_t type, const void *body, size_t size)
{
    if (writer->overflow || wire_item_size(size) > wire_room(writer))
        return false;
    wire_write_u8(writer, type);
    wire_write_var(writer, size);
    wire_write_bytes(writer, body, size);
    return true;
}

bool ghost_wire_read_set(wire_reader *reader, bool may_be_empty, wire_set *set)
{
    ghost_peer_id id = 0;
    set->count = 0;
    while (wire_left(reader) && wire_require(reader, set->count < GHOST_MAX_MEMBERS, "set", "is too long")) {
        id = wire_read_step(reader, id, "step");
        set->ids[set->count++] = id;
    }
    return wire_require(reader, may_be_empty || set->count, "set", "is empty");
}

void ghost_wire_write_set(wire_writer *writer, const wire_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        wire_write_var(writer, (ghost_peer_id)(set->ids[i] - (i ? set->ids[i - 1] : 0)));
}

bool ghost_wire_write_set_item(wire_writer *writer, uint8_t type, const wire_set *set)
{
    size_t start = ghost_wire_begin_item(writer, type);
    ghost_wire_write_set(writer, set);
    return ghost_wire_end_item(writer, start);
}

static size_t first_not_below(const wire_set *set, ghost_peer_id id)
{
    size_t index = 0;
    while (index < set->count && set->ids[index] < id)
        index++;
    return index;
}

bool ghost_wire_set_has(const wire_set *set, ghost_peer_id id)
{
    size_t index = first_not_below(set, id);
    return index < set->count && set->ids[index] == id;
}

bool ghost_wire_set_add(wire_set *set, ghost_peer_id id)
{
    size_t index = first_not_below(set, id);
    if (index < set->count && set->ids[index] == id)
        return true;
    if (set->count == GHOST_MAX_MEMBERS)
        return false;
    memmove(set->ids + index + 1, set->ids + index, (set->count - index) * sizeof id);
    set->ids[index] = id;
    set->count++;
    return true;
}

void ghost_wire_set_remove(wire_set *set, ghost_peer_id id)
{
    size_t index = first_not_below(set, id);
    if (index == set->count || set->ids[index] != id)
        return;
    set->count--;
    memmove(set->ids + index, set->ids + index + 1, (set->count - index) * sizeof id);
}

bool ghost_wire_sets_equal(const wire_set *a, const wire_set *b)
{
    return a->count == b->count && memcmp(a->ids, b->ids, a->count * sizeof *a->ids) == 0;
}

ghost_point ghost_wire_read_point(wire_reader *reader, const char *field)
{
    ghost_point point;
    point.x = wire_signed(wire_read_u32(reader, field));
    point.y = wire_signed(wire_read_u32(reader, field));
    point.z = wire_signed(wire_read_u32(reader, field));
    return point;
}

void ghost_wire_write_point(wire_writer *writer, ghost_point point)
{
    wire_write_u32(writer, (uint32_t)point.x);
    wire_write_u32(writer, (uint32_t)point.y);
    wire_write_u32(writer, (uint32_t)point.z);
}

wire_cell ghost_wire_read_cell(wire_reader *reader)
{
    wire_cell cell;
    cell.at = ghost_wire_read_point(reader, "cell");
    cell.frame = wire_read_var32(reader, 0, UINT32_MAX, "cell frame");
    return cell;
}

void ghost_wire_write_cell(wire_writer *writer, const wire_cell *cell)
{
    ghost_wire_write_point(writer, cell->at);
    wire_write_var(writer, cell->frame);
}

static bool adjoin(int32_t a, int32_t b)
{
    return (int64_t)a - b <= 1 && (int64_t)b - a <= 1;
}

bool ghost_wire_cells_are_neighbours(ghost_point a, ghost_point b)
{
    return adjoin(a.x, b.x) && adjoin(a.y, b.y) && adjoin(a.z, b.z);
}
