/* ghost-conform why: tells one peer's story. */
#include "why.h"

#include "commands.h"
#include "support/output.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char command_name[] = "ghost-conform why";

enum {
    /* Messages that an outage has held up still have this long to show what their origin was doing. */
    HINDSIGHT = 7000000,
    MOST_OF_A_KIND = 200
};

typedef struct why_run {
    reading_settings reading;
    const char *json_path;
    int64_t peer;
    bool has_peer, out_of_memory;
    size_t undiagnosed;                           /* no drop before this entry waits for its cause */
    uint64_t violations_of[REQUIREMENT_COUNT][2]; /* by others, and by the peer */
    why_story story;
} why_run;

static why_entry *add_entry(why_run *run)
{
    why_story *story = &run->story;
    if (story->count == WHY_MAX_KEPT) {
        story->left_out++;
        return NULL;
    }
    why_entry *entry = calloc(1, sizeof *entry);
    run->out_of_memory |= !entry;
    if (entry)
        story->entries[story->count++] = entry;
    return entry;
}

static bool names_peer(const char *text, ghost_peer_id peer)
{
    char name[16];
    size_t length = (size_t)snprintf(name, sizeof name, "peer %u", peer);
    for (const char *at = strstr(text, name); at; at = strstr(at + 1, name))
        if (!isdigit((unsigned char)at[length]))
            return true;
    return false;
}

/* Those of the peer, and those of others in how they treat it. */
static void on_violation(void *context, const judge_violation *violation)
{
    why_run *run = context;
    if (violation->peer != run->peer && !names_peer(violation->message, run->story.peer))
        return;
    /* One fault can be proved in every frame, and must not crowd out the story. */
    if (++run->violations_of[violation->requirement][violation->peer == run->peer] > MOST_OF_A_KIND) {
        run->story.left_out++;
        return;
    }
    why_entry *entry = add_entry(run);
    if (entry) {
        entry->is_violation = true;
        entry->violation = *violation;
    }
}

static void on_event(void *context, const judge_event *event)
{
    why_run *run = context;
    bool is_routine = event->kind == JUDGE_RELAYING || event->kind == JUDGE_SKIP;
    if ((event->peer != run->peer && event->subject != run->peer) || is_routine)
        return;
    why_entry *entry = add_entry(run);
    if (entry)
        entry->event = *event;
}

static void on_drop(void *context, const why_game *game, ghost_peer_id dropper, const wire_grounds *drop)
{
    why_run *run = context;
    for (size_t i = run->undiagnosed; i < run->story.count; i++) {
        why_entry *entry = run->story.entries[i];
        const judge_event *event = &entry->event;
        if (why_is_drop(&run->story, entry) && !entry->has_grounds && event->game == game->id &&
            event->peer == dropper && event->frame == drop->frame) {
            entry->has_grounds = true;
            entry->grounds = *drop;
        }
    }
}

static void diagnose(why_run *run, bool is_over)
{
    why_story *story = &run->story;
    bool is_waiting = false;
    for (size_t i = run->undiagnosed; i < story->count; i++) {
        why_entry *entry = story->entries[i];
        if (why_is_drop(story, entry) && !entry->is_diagnosed) {
            const why_game *game = why_traffic_game(&story->traffic, entry->event.game);
            if (is_over || !game || wire_signed(game->now - (uint32_t)entry->event.game_time) > HINDSIGHT)
                why_diagnose(story, entry);
            else
                is_waiting = true;
        }
        if (!is_waiting)
            run->undiagnosed = i + 1;
    }
}

static bool after_frame(void *context, const capture_frame *frame, error_line *error)
{
    why_run *run = context;
    if (frame->content == CAPTURE_UDP && !why_traffic_observe(&run->story.traffic, &frame->udp))
        run->out_of_memory = true;
    if (frame->number % 16 == 0)
        diagnose(run, false);
    return !run->out_of_memory || error_set(error, "out of memory");
}

