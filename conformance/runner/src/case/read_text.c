/* Reads the readable file of a case. */
#include "case/lines.h"
#include "case/pattern.h"
#include "support/text_file.h"

#include <ctype.h>

const char *const case_command_names[] = {"broadcast", "move",   "team",     "cell",
                                          "leave",     "digest", "together", NULL};
const char *const case_ack_names[] = {"received", "hold", "keep", "newest", NULL};

void case_read_game_fields(words *line, ghost_game *game)
{
    for (size_t i = 0; i < WIRE_GAME_FIELDS; i++) {
        const wire_game_field *field = &ghost_wire_game_fields[i];
        uint32_t value = GHOST_EVERYWHERE;
        if (!(field->offset == offsetof(ghost_game, range) && words_flag(line, "range=everywhere")) &&
            !words_u32_option(line, field->name, &value))
            continue;
        ghost_wire_game_set(game, field, value);
        /* The radius comes first, so a boot radius on the same line still counts. */
        if (field->offset == offsetof(ghost_game, radius))
            game->boot_radius = 2 * value;
    }
}

/* 0 for one that 'reset' leaves out. */
static uint32_t read_delay(words *line, const char *text, int64_t longest)
{
    return strcmp(text, "default") == 0 ? 0 : (uint32_t)words_quantity(line, text, 1, longest);
}

static void read_ghost(words *line, judge_subject *subject)
{
    wire_ghost_parameters *ghost = &subject->ghost;
    const char *text = words_option(line, "threshold");
    if (text)
        ghost->threshold = ghost->max_wait = read_delay(line, text, WIRE_MAX_DELAY);
    if ((text = words_option(line, "max_wait")))
        ghost->max_wait = read_delay(line, text, WIRE_MAX_DELAY);
    if ((text = words_option(line, "reveal_wait")))
        ghost->reveal_wait = read_delay(line, text, 2 * (int64_t)WIRE_MAX_DELAY);
    if ((text = words_option(line, "window")))
        ghost->window = (uint8_t)words_integer(line, text, 1, UINT8_MAX);
    subject->plays_ghost = true;
}

static void read_place(test_case *test, words *line)
{
    test->subject.is_server = words_flag(line, "server");
    test->id = test->subject.is_server ? WIRE_SERVER : words_id(line, words_next(line, "the peer's id"));
    if (words_peek(line))
        test->subject.address = words_address(line, words_optional(line));
}

static bool read_subject(test_case *test, const char *keyword, words *line)
{
    static const char *const given[] = {"given", NULL};
    judge_subject *subject = &test->subject;
    if (strcmp(keyword, "as") == 0) {
        read_place(test, line);
    } else if (strcmp(keyword, "bootstrap") == 0) {
        subject->bootstrap = words_address(line, words_next(line, "the address"));
    } else if (strcmp(keyword, "trust") == 0) {
        subject->trust = (ghost_trust)words_choice(line, words_next(line, "the mode"), case_trust_names);
    } else if (strcmp(keyword, "game_id") == 0) {
        subject->game_id = (uint32_t)words_integer(line, words_next(line, "the id"), 1, UINT32_MAX);
    } else if (strcmp(keyword, "game") == 0) {
        case_read_game_fields(line, &subject->game);
        const char *invalid = ghost_game_invalid_field(&subject->game);
        if (invalid)
            words_fail(line, "%s is out of range", invalid);
    } else if (strcmp(keyword, "ghost") == 0) {
        read_ghost(line, subject);
    } else if (strcmp(keyword, "cell") == 0) {
        subject->cell = words_point(line, words_next(line, "the cell"));
        subject->has_cell = true;
    } else if (strcmp(keyword, "server_key") == 0) {
        subject->has_server_key = words_choice(line, words_next(line, "'given'"), given) == 0;
        case_read_flip(line, "alter", &test->server_key_flip);
        if (test->server_key_flip.offset < 0 || test->server_key_flip.offset >= GHOST_KEY_SIZE)
            words_fail(line, "a key has the bytes 0 to %d", GHOST_KEY_SIZE - 1);
    } else {
        return false;
    }
    return true;
}

