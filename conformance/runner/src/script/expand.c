#include "script/expand.h"

#include "support/system.h"
#include "support/text_file.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_DEPTH = 16,
    MAX_VALUES = 128,
    MAX_WORD = 2 * CASE_MAX_DATAGRAM + 64
};

typedef struct named_value {
    const char *name;
    int64_t value;
} named_value;

typedef struct loop {
    size_t body; /* its first line */
    size_t variable;
    int64_t last;
} loop;

typedef struct expander {
    words line; /* the one at hand, which also holds the first failure */
    script_lines source;
    script_lines *lines;
    named_value values[MAX_VALUES];
    size_t value_count;
    loop loops[MAX_DEPTH];
    size_t depth;
} expander;

static bool is_keyword(const script_line *line, const char *keyword)
{
    return strcmp(line->items[0], keyword) == 0;
}

static bool keep_line(expander *state, const char *path, const text_line *text)
{
    arena *memory = state->line.memory;
    const char **items = arena_allocate(memory, text->count * sizeof *items);
    script_line *line = items ? list_add(&state->source) : NULL;
    if (!line)
        return false;
    *line = (script_line){path, text->number, items, text->count};
    for (size_t i = 0; i < text->count; i++)
        if (!(items[i] = arena_text(memory, text->words[i])))
            return false;
    return true;
}

static const char *path_beside(arena *memory, const char *path, const char *name)
{
    char joined[PATH_MAX];
    snprintf(joined, sizeof joined, "%.*s%s", path_is_absolute(name) ? 0 : (int)(path_file_name(path) - path),
             path, name);
    return arena_text(memory, joined);
}

static bool read_source(expander *state, const char *path, error_line *error)
{
    struct {
        const char *path;
        text_file *file;
    } open[MAX_DEPTH] = {{path, text_file_open(path, error)}};
    size_t depth = open[0].file != NULL;
    bool read = depth && text_file_read_version(open[0].file, "ghost-script", SCRIPT_VERSION, NULL);
    for (text_line text; depth;) {
        text_file *file = open[depth - 1].file;
        if (!read || !text_file_next(file, &text)) {
            read = text_file_close(open[--depth].file) && read;
        } else if (state->source.count == SCRIPT_MAX_LINES) {
            text_file_fail(file, "a script has at most %d lines", SCRIPT_MAX_LINES);
        } else if (strcmp(text.words[0], "include") != 0) {
            read = keep_line(state, open[depth - 1].path, &text) || text_file_fail(file, "out of memory");
        } else if (text.count != 2 || depth == MAX_DEPTH) {
            text_file_fail(file,
                           text.count != 2 ? "include takes one file" : "includes are nested too deeply");
        } else {
            open[depth].path = path_beside(state->line.memory, open[depth - 1].path, text.words[1]);
            open[depth].file = open[depth].path ? text_file_open(open[depth].path, error) : NULL;
            if (open[depth].file)
                depth++;
            else
                text_file_fail(file, "%s", open[depth].path ? error->text : "out of memory");
        }
    }
    return read;
}

static int64_t read_operand(expander *state, const char **at)
{
    size_t size = 0;
    while (isalnum((unsigned char)(*at)[size]) || (*at)[size] == '_')
        size++;
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)size, *at);
    *at += size;
    if (isdigit((unsigned char)*name))
        return words_integer(&state->line, name, 0, INT64_MAX);
    for (size_t i = state->value_count; i--;)
        if (strcmp(state->values[i].name, name) == 0)
            return state->values[i].value;
    return words_fail(&state->line, size ? "'%s' has no value" : "a value is missing in braces%s", name);
}

static int64_t apply(expander *state, char operation, int64_t left, int64_t right)
{
    int64_t result = 0;
    bool failed = false;
    if (operation == '+')
        failed = __builtin_add_overflow(left, right, &result);
    else if (operation == '-')
        failed = __builtin_sub_overflow(left, right, &result);
    else if (operation == '*')
        failed = __builtin_mul_overflow(left, right, &result);
    else if (right == 0 || left == INT64_MIN)
        failed = true;
    else
        result = operation == '/' ? left / right : left % right;
    return failed ? words_fail(&state->line, "a value in braces is too large, or divided by zero") : result;
}

/* One level of brackets: `sum` `sign` (`product` `operation` the next operand). */
typedef struct partial {
    int64_t sum, product;
    char sign, operation;
} partial;