static bool is_in_capture(why_story *story, error_line *error)
{
    char list[256] = "";
    size_t length = 0;
    judge_peer_report report;
    bool found = story->count;
    for (size_t i = 0; i < story->traffic.game_count; i++)
        found |= story->traffic.games[i]->has_peer;
    for (size_t i = 0; !found && judge_get_peer(story->input.engine, i, &report); i++) {
        found = report.peer == story->peer;
        if (report.peer != WIRE_SERVER && length < sizeof list - 16)
            length += (size_t)snprintf(list + length, sizeof list - length, "%s%u", length ? ", " : "",
                                       report.peer);
    }
    return found || error_set(error, "%s: peer %u is not in this capture%s%s%s", reading_name(&story->input),
                              story->peer, length ? "; it has " : "", list,
                              length >= sizeof list - 16 ? " and more" : "");
}

static bool spares_the_inputs(const why_run *run, error_line *error)
{
    const reading_settings *input = &run->reading;
    if (!run->json_path || strcmp(run->json_path, "-") == 0)
        return true;
    bool overwrites =
        output_is_same_file(run->json_path, strcmp(input->path, "-") == 0 ? "/dev/stdin" : input->path);
    for (size_t i = 0; i < input->key_logs.count; i++)
        overwrites |= output_is_same_file(run->json_path, input->key_logs.items[i]);
    return !overwrites || error_set(error, "%s is an input, and would be overwritten", run->json_path);
}

static int tell_story(why_run *run)
{
    why_story *story = &run->story;
    error_line error;
    if (!run->has_peer)
        return error_reportf(command_name, "--peer ID is needed; `ghost-conform check FILE` lists the peers");
    story->peer = story->traffic.peer = (ghost_peer_id)run->peer;
    story->traffic.on_drop = on_drop;
    story->traffic.context = run;
    run->reading.after_frame = after_frame;
    run->reading.callbacks =
        (judge_settings){.context = run, .on_violation = on_violation, .on_event = on_event};
    if (!spares_the_inputs(run, &error) || !reading_open(&story->input, &run->reading, &error))
        return error_report(command_name, &error);
    story->traffic.keys = story->input.keys;
    if (!reading_run(&story->input, &error))
        return error_report(command_name, &error);
    if (!reading_found_traffic(&story->input)) {
        error_reportf(command_name, "%s: no Ghost/I3P traffic was found", reading_name(&story->input));
        return CONFORM_NO_TRAFFIC;
    }
    if (!is_in_capture(story, &error))
        return error_report(command_name, &error);
    diagnose(run, true);
    why_print(run->json_path && strcmp(run->json_path, "-") == 0 ? stderr : stdout, story);
    if (run->json_path && !why_write_json(run->json_path, story, &error))
        return error_report(command_name, &error);
    for (size_t i = 0; i < story->count; i++)
        if (story->entries[i]->is_violation)
            return CONFORM_VIOLATION;
    return CONFORM_CLEAN;
}

static int parse_and_run(why_run *run, int argc, char **argv)
{
    const option_spec options[] = {
        {"peer", 'p', "ID", "whose story to tell", .integer = &run->peer, .min = 1, .max = WIRE_MAX_ID,
         .given = &run->has_peer},
        {"keys", 'k', "FILE", "a key log, to pass over forged datagrams; may be repeated",
         .list = &run->reading.key_logs},
        {"json", 0, "FILE", "write the story as JSON; - for standard output", .text = &run->json_path},
        {0},
    };
    const command_spec spec = {
        .name = command_name,
        .operands = "FILE|-",
        .summary = "Tells one peer's story from a capture: who dropped it, when, on what numbers, and why.",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
        .epilogue =
            "Exit status: 0 the story holds no violation, 1 it holds one, 2 a wrong call, an unreadable\n"
            "file or an absent peer, 3 no Ghost/I3P traffic.",
    };
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    run->reading.path = arguments.operands[0];
    return tell_story(run);
}

int why_command(int argc, char **argv)
{
    why_run *run = calloc(1, sizeof *run);
    if (!run)
        return error_reportf(command_name, "out of memory");
    int status = parse_and_run(run, argc, argv);
    reading_close(&run->story.input);
    why_traffic_release(&run->story.traffic);
    while (run->story.count)
        free(run->story.entries[--run->story.count]);
    free(run);
    return status;
}
