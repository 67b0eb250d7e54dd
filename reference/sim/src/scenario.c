#include "sim/scenario.h"

#include "sim/directive.h"
#include "sim_builtin_scenarios.h"

#include "support/safe_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define MAX_DIRECTIVES 256

typedef struct {
    const sim_directive *directive;
    void *target;
    unsigned long last_line; /* 0 until it appears */
} known_directive;

typedef struct {
    known_directive known[MAX_DIRECTIVES];
    size_t known_count;
    uint64_t latest_start_us;
    unsigned long latest_start_line;
} parser;

static bool read_about(sim_line *line, void *target)
{
    (void)target;
    const char *text = line->text.text + strcspn(line->text.text, " \t");
    text += strspn(text, " \t");
    safe_text(line->scenario->about, sizeof line->scenario->about, text, strlen(text));
    line->words.count = 0;
    return true;
}

static bool read_duration(sim_line *line, void *target)
{
    (void)target;
    return sim_read_duration(line, 1, &line->scenario->duration_us);
}

static bool read_seed(sim_line *line, void *target)
{
    (void)target;
    return sim_read_unsigned(line, 0, UINT64_MAX, &line->scenario->seed);
}

static bool read_peer_count(sim_line *line, void *target)
{
    (void)target;
    uint64_t peers = 0;
    bool read = sim_read_unsigned(line, 1, SIM_MAX_NODES - 1, &peers);
    line->scenario->peers = (unsigned)peers;
    return read;
}

static bool check_group_name(sim_line *line, const char *name)
{
    static const char *const reserved[] = {"all", "server", "within", "and", "to"};
    bool valid = strlen(name) < SIM_NAME_SIZE && (isalpha((unsigned char)*name) || (*name & 0x80));
    for (const char *c = name; *c; c++)
        valid = valid && (isalnum((unsigned char)*c) || (*c & 0x80) || *c == '-' || *c == '_');
    if (!valid)
        return sim_line_fail(line,
                             "\"%.60s\" can't name a group: start with a letter, and use up to %d bytes of "
                             "letters, digits, - and _",
                             name, SIM_NAME_SIZE - 1);
    for (size_t i = 0; i < sizeof reserved / sizeof *reserved; i++)
        if (strcasecmp(name, reserved[i]) == 0)
            return sim_line_fail(line, "\"%s\" is a keyword and can't name a group", name);
    return !sim_scenario_group(line->scenario, name) ||
           sim_line_fail(line, "there is already a group \"%s\"", name);
}

static bool read_group(sim_line *line, void *target)
{
    (void)target;
    sim_scenario *scenario = line->scenario;
    sim_group group = {0};
    const char *name;
    if (!sim_read_word(line, "a name", &name) || !check_group_name(line, name) || !sim_expect(line, "is") ||
        !sim_read_peers(line, &group.members))
        return false;
    if (scenario->group_count == SIM_MAX_GROUPS)
        return sim_line_fail(line, "a scenario may have at most %d groups", SIM_MAX_GROUPS);
    sim_group *groups = realloc(scenario->groups, (scenario->group_count + 1) * sizeof *groups);
    if (!groups)
        return sim_line_fail(line, "out of memory");
    memcpy(group.name, name, strlen(name) + 1);
    scenario->groups = groups;
    groups[scenario->group_count++] = group;
    return true;
}

static const sim_directive basic_directives[] = {
    {"about", "about TEXT", SIM_ONCE, read_about},   {"duration", "duration TIME", SIM_ONCE, read_duration},
    {"seed", "seed N", SIM_ONCE, read_seed},         {"peers", "peers N", SIM_ONCE, read_peer_count},
    {"group", "group NAME is PEERS", 0, read_group}, {0},
};

static bool learn(parser *p, const sim_directive *directives, void *target, text_file *file)
{
    for (; directives->name; directives++) {
        for (size_t i = 0; i < p->known_count; i++)
            if (strcmp(p->known[i].directive->name, directives->name) == 0)
                return text_file_fail(file, "the program defines \"%s\" twice", directives->name);
        if (p->known_count == MAX_DIRECTIVES)
            return text_file_fail(file, "the program defines too many directives");
        p->known[p->known_count++] = (known_directive){directives, target, 0};
    }
    return true;
}

