/* ghost-conform why: tells one peer's story. */
#include "check/reading.h"
#include "commands.h"
#include "support/output.h"
#include "trace/trace.h"
#include "why_report.h"

#include <string.h>

static const char command_name[] = "ghost-conform why";

typedef struct why_run {
    reading_settings reading;
    const char *json_path;
    int64_t peer;
    bool has_peer;
    reading input;
    peer_story *story;
} why_run;

static bool after_frame(void *story, const capture_frame *frame, error_line *error)
{
    return story_end_packet(story, frame->number, error);
}

static bool is_in_capture(why_run *run, error_line *error)
{
    char list[256] = "";
    size_t length = 0;
    judge_peer_report report;
    bool found = story_has_peer(run->story);
    for (size_t i = 0; !found && judge_get_peer(run->input.engine, i, &report); i++) {
        found = report.peer == run->peer;
        if (report.peer != WIRE_SERVER && length < sizeof list - 16)
            length += (size_t)snprintf(list + length, sizeof list - length, "%s%u", length ? ", " : "",
                                       report.peer);
    }
    return found || error_set(error, "%s: peer %u is not in this capture%s%s%s", reading_name(&run->input),
                              run->story->peer, length ? "; it has " : "", list,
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

static bool read_story(why_run *run, error_line *error)
{
    run->story = story_create((ghost_peer_id)run->peer);
    if (!run->story)
        return error_set(error, "out of memory");
    run->reading.after_frame = after_frame;
    run->reading.callbacks = (judge_settings){
        .context = run->story, .on_violation = story_add_violation, .on_event = story_add_event};
    if (!reading_open(&run->input, &run->reading, error))
        return false;
    trace_listen(judge_trace(run->input.engine),
                 &(trace_listener){.context = run->story, .datagram = story_add_datagram});
    return reading_run(&run->input, error);
}

static int tell_story(why_run *run)
{
    error_line error;
    if (!run->has_peer)
        return error_reportf(command_name, "--peer ID is needed; `ghost-conform check FILE` lists the peers");
    if (!spares_the_inputs(run, &error) || !read_story(run, &error))
        return error_report(command_name, &error);
    if (!reading_found_traffic(&run->input)) {
        error_reportf(command_name, "%s: no Ghost/I3P traffic was found", reading_name(&run->input));
        return CONFORM_NO_TRAFFIC;
    }
    if (!is_in_capture(run, &error))
        return error_report(command_name, &error);
    story_end(run->story);
    why_print(run->json_path && strcmp(run->json_path, "-") == 0 ? stderr : stdout, run->story,
              judge_get_totals(run->input.engine).games > 1);
    if (run->json_path && !why_write_json(run->json_path, run->story, &error))
        return error_report(command_name, &error);
    list_each(const story_entry, entry, &run->story->entries)
        if (entry->is_violation)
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
    why_run run = {0};
    int status = parse_and_run(&run, argc, argv);
    reading_close(&run.input);
    story_destroy(run.story);
    return status;
}
