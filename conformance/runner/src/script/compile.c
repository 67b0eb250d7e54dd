/* Turns a script into a case: the header, then its lines and the automatic datagrams in the order of time. */
#include "script/expand.h"
#include "script/script.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    CHALLENGE_TIME = 1000,
    WELCOME_TIME = 2000,
    GREETING_TIME = 3000,
    DEFAULT_ELAPSED = 10000000,
    LONGEST_IN_REAL_TIME = 60000000,
    DEFAULT_TAIL = 400000,
    DEFAULT_GAME_ID = 0x7e57ca5e
};

typedef struct timed_line {
    ghost_time time;
    size_t order;
    script_line source;
} timed_line;

typedef struct compiler {
    script_state script;
    arena memory; /* for what the case does not keep */
    words line;
    script_lines lines;
    LIST(timed_line) timeline;
    ghost_time latest; /* the last time that is named */
    bool mode_is_given;
} compiler;

static void begin_line(compiler *state, const script_line *source)
{
    state->line.items = source->items;
    state->line.count = source->count;
}

static bool end_line(compiler *state, const script_line *source)
{
    return words_finish(&state->line) ||
           error_prefix(state->line.error, "%s:%lu", source->path, source->number);
}

static void read_header_line(compiler *state)
{
    static const char *const joinings[] = {"automatic", "manual", NULL};
    static const char *const families[] = {"ipv4", "ipv6", NULL};
    script_state *script = &state->script;
    words *line = &state->line;
    const char *keyword = words_optional(line);
    for (size_t i = 1; i < line->count && strcmp(keyword, "game") == 0; i++)
        state->mode_is_given |= strncmp(line->items[i], "mode=", 5) == 0;
    if (strcmp(keyword, "join") == 0)
        script->manual_join = words_choice(line, words_next(line, "'manual'"), joinings) == 1;
    else if (strcmp(keyword, "family") == 0)
        script->ipv6 = words_choice(line, words_next(line, "the family"), families) == 1;
    else if (!case_read_header(script->test, keyword, line))
        words_fail(line, "a script has no line '%s'", keyword);
}

static void settle_header(compiler *state)
{
    script_state *script = &state->script;
    test_case *test = script->test;
    judge_subject *subject = &test->subject;
    if (!state->mode_is_given)
        subject->game.mode = subject->plays_ghost ? GHOST_MODE_GHOST : GHOST_MODE_I3P;
    if (!subject->address.port)
        subject->address = script_address(script, test->id);
    if (!subject->bootstrap.port)
        subject->bootstrap = subject->is_server ? subject->address : script_address(script, WIRE_SERVER);
    if (subject->is_server)
        test->elapsed = 0;
    script->server.address = subject->bootstrap;
    script->seal = (sealer){.trust = subject->trust, .game = subject->game_id, .subject = test->id};
    wire_key_pair pair;
    seal_key_pair(test->id, false, &pair);
    sealer_learn_subject(&script->seal, pair.public_key);
}

static void declare_peers(compiler *state)
{
    words *line = &state->line;
    words_optional(line);
    id_list peers = words_ids(line, words_next(line, "the peer's id"));
    words settings = *line;
    for (size_t i = 0; i < peers.count && (i == 0 || words_finish(line)); i++) {
        *line = words_copy(&settings);
        scripted_peer *added = script_add_peer(&state->script, peers.ids[i]);
        const char *joins = words_option(line, "joins");
        added->present = added->listed = !joins;
        added->joins = GREETING_TIME;
        if (joins)
            added->joins =
                strcmp(joins, "never") == 0 ? GHOST_NEVER : words_duration(line, joins, 0, CASE_MAX_TIME);
        if (added->joins != GHOST_NEVER && added->joins > state->latest)
            state->latest = added->joins;
        words_yes_option(line, "greets", &added->greets);
        words_yes_option(line, "listed", &added->listed);
        scripted_peer_configure(&state->script, added);
    }
}

static void schedule(compiler *state, ghost_time time, script_line source)
{
    timed_line *added = words_allocated(&state->line, list_add(&state->timeline));
    if (added)
        *added = (timed_line){time, state->timeline.count, source};
    if (time > state->latest)
        state->latest = time;
}

/* A line that the compiler writes itself, blamed on `source`. */
static void schedule_words(compiler *state, ghost_time time, script_line source, const char *const items[3])
{
    source.count = items[2] ? 3 : 2;
    source.items = words_allocated(&state->line, arena_copy(&state->memory, items, 3 * sizeof *items));
    if (source.items)
        schedule(state, time, source);
}

static void read_timed_line(compiler *state, const script_line *source, ghost_time *previous)
{
    words *line = &state->line;
    test_case *test = state->script.test;
    const char *when = words_optional(line);
    const char *who = words_peek(line) ? words_peek(line) : "";
    if (strcmp(who, "expect") == 0 || strcmp(who, "given") == 0) {
        case_read_expectation(test, when, *previous, line);
        if (line->failed)
            return;
        const case_expectation *added = &test->expectations.items[test->expectations.count - 1];
        ghost_time last = added->until == GHOST_NEVER ? added->from : added->until;
        state->latest = max_of(last, state->latest);
        return;
    }
    *previous = case_read_time(line, when, *previous);
    if (line->count == 3 && strcmp(line->items[2], "enter") == 0) {
        schedule_words(state, *previous, *source, (const char *[]){who, "join", "cookie=none"});
        schedule_words(state, *previous + CHALLENGE_TIME, *source, (const char *[]){who, "join", NULL});
    } else {
        schedule(state, *previous, *source);
    }
    line->count = 0;
}