static bool fail_unknown(const parser *p, sim_line *line)
{
    char names[ERROR_LINE_SIZE / 2] = "at";
    for (size_t i = 0; i < p->known_count; i++) {
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, ", %s", p->known[i].directive->name);
    }
    return sim_line_fail(line, "unknown directive \"%.60s\" (known: %s)", words_peek(&line->words), names);
}

/* Reads "at TIME [for DURATION]", if present, and gives the flags that a directive needs to follow it. */
static bool read_timing(parser *p, sim_line *line, unsigned *needed_flags)
{
    static const sim_directive at = {.name = "at", .usage = "at TIME [for DURATION] DIRECTIVE"};
    line->directive = &at;
    if (!sim_accept(line, "at"))
        return true;
    *needed_flags = SIM_AT;
    if (!sim_read_duration(line, 0, &line->start_us))
        return false;
    if (sim_accept(line, "for")) {
        *needed_flags = SIM_AT_FOR;
        if (!sim_read_duration(line, 1, &line->end_us))
            return false;
        line->end_us += line->start_us;
    }
    if (line->start_us > p->latest_start_us) {
        p->latest_start_us = line->start_us;
        p->latest_start_line = line->text.number;
    }
    return !sim_line_ended(line) || sim_line_expected(line, "a directive");
}

static bool read_line(parser *p, sim_line *line)
{
    unsigned needed_flags = 0;
    if (!read_timing(p, line, &needed_flags))
        return false;
    size_t index = 0;
    while (index < p->known_count && !sim_accept(line, p->known[index].directive->name))
        index++;
    if (index == p->known_count)
        return fail_unknown(p, line);
    known_directive *known = &p->known[index];
    const sim_directive *directive = line->directive = known->directive;
    if ((directive->flags & needed_flags) != needed_flags)
        return sim_line_fail(line, "\"%s\" can't follow \"%s\"", directive->name,
                             directive->flags & SIM_AT ? "for DURATION" : "at TIME");
    if ((directive->flags & SIM_ONCE) && known->last_line)
        return sim_line_fail(line, "\"%s\" was already given on line %lu", directive->name, known->last_line);
    known->last_line = line->text.number;
    if (!directive->read(line, known->target))
        return sim_line_fail(line, "usage: %s", directive->usage);
    if (line->scenario->duration_us > 0 && p->latest_start_us > line->scenario->duration_us)
        return sim_line_fail(line, "the time on line %lu is past the scenario's duration",
                             p->latest_start_line);
    return sim_line_ended(line) || sim_line_expected(line, "the end of the line");
}

/* Adds a word's parts, each of which ends at a comma. A comma that stands alone joins the word before. */
static void add_parts(words *line, const char *word, size_t size)
{
    for (size_t at = 0, length; at < size && !line->failed; at += length) {
        length = strcspn(word + at, ",#");
        length += word[at + length] == ',';
        const char *before = word[at] == ',' && line->count ? line->items[--line->count] : "";
        size_t room = strlen(before) + length + 1;
        char *part = words_allocated(line, arena_allocate(line->memory, room));
        if (part) {
            snprintf(part, room, "%s%.*s", before, (int)length, word + at);
            line->items[line->count++] = part;
        }
    }
}

/* A comma or a comment needs no space around it. */
static words part_words(const text_line *text, arena *memory, error_line *error)
{
    words line = {.memory = memory, .error = error};
    line.items = (const char **)words_allocated(
        &line, arena_allocate(memory, (strlen(text->text) + 1) * sizeof *line.items));
    for (char **word = text->words; *word; word++) {
        add_parts(&line, *word, strcspn(*word, "#"));
        if (strchr(*word, '#'))
            break;
    }
    return line;
}

