#include "sim/directive.h"

#include "support/parse.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define QUANTITY_SIZE 64

typedef struct {
    const char *name;
    double factor;
} unit;

bool sim_line_ended(const sim_line *line)
{
    return !words_peek(&line->words);
}

bool sim_line_expected(sim_line *line, const char *what)
{
    if (sim_line_ended(line))
        return sim_line_fail(line, "expected %s, but the line ends (usage: %s)", what,
                             line->directive->usage);
    return sim_line_fail(line, "expected %s, found \"%.60s\" (usage: %s)", what, words_peek(&line->words),
                         line->directive->usage);
}

/* A comma may end any word, as in prose. */
bool sim_next_is(const sim_line *line, const char *keyword)
{
    const char *word = words_peek(&line->words);
    size_t size = strlen(keyword);
    return word && strncasecmp(word, keyword, size) == 0 &&
           (word[size] == '\0' || strcmp(word + size, ",") == 0);
}

bool sim_accept(sim_line *line, const char *keyword)
{
    return sim_next_is(line, keyword) && words_optional(&line->words);
}

bool sim_expect(sim_line *line, const char *keyword)
{
    char what[QUANTITY_SIZE];
    snprintf(what, sizeof what, "\"%s\"", keyword);
    return sim_accept(line, keyword) || sim_line_expected(line, what);
}

bool sim_read_word(sim_line *line, const char *what, const char **word)
{
    *word = "";
    if (sim_line_ended(line))
        return sim_line_expected(line, what);
    const char *text = words_optional(&line->words);
    size_t size = strlen(text);
    if (size > 1 && text[size - 1] == ',')
        text = words_allocated(&line->words, arena_copy(line->words.memory, text, size - 1));
    *word = text ? text : "";
    return text != NULL;
}

static bool pass_on(sim_line *line, const error_line *error)
{
    return sim_line_fail(line, "%s: %s", line->directive->name, error->text);
}

bool sim_read_choice(sim_line *line, const char *const *choices, int *index)
{
    for (int i = 0; choices[i]; i++) {
        if (sim_accept(line, choices[i])) {
            *index = i;
            return true;
        }
    }
    const char *word;
    error_line error;
    return sim_read_word(line, "another word", &word) &&
           (parse_choice(word, choices, index, &error) || pass_on(line, &error));
}

bool sim_read_unsigned(sim_line *line, uint64_t min, uint64_t max, uint64_t *value)
{
    const char *word;
    error_line error;
    return sim_read_word(line, "a whole number", &word) &&
           (parse_unsigned(word, min, max, value, &error) || pass_on(line, &error));
}

/* Reads a number and its unit into one word. */
static bool read_quantity(sim_line *line, const char *what, const unit *units, char text[QUANTITY_SIZE])
{
    const char *number;
    const char *unit_word = "";
    text[0] = '\0';
    if (!sim_read_word(line, what, &number))
        return false;
    bool bare = number[strspn(number, "0123456789.")] == '\0';
    for (; bare && units->name && !*unit_word; units++)
        if (sim_next_is(line, units->name))
            sim_read_word(line, "a unit", &unit_word);
    return snprintf(text, QUANTITY_SIZE, "%s%s", number, unit_word) < QUANTITY_SIZE ||
           sim_line_fail(line, "expected %s, found \"%.60s...\"", what, number);
}