static void schedule_joining(compiler *state, const char *path)
{
    script_state *script = &state->script;
    if (script->test->subject.is_server)
        return;
    state->line.count = 0;
    script_subject_joins(script);
    if (script->manual_join)
        return;
    id_list listed = {0};
    for (size_t i = 0; i < script->peer_count && listed.count < ID_LIST_MAX; i++)
        if (script->peers[i].listed)
            listed.ids[listed.count++] = script->peers[i].id;
    char text[SET_TEXT_SIZE];
    const char *set =
        words_allocated(&state->line, arena_text(&state->memory, format_ids(listed.ids, listed.count, text)));
    script_line source = {.path = path, .number = 1};
    schedule_words(state, CHALLENGE_TIME, source, (const char *[]){"server", "challenge", NULL});
    schedule_words(state, WELCOME_TIME, source, (const char *[]){"server", "welcome", set});
}

static ghost_time next_automatic(const script_state *script)
{
    ghost_time next = GHOST_NEVER;
    for (size_t i = 0; i < script->peer_count && !script->test->subject.is_server; i++) {
        const scripted_peer *self = &script->peers[i];
        ghost_time due = self->joins;
        if (due <= script->now)
            due = self->every ? (script->now / self->every + 1) * self->every : GHOST_NEVER;
        next = min_of(due, next);
    }
    return next;
}

static int compare_lines(const void *a, const void *b)
{
    const timed_line *left = a;
    const timed_line *right = b;
    return left->time != right->time ? order_of(left->time, right->time)
                                     : order_of((int64_t)left->order, (int64_t)right->order);
}

static bool play_timeline(compiler *state, const char *path)
{
    script_state *script = &state->script;
    const timed_line *lines = state->timeline.items;
    size_t count = state->timeline.count;
    list_sort(&state->timeline, compare_lines);
    if (count && lines[count - 1].time > script->test->end)
        return error_set(state->line.error, "%s:%lu: this comes after the end", lines[count - 1].source.path,
                         lines[count - 1].source.number);
    for (size_t next = 0; script->now <= script->test->end;) {
        for (size_t i = 0; i < script->peer_count; i++)
            script->peers[i].present |= script->peers[i].joins == script->now;
        for (; next < count && lines[next].time == script->now; next++) {
            begin_line(state, &lines[next].source);
            script_run_line(script);
            if (!end_line(state, &lines[next].source))
                return false;
        }
        state->line.count = 0;
        for (size_t i = 0; i < script->peer_count && !script->test->subject.is_server; i++)
            script_send_automatic(script, &script->peers[i]);
        if (state->line.failed)
            return error_prefix(state->line.error, "%s", path);
        ghost_time automatic = next_automatic(script);
        script->now = next < count && lines[next].time < automatic ? lines[next].time : automatic;
    }
    return true;
}

typedef enum line_kind {
    HEADER_LINE,
    PEER_LINE,
    TIMED_LINE
} line_kind;

static bool read_all(compiler *state, line_kind wanted)
{
    ghost_time previous = 0;
    for (size_t i = 0; i < state->lines.count; i++) {
        const script_line *source = &state->lines.items[i];
        const char *first = source->items[0];
        if (!first ||
            (isalpha((unsigned char)*first) ? strcmp(first, "peer") == 0 : TIMED_LINE) != (int)wanted)
            continue;
        begin_line(state, source);
        if (wanted == HEADER_LINE)
            read_header_line(state);
        else if (wanted == PEER_LINE)
            declare_peers(state);
        else
            read_timed_line(state, source, &previous);
        if (!end_line(state, source))
            return false;
    }
    return true;
}

static bool compile(compiler *state, const char *path)
{
    test_case *test = state->script.test;
    error_line *error = state->line.error;
    if (!script_expand(path, &state->memory, &state->lines, error) || !read_all(state, HEADER_LINE))
        return false;
    settle_header(state);
    if (!read_all(state, PEER_LINE))
        return false;
    schedule_joining(state, path);
    if (state->line.failed || !read_all(state, TIMED_LINE))
        return false;
    if (!test->end)
        test->end = state->latest + DEFAULT_TAIL;
    if (!play_timeline(state, path))
        return false;
    case_derive_needs(test);
    if (test->end > LONGEST_IN_REAL_TIME)
        test->needs |= 1u << FEATURE_VIRTUAL_TIME;
    if (!test->tests.count)
        return error_set(error, "%s: it has no line 'tests'", path);
    return case_is_complete(test, error) || error_prefix(error, "%s", path);
}

bool case_compile(test_case *test, const char *script_path, error_line *error)
{
    case_init(test);
    test->elapsed = DEFAULT_ELAPSED;
    test->subject.game_id = DEFAULT_GAME_ID;
    test->subject.game.application = 1;
    compiler *state = calloc(1, sizeof *state);
    if (!state)
        return error_set(error, "out of memory");
    state->script.test = test;
    state->script.line = &state->line;
    state->line = (words){.memory = &test->memory, .error = error};
    bool compiled = compile(state, script_path);

    for (size_t i = 0; i < state->script.peer_count; i++)
        scripted_peer_free(&state->script.peers[i]);
    scripted_peer_free(&state->script.server);
    sealer_free(&state->script.seal);
    free(state->script.named.items);
    free(state->lines.items);
    free(state->timeline.items);
    arena_free(&state->memory);
    free(state);
    return compiled;
}