static void read_kept(test_case *test, words *line)
{
    const char *name = words_next(line, "what to keep");
    bool is_all = strcmp(name, "all") == 0;
    int named = is_all ? 0 : words_choice(line, name, case_aspect_names);
    if (!words_peek(line))
        words_fail(line, "'keep %s' needs a reason", name);
    const char *reason = words_rest(line);
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
        if (is_all || aspect == named)
            test->kept[aspect] = reason;
}

bool case_read_header(test_case *test, const char *keyword, words *line)
{
    if (strcmp(keyword, "title") == 0) {
        test->title = words_rest(line);
    } else if (strcmp(keyword, "note") == 0) {
        if (!case_add_note(test, words_rest(line)))
            words_allocated(line, NULL);
    } else if (strcmp(keyword, "keep") == 0) {
        read_kept(test, line);
    } else if (strcmp(keyword, "tests") == 0) {
        for (requirement_id *id; words_peek(line) && (id = words_allocated(line, list_add(&test->tests)));)
            *id = words_requirement(line, words_optional(line));
    } else if (strcmp(keyword, "needs") == 0) {
        while (words_peek(line))
            test->needs |= 1u << words_choice(line, words_optional(line), case_feature_names);
    } else if (strcmp(keyword, "elapsed") == 0) {
        test->elapsed =
            words_duration(line, words_next(line, "the time"), -CASE_MAX_TIME, WIRE_MAX_GAME_TIME / 2);
    } else if (strcmp(keyword, "end") == 0) {
        test->end = words_duration(line, words_next(line, "the time"), 1, CASE_MAX_TIME);
    } else if (strcmp(keyword, "seed") == 0) {
        test->seed = (uint64_t)words_integer(line, words_next(line, "the seed"), 0, WIRE_MAX_GAME_TIME);
    } else {
        return read_subject(test, keyword, line);
    }
    return true;
}

ghost_time case_read_time(words *line, const char *text, ghost_time previous)
{
    return *text == '+' ? previous + words_duration(line, text + 1, 0, CASE_MAX_TIME - previous)
                        : words_duration(line, text, 0, CASE_MAX_TIME);
}

void case_read_command(test_case *test, ghost_time time, words *line)
{
    case_command added = {.time = time};
    judge_command *command = &added.command;
    command->kind =
        (judge_command_kind)words_choice(line, words_next(line, "the command"), case_command_names);
    if (command->kind == JUDGE_DO_MOVE || command->kind == JUDGE_DO_CELL)
        command->point = words_point(line, words_next(line, "the place"));
    if (command->kind == JUDGE_DO_TEAM || command->kind == JUDGE_DO_TOGETHER)
        command->peers = words_set(line, words_next(line, "the set"));
    if (command->kind == JUDGE_DO_TOGETHER && (!command->peers.count || command->peers.count > 2))
        words_fail(line, "'together' asks about two peers, or about one and itself");
    if (command->kind == JUDGE_DO_DIGEST || command->kind == JUDGE_DO_TOGETHER)
        command->frame = words_u32(line, words_next(line, "the frame"));
    if (command->kind == JUDGE_DO_DIGEST)
        command->data = words_digest(line, words_next(line, "the digest"));
    added.is_untimely = command->kind == JUDGE_DO_MOVE && words_flag(line, "turn=no");
    if ((command->kind == JUDGE_DO_MOVE || command->kind == JUDGE_DO_BROADCAST) && words_peek(line))
        command->data = words_bytes(line, words_optional(line));
    if (test->commands.count && time < test->commands.items[test->commands.count - 1].time)
        words_fail(line, "commands must be in the order of their times");
    if (!case_add_command(test, &added))
        words_allocated(line, NULL);
}

void case_read_expectation(test_case *test, const char *window, ghost_time previous, words *line)
{
    case_expectation read = {.until = GHOST_NEVER};
    const char *from = words_split(line, &window, "..");
    read.from = *from ? case_read_time(line, from, previous) : 0;
    if (!window || *window)
        read.until = window ? case_read_time(line, window, *from ? read.from : previous) : read.from;
    if (read.until < read.from)
        words_fail(line, "the window ends before it begins");

    words copy = words_copy(line);
    read.text = words_rest(&copy);
    read.pattern = pattern_parse(line);
    line->failed |= copy.failed;
    case_expectation *added = line->failed ? NULL : words_allocated(line, list_add(&test->expectations));
    if (added)
        *added = read;
}

