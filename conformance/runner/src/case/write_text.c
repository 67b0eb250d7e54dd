/* Writes the readable file of a case. */
#include "case/lines.h"
#include "support/address.h"
#include "support/parse.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    TIME_COLUMN = 19,
    WINDOW_TEXT_SIZE = 2 * DURATION_TEXT_SIZE + 2,
    SHORTEST_RUN = 12
};

static bool is_plain_word(wire_bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if (!isalnum(bytes.data[i]) && bytes.data[i] != '-')
            return false;
    return bytes.size < 2 || memcmp(bytes.data, "0x", 2) != 0;
}

static void write_bytes(FILE *out, wire_bytes bytes)
{
    bool is_run = bytes.size >= SHORTEST_RUN && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0;
    wire_bytes unit = {bytes.data, is_run ? 1 : bytes.size};
    bool is_plain = is_plain_word(unit);
    fputs(is_plain ? " " : " 0x", out);
    for (size_t i = 0; i < unit.size; i++)
        fprintf(out, is_plain ? "%c" : "%02x", unit.data[i]);
    if (is_run)
        fprintf(out, "*%zu", bytes.size);
}

static void write_command(FILE *out, const judge_command *command)
{
    char text[SET_TEXT_SIZE];
    fputs(case_command_names[command->kind], out);
    if (command->kind == JUDGE_DO_MOVE || command->kind == JUDGE_DO_CELL)
        fprintf(out, " %s", format_point(command->point, text));
    if (command->kind == JUDGE_DO_TEAM || command->kind == JUDGE_DO_TOGETHER)
        fprintf(out, " %s", format_ids(command->peers.ids, command->peers.count, text));
    if (command->kind == JUDGE_DO_DIGEST || command->kind == JUDGE_DO_TOGETHER)
        fprintf(out, " %" PRIu32, command->frame);
    if (command->data.size)
        write_bytes(out, command->data);
}

char *case_format_command(const judge_command *command)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    write_command(out, command);
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}

/* In quotes if it would not come back as it is. */
static void write_sentence(FILE *out, const char *keyword, const char *text)
{
    bool quoted = strpbrk(text, "\"#") != NULL;
    fprintf(out, "%s %s", keyword, quoted ? "\"" : "");
    for (; *text; text++) {
        if (quoted && (*text == '"' || *text == '\\'))
            fputc('\\', out);
        fputc(iscntrl((unsigned char)*text) ? ' ' : *text, out);
    }
    fputs(quoted ? "\"\n" : "\n", out);
}

static void write_game(FILE *out, const ghost_game *game)
{
    fputs("game", out);
    for (size_t i = 0; i < WIRE_GAME_FIELDS; i++) {
        const wire_game_field *field = &ghost_wire_game_fields[i];
        uint32_t value = ghost_wire_game_get(game, field);
        uint32_t usual =
            field->offset == offsetof(ghost_game, boot_radius) ? 2 * game->radius : field->standard;
        if (value != usual || i == 0)
            fprintf(out, " %s=%" PRIu32, field->name, value);
    }
    fputc('\n', out);
}

static void write_ghost(FILE *out, const wire_ghost_parameters *ghost)
{
    char text[DURATION_TEXT_SIZE];
    fprintf(out, "ghost threshold=%s",
            ghost->threshold ? format_duration(ghost->threshold, text) : "default");
    fprintf(out, " max_wait=%s", ghost->max_wait ? format_duration(ghost->max_wait, text) : "default");
    if (ghost->reveal_wait)
        fprintf(out, " reveal_wait=%s", format_duration(ghost->reveal_wait, text));
    fprintf(out, " window=%u\n", ghost->window);
}

