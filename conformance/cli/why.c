/* ghost-conform why: ranks a capture's incidents, or tells one peer's story. */
#include "check/file_clocks.h"
#include "commands.h"
#include "support/output.h"
#include "support/parse.h"
#include "trace/trace.h"
#include "why_incidents.h"
#include "why_report.h"

#include <string.h>

static const char command_name[] = "ghost-conform why";

typedef struct why_run {
    reading_settings reading;
    const char *json_path;
    const char *from, *to;
    int64_t peer;
    reading input;
    file_clocks clocks;
    peer_story *story; /* with a peer */
    capture_survey *survey;
} why_run;

static bool after_frame_of_story(void *story, const capture_frame *frame, error_line *error)
{
    return story_end_packet(story, frame->number, frame->time_ns, error);
}

static bool after_frame_of_survey(void *survey, const capture_frame *frame, error_line *error)
{
    return survey_end_packet(survey, frame->number, frame->time_ns, error);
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

/* A bare number is seconds, as Wireshark's Time column shows them. */
static bool read_time(const char *option, const char *text, int64_t *us, error_line *error)
{
    double seconds;
    if (!text || parse_duration(text, 0, INT64_MAX / 2, us, NULL))
        return true;
    if (!parse_decimal(text, 0, 1e9, &seconds, NULL))
        return error_set(error, "%s takes a time since the first packet, such as 12.5, 800ms or 2min",
                         option);
    *us = (int64_t)(seconds * 1e6 + 0.5);
    return true;
}

static bool read_span(const why_run *run, survey_settings *settings, error_line *error)
{
    if (!read_time("--from", run->from, &settings->from_us, error) ||
        !read_time("--to", run->to, &settings->to_us, error))
        return false;
    return !run->to || settings->to_us > settings->from_us ||
           error_set(error, "--to must be later than --from");
}

static bool read_capture(why_run *run, const survey_settings *settings, error_line *error)
{
    trace_listener listener;
    if (settings->peer) {
        run->story = story_create(settings);
        run->reading.after_frame = after_frame_of_story;
        run->reading.callbacks = (judge_settings){
            .context = run->story, .on_violation = story_add_violation, .on_event = story_add_event};
        listener = (trace_listener){.context = run->story, .datagram = story_add_datagram};
    } else {
        run->survey = survey_create(settings);
        run->reading.after_frame = after_frame_of_survey;
        run->reading.callbacks = (judge_settings){
            .context = run->survey, .on_violation = survey_add_violation, .on_event = survey_add_event};
        listener = (trace_listener){.context = run->survey, .datagram = survey_add_datagram};
    }
    if (!listener.context)
        return error_set(error, "out of memory");
    if (!reading_open(&run->input, &run->reading, error))
        return false;
    trace_listen(judge_trace(run->input.engine), &listener);
    file_clocks_listen(&run->clocks, &run->input);
    return reading_run(&run->input, error);
}

/* False if the capture shows enough. */
static bool print_undecided(FILE *out, const why_run *run, const capture_survey *survey)
{
    error_line line;
    size_t count = 0;
    for (; survey_too_little_evidence(survey, run->input.engine, count, &line); count++)
        fprintf(out, "UNDECIDED: %s\n", line.text);
    return count;
}

static int tell_story(why_run *run, const why_output *output)
{
    error_line error;
    if (!is_in_capture(run, &error) || !story_end(run->story, &error))
        return error_report(command_name, &error);
    why_print(output, run->story);
    print_undecided(output->text, run, run->story->survey);
    if (run->json_path && !why_write_json(run->json_path, output, run->story, &error))
        return error_report(command_name, &error);
    list_each(const story_entry, entry, &run->story->entries)
        if (entry->is_violation)
            return CONFORM_VIOLATION;
    return CONFORM_CLEAN;
}

static int rank_incidents(why_run *run, const why_output *output)
{
    error_line error;
    if (!survey_end(run->survey, &error))
        return error_report(command_name, &error);
    why_print_ranking(output, run->survey);
    for (size_t i = 0; reading_missing_evidence(&run->input, i, &error); i++)
        fprintf(output->text, "Missing evidence: %s\n", error.text);
    bool is_undecided = print_undecided(output->text, run, run->survey);
    if (run->json_path && !why_write_ranking(run->json_path, output, run->survey, &error))
        return error_report(command_name, &error);
    list_each(const incident, which, &run->survey->incidents)
        if (which->violations)
            return CONFORM_VIOLATION;
    return is_undecided && !run->survey->incidents.count ? CONFORM_UNDECIDED : CONFORM_CLEAN;
}

static int explain_capture(why_run *run)
{
    error_line error;
    survey_settings settings = {.peer = (ghost_peer_id)run->peer};
    if (!read_span(run, &settings, &error) || !read_capture(run, &settings, &error))
        return error_report(command_name, &error);
    if (!reading_found_traffic(&run->input)) {
        reading_describe_no_traffic(&run->input, &error);
        error_report(command_name, &error);
        return CONFORM_NO_TRAFFIC;
    }
    const why_output output = {.text = run->json_path && strcmp(run->json_path, "-") == 0 ? stderr : stdout,
                               .input = &run->input,
                               .names_games = judge_get_totals(run->input.engine).games > 1,
                               .has_span = run->from || run->to};
    reading_print_numbering(output.text, &run->reading);
    for (size_t i = 0; file_clocks_warning(&run->clocks, i, &error); i++)
        fprintf(output.text, "%s\n", error.text);
    int status = run->story ? tell_story(run, &output) : rank_incidents(run, &output);
    fflush(output.text);
    return *run->input.damage.text ? error_report(command_name, &run->input.damage) : status;
}

static int parse_and_run(why_run *run, int argc, char **argv)
{
    const option_spec options[] = {
        {"peer", 'p', "ID", "tell this peer's story (default: rank all incidents)", .integer = &run->peer,
         .min = 1, .max = WIRE_MAX_ID},
        {"from", 0, "TIME", "only from this time since the first packet, such as 12.5 or 2min",
         .text = &run->from},
        {"to", 0, "TIME", "only up to this time", .text = &run->to},
        {"keys", 'k', "FILE", "a key log, to pass over forged datagrams; may be repeated",
         .list = &run->reading.key_logs},
        {"json", 0, "FILE", "write the result as JSON; - for standard output", .text = &run->json_path,
         .output = OUTPUT_REPLACED},
        {0},
    };
    const command_spec spec = {
        .name = command_name,
        .operands = "FILE...|-",
        .summary = "Says what went wrong in a capture, worst first, and why; or tells one peer's story.",
        .options = options,
        .min_operands = 1,
        .max_operands = OPERANDS_UNLIMITED,
        .epilogue =
            "Exit status: 0 the result holds no violation, 1 it holds one, 2 a wrong call, an unreadable\n"
            "file or an absent peer, 3 no Ghost/I3P traffic, 4 no incident in a capture that shows too "
            "little.",
    };
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    run->reading.files = path_list_of(&arguments);
    return explain_capture(run);
}

int why_command(int argc, char **argv)
{
    why_run run = {.reading.ends_at_damage = true};
    int status = parse_and_run(&run, argc, argv);
    file_clocks_release(&run.clocks);
    reading_close(&run.input);
    story_destroy(run.story);
    survey_destroy(run.survey);
    return status;
}