static void read_condition(test_case *test, ghost_time time, words *line)
{
    static const char *const set[] = {"set", NULL};
    case_condition read = {.time = time, .lag = CASE_DEFAULT_LAG};
    read.peer = words_id(line, words_optional(line));
    words_choice(line, words_next(line, "'set'"), set);
    words_yes_option(line, "deaf", &read.deaf);
    const char *text = words_option(line, "lag");
    if (text)
        read.lag = words_duration(line, text, 0, CASE_MAX_TIME);
    if ((text = words_option(line, "ack"))) {
        read.ack = (case_ack)words_choice(line, words_split(line, &text, "-"), case_ack_names);
        read.below = text ? words_u32(line, text) : 0;
    }
    if ((text = words_option(line, "origin"))) {
        read.origin = words_id(line, text);
        if (read.ack == CASE_ACK_NEWEST)
            words_fail(line, "with 'origin', ack is received, hold or keep");
    }
    if (test->conditions.count && time < test->conditions.items[test->conditions.count - 1].time)
        words_fail(line, "'set' lines must be in the order of their times");
    case_condition *added = words_allocated(line, list_add(&test->conditions));
    if (added)
        *added = read;
}

static void read_line(test_case *test, words *line)
{
    const char *first = words_next(line, "a word");
    const char *second = words_peek(line) ? words_peek(line) : "";
    if (isalpha((unsigned char)*first)) {
        if (!case_read_header(test, first, line))
            words_fail(line, "a case has no line '%s'", first);
    } else if (isdigit((unsigned char)*second)) {
        read_condition(test, words_duration(line, first, 0, CASE_MAX_TIME), line);
    } else if (strcmp(second, "do") == 0) {
        words_optional(line);
        case_read_command(test, words_duration(line, first, 0, CASE_MAX_TIME), line);
    } else {
        case_read_expectation(test, first, 0, line);
    }
}

static bool read_lines(test_case *test, text_file *file, error_line *error)
{
    for (text_line text; text_file_next(file, &text);) {
        words line = words_of_line(&text, &test->memory, error);
        read_line(test, &line);
        if (!words_finish(&line))
            text_file_fail(file, "%s", error->text);
    }
    return text_file_close(file);
}

bool case_add_expectation(test_case *test, const char *line, error_line *error)
{
    text_file *file = text_file_open_memory("expectation", line, strlen(line), error);
    return file && read_lines(test, file, error);
}

bool case_is_complete(const test_case *test, error_line *error)
{
    const char *missing = NULL;
    if (!test->title || !*test->title)
        missing = "title";
    else if (!test->subject.address.port)
        missing = "as ID ADDRESS";
    else if (!test->subject.bootstrap.port)
        missing = "bootstrap ADDRESS";
    else if (!test->subject.game_id)
        missing = "game_id";
    else if (!test->end)
        missing = "end";
    if (missing)
        return error_set(error, "it has no line '%s'", missing);
    if (test->commands.count && test->commands.items[test->commands.count - 1].time > test->end)
        return error_set(error, "a command comes after the end");
    for (size_t i = 0; i < test->expectations.count; i++) {
        const case_expectation *each = &test->expectations.items[i];
        if (each->from > test->end || (each->until != GHOST_NEVER && each->until > test->end))
            return error_set(error, "the window of '%s' goes past the end", each->text);
        if (!test->tests.count && !each->pattern->has_requirement && !each->pattern->is_precondition)
            return error_set(error, "it has no line 'tests', so '%s' has no requirement", each->text);
    }
    return true;
}

bool case_read_text(test_case *test, const char *path, error_line *error)
{
    text_file *file = text_file_open(path, error);
    if (!file)
        return false;
    text_file_read_version(file, "ghost-case", CASE_VERSION, NULL);
    if (!read_lines(test, file, error))
        return false;
    case_derive_needs(test);
    return case_is_complete(test, error) || error_prefix(error, "%s", path);
}