bool sim_read_duration(sim_line *line, uint64_t min_us, uint64_t *us)
{
    static const unit units[] = {{"us", 0}, {"ms", 0}, {"s", 0}, {"min", 0}, {"h", 0}, {0}};
    char text[QUANTITY_SIZE];
    error_line error;
    int64_t value = 0;
    if (!read_quantity(line, "a time such as 30ms", units, text))
        return false;
    for (char *letter = text; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (!parse_duration(text, (int64_t)min_us, SIM_MAX_TIME_US, &value, &error))
        return pass_on(line, &error);
    *us = (uint64_t)value;
    return true;
}

bool sim_read_share(sim_line *line, double *share)
{
    static const unit units[] = {{"%", 0}, {0}};
    char text[QUANTITY_SIZE];
    error_line error;
    return read_quantity(line, "a percentage such as 5%", units, text) &&
           (parse_percentage(text, share, &error) || pass_on(line, &error));
}

/* Any case will do, but for the B of byte: kB and kb differ by a factor of eight. */
static bool is_unit(const char *name, const char *text)
{
    size_t last = strlen(name) - 1;
    return strcasecmp(name, text) == 0 && (name[last] != 'B' || text[last] == 'B');
}

static bool read_scaled(sim_line *line, const char *what, const unit *units, uint64_t min, uint64_t max,
                        uint64_t *value)
{
    char text[QUANTITY_SIZE];
    if (!read_quantity(line, what, units, text))
        return false;
    char *suffix = text + strspn(text, "0123456789.");
    const unit *match = units;
    while (match->name && !is_unit(match->name, suffix))
        match++;
    if (!match->name)
        return sim_line_fail(line, "expected %s, found \"%s\"", what, text);
    *suffix = '\0';
    double number = 0;
    error_line error;
    if (!parse_decimal(text, 0, 1e15, &number, &error))
        return pass_on(line, &error);
    number = round(number * match->factor);
    if (number < (double)min || number > (double)max)
        return sim_line_fail(line, "%s %s is not from %" PRIu64 " to %" PRIu64 " %s", text, match->name, min,
                             max, units->name);
    *value = (uint64_t)number;
    return true;
}

bool sim_read_bytes(sim_line *line, uint64_t min, uint64_t max, uint64_t *bytes)
{
    static const unit units[] = {{"bytes", 1},  {"byte", 1}, {"B", 1},         {"kB", 1e3},
                                 {"KiB", 1024}, {"MB", 1e6}, {"MiB", 1048576}, {0}};
    return read_scaled(line, "a size in bytes, kB, KiB, MB or MiB", units, min, max, bytes);
}

bool sim_read_rate(sim_line *line, uint64_t *bits_per_s)
{
    static const unit units[] = {{"bit/s", 1}, {"kbit/s", 1e3}, {"Mbit/s", 1e6}, {"Gbit/s", 1e9}, {0}};
    return read_scaled(line, "a rate in bit/s, kbit/s, Mbit/s or Gbit/s", units, 1, 1000000000000,
                       bits_per_s);
}

static bool add_range(sim_line *line, const char *item, sim_node_set *set)
{
    const char *start = words_split(&line->words, &item, "-");
    uint64_t first = 0;
    uint64_t last = 0;
    error_line error;
    if (!parse_unsigned(start, 1, line->scenario->peers, &first, &error) ||
        !parse_unsigned(item ? item : start, first, line->scenario->peers, &last, &error))
        return sim_line_fail(line, "bad peer number: %s", error.text);
    sim_node_set range = sim_set_range((unsigned)first, (unsigned)last);
    sim_set_merge(set, &range);
    return true;
}

static bool add_item(sim_line *line, const char *item, bool with_server, sim_node_set *set)
{
    if (isdigit((unsigned char)*item))
        return add_range(line, item, set);
    const sim_group *group = sim_scenario_group(line->scenario, item);
    if (group)
        sim_set_merge(set, &group->members);
    else if (strcasecmp(item, "all") == 0) {
        sim_node_set all = sim_set_range(with_server ? SIM_SERVER : 1, line->scenario->peers);
        sim_set_merge(set, &all);
    } else if (strcasecmp(item, "server") != 0)
        return sim_line_fail(line, "\"%.60s\" is not a peer number, a range, \"all\" or a group named above",
                             item);
    else if (with_server)
        sim_set_add(set, SIM_SERVER);
    else
        return sim_line_fail(line, "\"%s\" takes peers, not the server", line->directive->name);
    return true;
}

static bool read_set(sim_line *line, bool with_server, sim_node_set *set)
{
    *set = (sim_node_set){{0}};
    if (line->scenario->peers == 0)
        return sim_line_fail(line, "\"peers N\" must come before a line that names peers");
    /* After a comma at the end of a word, the list goes on in the next. */
    for (const char *rest = ""; rest;) {
        if (!*rest && !(rest = words_optional(&line->words)))
            return sim_line_expected(line, "peers such as 3, 1-4, a group or all");
        if (!add_item(line, words_split(&line->words, &rest, ","), with_server, set))
            return false;
    }
    return true;
}

bool sim_read_peers(sim_line *line, sim_node_set *set)
{
    return read_set(line, false, set);
}

bool sim_read_nodes(sim_line *line, sim_node_set *set)
{
    return read_set(line, true, set);
}