/* Reads up to and including the closing brace. */
static int64_t evaluate(expander *state, const char **at)
{
    static const partial fresh = {0, 1, '+', '*'};
    partial levels[MAX_DEPTH] = {fresh};
    partial *top = levels;
    while (!state->line.failed) {
        if (**at == '(' && top + 1 < levels + MAX_DEPTH) {
            *++top = fresh;
            ++*at;
            continue;
        }
        if (**at == '-') {
            /* The sign of a divisor does not change a remainder. */
            top->product = apply(state, '*', top->product, top->operation == '%' ? 1 : -1);
            ++*at;
            continue;
        }
        int64_t operand = read_operand(state, at);
        for (;; top--, ++*at) {
            top->product = apply(state, top->operation, top->product, operand);
            operand = apply(state, top->sign, top->sum, top->product);
            if (**at != ')' || top == levels)
                break;
        }
        char next = *(*at)++;
        if (next == '}' && top == levels)
            return operand;
        if (next == '+' || next == '-')
            *top = (partial){operand, 1, next, '*'};
        else if (next == '*' || next == '/' || next == '%')
            top->operation = next;
        else
            words_fail(&state->line, "braces hold a sum without spaces, such as {2*(i-1)}");
    }
    return 0;
}

static const char *substitute(expander *state, const char *word)
{
    if (!strchr(word, '{'))
        return word;
    char text[MAX_WORD];
    size_t used = 0;
    while (!state->line.failed && *word) {
        if (used + 24 > sizeof text)
            words_fail(&state->line, "a word is too long");
        else if (*word++ == '{')
            used += (size_t)snprintf(text + used, 24, "%" PRId64, evaluate(state, &word));
        else
            text[used++] = word[-1];
    }
    const char *copy = words_allocated(&state->line, arena_copy(state->line.memory, text, used));
    return copy ? copy : "";
}

static size_t define(expander *state)
{
    words *line = &state->line;
    const char *name = words_next(line, "the name");
    int64_t value = words_integer(line, words_next(line, "the value"), INT64_MIN, INT64_MAX);
    size_t index = 0;
    while (index < state->value_count && strcmp(state->values[index].name, name) != 0)
        index++;
    if (index == MAX_VALUES)
        return words_fail(line, "a script has at most %d names", MAX_VALUES);
    state->value_count += index == state->value_count;
    state->values[index] = (named_value){name, value};
    return index;
}

/* These return the line to go on with. */
static size_t begin_loop(expander *state, size_t at)
{
    loop begun = {.body = at + 1, .variable = define(state)};
    begun.last =
        words_integer(&state->line, words_next(&state->line, "the last value"), INT64_MIN, INT64_MAX);
    size_t end = at + 1;
    for (size_t open = 1; open; end++) {
        if (end == state->source.count)
            return words_fail(&state->line, "this 'for' has no 'done'");
        open += is_keyword(&state->source.items[end], "for");
        open -= is_keyword(&state->source.items[end], "done");
    }
    if (state->values[begun.variable].value > begun.last)
        return end;
    if (state->depth == MAX_DEPTH)
        return words_fail(&state->line, "loops are nested too deeply");
    state->loops[state->depth++] = begun;
    return at + 1;
}

static size_t end_loop(expander *state, size_t at)
{
    if (!state->depth)
        return words_fail(&state->line, "this 'done' has no 'for'");
    const loop *inner = &state->loops[state->depth - 1];
    if (state->values[inner->variable].value < inner->last) {
        state->values[inner->variable].value++;
        return inner->body;
    }
    state->depth--;
    return at + 1;
}

static size_t expand_line(expander *state, size_t at)
{
    script_line copy = state->source.items[at];
    words *line = &state->line;
    copy.items = words_allocated(line, arena_copy(line->memory, copy.items, copy.count * sizeof *copy.items));
    if (!copy.items)
        return at;
    for (size_t i = 0; i < copy.count; i++)
        copy.items[i] = substitute(state, copy.items[i]);
    line->items = copy.items;
    line->count = copy.count;

    size_t next = at + 1;
    if (is_keyword(&copy, "for") && words_optional(line)) {
        next = begin_loop(state, at);
    } else if (is_keyword(&copy, "done") && words_optional(line)) {
        next = end_loop(state, at);
    } else if (is_keyword(&copy, "let") && words_optional(line)) {
        define(state);
    } else {
        script_line *added = words_allocated(line, list_add(state->lines));
        if (added)
            *added = copy;
        return next;
    }
    words_finish(line);
    return next;
}

bool script_expand(const char *path, arena *memory, script_lines *lines, error_line *error)
{
    expander state = {.line = {.memory = memory, .error = error}, .lines = lines};
    bool expanded = read_source(&state, path, error);
    for (size_t at = 0, steps = 0; expanded && at < state.source.count; steps++) {
        const script_line *source = &state.source.items[at];
        at = steps < SCRIPT_MAX_LINES
                 ? expand_line(&state, at)
                 : words_fail(&state.line, "the loops give over %d lines", SCRIPT_MAX_LINES);
        expanded = !state.line.failed || error_prefix(error, "%s:%lu", source->path, source->number);
    }
    free(state.source.items);
    return expanded;
}
