#include "case/values.h"

#include "support/parse.h"

#include <stdio.h>

ghost_peer_id words_id(words *line, const char *text)
{
    return (ghost_peer_id)words_integer(line, text, 1, WIRE_MAX_ID);
}

uint32_t words_u32(words *line, const char *text)
{
    return (uint32_t)words_quantity(line, text, 0, UINT32_MAX);
}

const char *words_indexed_option(words *line, const char *name, ghost_peer_id *id)
{
    const char *value = words_take_after(line, name, '.');
    if (!value)
        return NULL;
    *id = words_id(line, words_split(line, &value, "="));
    if (!value)
        words_fail(line, "%s.%u needs a value", name, *id);
    return line->failed ? NULL : value;
}

ghost_point words_point(words *line, const char *text)
{
    int32_t axes[3] = {0};
    for (size_t axis = 0; axis < 3 && text; axis++)
        axes[axis] = (int32_t)words_integer(line, words_split(line, &text, ","), INT32_MIN, INT32_MAX);
    if (text)
        words_fail(line, "a position has at most three coordinates");
    return (ghost_point){axes[0], axes[1], axes[2]};
}

wire_cell words_cell(words *line, const char *text)
{
    wire_cell cell = {.at = words_point(line, words_split(line, &text, "@"))};
    cell.frame = text ? words_u32(line, text) : 0;
    return cell;
}

wire_bytes words_bytes(words *line, const char *text)
{
    const char *count = text;
    const char *unit = words_split(line, &count, "*");
    size_t times = count ? (size_t)words_integer(line, count, 0, CASE_MAX_DATAGRAM) : 1;
    bool is_hex = strncmp(unit, "0x", 2) == 0;
    size_t size = is_hex ? strlen(unit + 2) / 2 : strlen(unit);
    if (size * times > CASE_MAX_DATAGRAM)
        words_fail(line, "that is more than %d bytes", CASE_MAX_DATAGRAM);
    uint8_t *bytes =
        line->failed ? NULL : words_allocated(line, arena_allocate(line->memory, size * (times + 1)));
    if (!bytes)
        return (wire_bytes){0};
    if (is_hex && !parse_hex(unit + 2, bytes, size, &size, line->error))
        line->failed = true;
    for (size_t i = 0; i < size * times; i++)
        bytes[i] = is_hex ? bytes[i % size] : (uint8_t)unit[i % size];
    return (wire_bytes){bytes, size * times};
}

static void insert_id(words *line, id_list *list, ghost_peer_id id)
{
    size_t at = 0;
    while (at < list->count && list->ids[at] < id)
        at++;
    if (at < list->count && list->ids[at] == id)
        return;
    if (list->count == ID_LIST_MAX) {
        words_fail(line, "a set has at most %d ids", ID_LIST_MAX);
        return;
    }
    memmove(&list->ids[at + 1], &list->ids[at], (list->count++ - at) * sizeof id);
    list->ids[at] = id;
}

wire_bytes words_digest(words *line, const char *text)
{
    static const uint8_t zeros[GHOST_DIGEST_SIZE];
    wire_bytes bytes = words_bytes(line, text);
    if (bytes.size == GHOST_DIGEST_SIZE)
        return bytes;
    words_fail(line, "a digest has %d bytes", GHOST_DIGEST_SIZE);
    return (wire_bytes){zeros, sizeof zeros};
}

id_list words_ids(words *line, const char *text)
{
    id_list list = {0};
    if (strcmp(text, "none") == 0)
        return list;
    while (text && !line->failed) {
        const char *range = words_split(line, &text, ",");
        unsigned first = words_id(line, words_split(line, &range, ".."));
        unsigned last = range ? (unsigned)words_integer(line, range, first, WIRE_MAX_ID) : first;
        for (unsigned id = first; id <= last && !line->failed; id++)
            insert_id(line, &list, (ghost_peer_id)id);
    }
    return list;
}

wire_set words_set(words *line, const char *text)
{
    id_list list = words_ids(line, text);
    wire_set set = {0};
    for (size_t i = 0; i < list.count; i++)
        if (!ghost_wire_set_add(&set, list.ids[i]))
            words_fail(line, "this set has at most %d ids", GHOST_MAX_MEMBERS);
    return set;
}

requirement_id words_requirement(words *line, const char *text)
{
    requirement_id id = 0;
    if (!requirement_find(text, &id))
        words_fail(line, "there is no requirement '%s'", text);
    return id;
}

bool words_u32_option(words *line, const char *name, uint32_t *value)
{
    const char *text = words_option(line, name);
    if (text)
        *value = words_u32(line, text);
    return text != NULL;
}

char *format_ids(const ghost_peer_id *ids, size_t count, char out[SET_TEXT_SIZE])
{
    snprintf(out, SET_TEXT_SIZE, "none");
    for (size_t i = 0, used = 0; i < count && i < ID_LIST_MAX; i++)
        used += (size_t)snprintf(out + used, SET_TEXT_SIZE - used, "%s%u", i ? "," : "", ids[i]);
    return out;
}

char *format_point(ghost_point point, char out[POINT_TEXT_SIZE])
{
    snprintf(out, POINT_TEXT_SIZE, "%d,%d,%d", (int)point.x, (int)point.y, (int)point.z);
    return out;
}
