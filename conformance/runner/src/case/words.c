#include "case/words.h"

#include "support/address.h"
#include "support/parse.h"

#include <ctype.h>
#include <stdio.h>

bool words_fail(words *line, const char *format, ...)
{
    if (!line->failed) {
        va_list arguments;
        va_start(arguments, format);
        error_set_list(line->error, format, arguments);
        va_end(arguments);
    }
    line->failed = true;
    return false;
}

void *words_allocated(words *line, void *memory)
{
    if (!memory)
        words_fail(line, "out of memory");
    return memory;
}

/* Where a parser of the support library may write, and how its result is taken in. */
static error_line *first_error(const words *line)
{
    return line->failed ? NULL : line->error;
}

static void note(words *line, bool parsed)
{
    line->failed |= !parsed;
}

bool words_finish(words *line)
{
    const char *left = words_peek(line);
    return left ? words_fail(line, "'%s' has no meaning here", left) : !line->failed;
}

const char *words_peek(const words *line)
{
    for (size_t i = 0; i < line->count; i++)
        if (line->items[i])
            return line->items[i];
    return NULL;
}

static const char *take(words *line, size_t index)
{
    const char *word = line->items[index];
    line->items[index] = NULL;
    return word;
}

const char *words_optional(words *line)
{
    for (size_t i = 0; i < line->count; i++)
        if (line->items[i])
            return take(line, i);
    return NULL;
}

const char *words_next(words *line, const char *what)
{
    const char *word = words_optional(line);
    if (!word)
        words_fail(line, "%s is missing", what);
    return word ? word : "";
}

const char *words_rest(words *line)
{
    size_t size = 1;
    for (size_t i = 0; i < line->count; i++)
        size += line->items[i] ? strlen(line->items[i]) + 1 : 0;
    char *text = words_allocated(line, arena_allocate(line->memory, size));
    if (!text)
        return "";
    size_t used = 0;
    for (const char *word; (word = words_optional(line));)
        used += (size_t)snprintf(text + used, size - used, "%s%s", used ? " " : "", word);
    return text;
}

bool words_flag(words *line, const char *name)
{
    for (size_t i = 0; i < line->count; i++)
        if (line->items[i] && strcmp(line->items[i], name) == 0)
            return take(line, i) != NULL;
    return false;
}

static const char *take_after(words *line, const char *name, char separator)
{
    size_t size = strlen(name);
    for (size_t i = 0; i < line->count; i++)
        if (line->items[i] && strncmp(line->items[i], name, size) == 0 && line->items[i][size] == separator)
            return take(line, i) + size + 1;
    return NULL;
}

const char *words_option(words *line, const char *name)
{
    return take_after(line, name, '=');
}

const char *words_indexed_option(words *line, const char *name, ghost_peer_id *id)
{
    const char *value = take_after(line, name, '.');
    if (!value)
        return NULL;
    *id = words_id(line, words_split(line, &value, "="));
    if (!value)
        words_fail(line, "%s.%u needs a value", name, *id);
    return line->failed ? NULL : value;
}

const char *words_split(words *line, const char **text, const char *separator)
{
    const char *start = *text ? *text : "";
    const char *end = strstr(start, separator);
    *text = end ? end + strlen(separator) : NULL;
    const char *part =
        end ? words_allocated(line, arena_copy(line->memory, start, (size_t)(end - start))) : start;
    return part ? part : "";
}

int64_t words_integer(words *line, const char *text, int64_t min, int64_t max)
{
    int64_t value = min > 0 ? min : 0;
    note(line, parse_integer(text, min, max, &value, first_error(line)));
    return value;
}

uint32_t words_u32(words *line, const char *text)
{
    return (uint32_t)words_quantity(line, text, 0, UINT32_MAX);
}

ghost_peer_id words_id(words *line, const char *text)
{
    return (ghost_peer_id)words_integer(line, text, 1, WIRE_MAX_ID);
}

ghost_time words_duration(words *line, const char *text, ghost_time min, ghost_time max)
{
    ghost_time value = min > 0 ? min : 0;
    if (*text == '-' && min < 0) {
        note(line, parse_duration(text + 1, 0, -min, &value, first_error(line)));
        return -value;
    }
    note(line, parse_duration(text, min > 0 ? min : 0, max, &value, first_error(line)));
    return value;
}

int64_t words_quantity(words *line, const char *text, int64_t min, int64_t max)
{
    size_t size = strlen(text);
    bool has_unit = size && isdigit((unsigned char)text[*text == '-']) && strchr("snh", text[size - 1]);
    return has_unit ? words_duration(line, text, min, max) : words_integer(line, text, min, max);
}

int words_choice(words *line, const char *text, const char *const *choices)
{
    int index = 0;
    note(line, parse_choice(text, choices, &index, first_error(line)));
    return index;
}

bool words_yes(words *line, const char *text)
{
    static const char *const answers[] = {"no", "yes", NULL};
    return words_choice(line, text, answers) == 1;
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

ghost_address words_address(words *line, const char *text)
{
    ghost_address address = {0};
    note(line, address_parse(text, &address, first_error(line)));
    return address;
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
    if (is_hex)
        note(line, parse_hex(unit + 2, bytes, size, &size, first_error(line)));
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

bool words_yes_option(words *line, const char *name, bool *value)
{
    const char *text = words_option(line, name);
    if (text)
        *value = words_yes(line, text);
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