static void write_subject(FILE *out, const test_case *test)
{
    const judge_subject *subject = &test->subject;
    char text[ADDRESS_TEXT_SIZE];
    if (subject->is_server)
        fprintf(out, "as server %s\n", address_format(&subject->address, text));
    else
        fprintf(out, "as %u %s\n", test->id, address_format(&subject->address, text));
    fprintf(out, "bootstrap %s\n", address_format(&subject->bootstrap, text));
    fprintf(out, "trust %s\n", case_trust_names[subject->trust]);
    if (test->server_key_flip.bits)
        fprintf(out, "server_key given alter=%d:0x%02x\n", test->server_key_flip.offset,
                test->server_key_flip.bits);
    else if (subject->has_server_key)
        fputs("server_key given\n", out);
    fprintf(out, "game_id 0x%08" PRIx32 "\n", subject->game_id);
    write_game(out, &subject->game);
    if (subject->plays_ghost)
        write_ghost(out, &subject->ghost);
    if (subject->has_cell)
        fprintf(out, "cell %s\n", format_point(subject->cell, text));
    fprintf(out, "elapsed %s%s\n", test->elapsed < 0 ? "-" : "", format_duration(llabs(test->elapsed), text));
    if (test->seed != 1)
        fprintf(out, "seed %" PRIu64 "\n", test->seed);
    fprintf(out, "end %s\n", format_duration(test->end, text));
}

static void write_header(FILE *out, const test_case *test)
{
    fprintf(out, "ghost-case %d\n", CASE_VERSION);
    write_sentence(out, "title", test->title ? test->title : "Untitled");
    for (size_t i = 0; i < test->notes.count; i++)
        write_sentence(out, "note", test->notes.items[i]);
    for (size_t aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (!test->kept[aspect])
            continue;
        fputs("keep ", out);
        write_sentence(out, case_aspect_names[aspect], test->kept[aspect]);
    }
    fputs("tests", out);
    for (size_t i = 0; i < test->tests.count; i++)
        fprintf(out, " %s", requirements[test->tests.items[i]].id);
    fputs("\nneeds", out);
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
        if (test->needs >> feature & 1)
            fprintf(out, " %s", case_feature_names[feature]);
    fputc('\n', out);
    write_subject(out, test);
}

static char *format_window(ghost_time from, ghost_time until, char out[WINDOW_TEXT_SIZE])
{
    char first[DURATION_TEXT_SIZE];
    char last[DURATION_TEXT_SIZE];
    snprintf(out, WINDOW_TEXT_SIZE, "%s%s%s", format_duration(from, first), until == from ? "" : "..",
             until == from || until == GHOST_NEVER ? "" : format_duration(until, last));
    return out;
}

static void write_window(FILE *out, ghost_time from, ghost_time until)
{
    char text[WINDOW_TEXT_SIZE];
    fprintf(out, "%-*s ", TIME_COLUMN, format_window(from, until, text));
}

char *case_format_expectation(const case_expectation *expectation, char *out, size_t capacity)
{
    char text[WINDOW_TEXT_SIZE];
    snprintf(out, capacity, "%-*s %s", TIME_COLUMN,
             format_window(expectation->from, expectation->until, text), expectation->text);
    return out;
}

static void write_condition(FILE *out, const case_condition *condition)
{
    char text[DURATION_TEXT_SIZE];
    write_window(out, condition->time, condition->time);
    if (condition->origin) {
        fprintf(out, "%u set origin=%u ack=%s\n", condition->peer, condition->origin,
                case_ack_names[condition->ack]);
        return;
    }
    fprintf(out, "%u set deaf=%s lag=%s ack=%s", condition->peer, condition->deaf ? "yes" : "no",
            format_duration(condition->lag, text), case_ack_names[condition->ack]);
    if (condition->below)
        fprintf(out, "-%" PRIu32, condition->below);
    fputc('\n', out);
}

void case_write_text(const test_case *test, FILE *out)
{
    write_header(out, test);
    for (size_t i = 0; i < test->expectations.count; i++) {
        const case_expectation *each = &test->expectations.items[i];
        fputs(i ? "" : "\n", out);
        write_window(out, each->from, each->until);
        fprintf(out, "%s\n", each->text);
    }
    for (size_t i = 0; i < test->commands.count; i++) {
        const case_command *each = &test->commands.items[i];
        fputs(i ? "" : "\n", out);
        write_window(out, each->time, each->time);
        fputs("do ", out);
        write_command(out, &each->command);
        fputs(each->is_untimely ? " turn=no\n" : "\n", out);
    }
    for (size_t i = 0; i < test->conditions.count; i++) {
        fputs(i ? "" : "\n", out);
        write_condition(out, &test->conditions.items[i]);
    }
}
