#include "support/words.h"

#include "support/parse.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

words words_of_line(const text_line *text, arena *memory, error_line *error)
{
    return (words){(const char **)text->words, text->count, memory, error, false};
}

words words_copy(words *line)
{
    const char **items =
        words_allocated(line, arena_copy(line->memory, line->items, line->count * sizeof *items));
    return (words){items, items ? line->count : 0, line->memory, line->error, line->failed};
}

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

const char *words_take_after(words *line, const char *name, char separator)
{
    size_t size = strlen(name);
    for (size_t i = 0; i < line->count; i++)
        if (line->items[i] && strncmp(line->items[i], name, size) == 0 && line->items[i][size] == separator)
            return take(line, i) + size + 1;
    return NULL;
}

const char *words_option(words *line, const char *name)
{
    return words_take_after(line, name, '=');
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

int64_t words_duration(words *line, const char *text, int64_t min, int64_t max)
{
    int64_t value = min > 0 ? min : 0;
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

ghost_address words_address(words *line, const char *text)
{
    ghost_address address = {0};
    note(line, address_parse(text, &address, first_error(line)));
    return address;
}

bool words_yes_option(words *line, const char *name, bool *value)
{
    const char *text = words_option(line, name);
    if (text)
        *value = words_yes(line, text);
    return text != NULL;
}