static void add_to_fingerprint(sim_scenario *scenario, const words *line)
{
    for (size_t i = 0; i < line->count; i++)
        for (const char *letter = line->items[i]; *letter; letter++)
            scenario->fingerprint = scenario->fingerprint * 131 + (uint8_t)*letter;
}

static bool read_file(sim_scenario *scenario, text_file *file, const sim_extension *extensions)
{
    *scenario = (sim_scenario){.seed = 1};
    if (!file)
        return false;
    parser p = {0};
    bool good = text_file_read_version(file, "ghost-scenario", SIM_SCENARIO_VERSION, NULL) &&
                learn(&p, basic_directives, NULL, file) && learn(&p, sim_link_directives, NULL, file);
    for (; good && extensions && extensions->directives; extensions++)
        good = learn(&p, extensions->directives, extensions->target, file);
    for (text_line text; good && text_file_next(file, &text);) {
        arena memory = {0};
        error_line error;
        sim_line line = {.scenario = scenario,
                         .end_us = SIM_NEVER,
                         .text = text,
                         .words = part_words(&text, &memory, &error)};
        add_to_fingerprint(scenario, &line.words);
        good = ((sim_line_ended(&line) || read_line(&p, &line)) && !line.words.failed) ||
               text_file_fail(file, "%s", error.text);
        arena_free(&memory);
    }
    if (scenario->peers == 0)
        text_file_fail(file, "the scenario has no \"peers N\" line");
    if (text_file_close(file))
        return true;
    sim_scenario_free(scenario);
    return false;
}

bool sim_scenario_parse(sim_scenario *scenario, const char *name, const void *text, size_t size,
                        const sim_extension *extensions, error_line *error)
{
    return read_file(scenario, text_file_open_memory(name, text, size, error), extensions);
}

bool sim_scenario_builtin(size_t index, char name[SIM_NAME_SIZE])
{
    for (size_t i = 0; i <= index; i++)
        if (!sim_builtin_scenarios[i].name)
            return false;
    const char *file_name = sim_builtin_scenarios[index].name;
    snprintf(name, SIM_NAME_SIZE, "%.*s", (int)strcspn(file_name, "."), file_name);
    return true;
}

const char *sim_scenario_builtin_text(const char *name)
{
    char builtin[SIM_NAME_SIZE];
    for (size_t i = 0; sim_scenario_builtin(i, builtin); i++)
        if (strcmp(builtin, name) == 0)
            return (const char *)sim_builtin_scenarios[i].data;
    return NULL;
}

bool sim_scenario_load(sim_scenario *scenario, const char *source, const sim_extension *extensions,
                       error_line *error)
{
    char name[SIM_NAME_SIZE];
    char names[ERROR_LINE_SIZE / 2] = "";
    for (size_t i = 0; sim_scenario_builtin(i, name); i++) {
        const ghost_embedded_file *file = &sim_builtin_scenarios[i];
        if (strcmp(name, source) == 0)
            return sim_scenario_parse(scenario, file->name, file->data, file->size, extensions, error);
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", name);
    }
    if (strchr(source, '/') || strcmp(source, "-") == 0 || access(source, F_OK) == 0)
        return read_file(scenario, text_file_open(source, error), extensions);
    *scenario = (sim_scenario){0};
    return error_set(error, "\"%s\" is neither a file nor a built-in scenario (%s)", source, names);
}

void sim_scenario_free(sim_scenario *scenario)
{
    free(scenario->groups);
    free(scenario->rules);
    *scenario = (sim_scenario){0};
}

const sim_group *sim_scenario_group(const sim_scenario *scenario, const char *name)
{
    for (size_t i = 0; i < scenario->group_count; i++)
        if (strcasecmp(scenario->groups[i].name, name) == 0)
            return &scenario->groups[i];
    return NULL;
}

sim_network *sim_scenario_network(const sim_scenario *scenario)
{
    sim_network *network = sim_network_create(scenario->peers, scenario->seed);
    for (size_t i = 0; network && i < scenario->rule_count; i++) {
        if (!sim_network_add_rule(network, &scenario->rules[i])) {
            sim_network_destroy(network);
            return NULL;
        }
    }
    return network;
}
