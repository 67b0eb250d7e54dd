/* ghost-conform check: judges a capture, or live traffic. */
#include "check/result.h"

#include "causes.h"
#include "commands.h"
#include "support/output.h"

#include <stdlib.h>
#include <string.h>

static const char command_name[] = "ghost-conform check";

typedef struct check_run {
    reading_settings reading;
    const char *json_path, *annotate_path;
    option_list required;
    int64_t peer;
    bool show_events, show_table;

    FILE *out;
    annotator *annotations;
    drop_causes causes;
    check_result result;
} check_run;

static void on_violation(void *context, const judge_violation *violation)
{
    check_run *run = context;
    check_result *result = &run->result;
    if (!check_judges_peer(result, violation->peer))
        return;
    result->violation_count++;
    if (result->kept_count < CHECK_MAX_KEPT)
        result->kept[result->kept_count++] = *violation;
    if (++result->violations_of[violation->requirement] <= CHECK_MAX_SHOWN + 1) {
        progress_clear(&result->input.meter);
        check_print_violation(run->out, result, violation);
        error_line place;
        if (result->violations_of[violation->requirement] <= CHECK_MAX_SHOWN &&
            reading_place(&result->input, violation->packet, &place))
            fprintf(run->out, "    That is %s\n", place.text);
        fflush(run->out);
    }
    char name[CHECK_PEER_NAME_SIZE];
    if (run->annotations)
        annotator_note(run->annotations, "VIOLATION of %s by %s: %s", requirements[violation->requirement].id,
                       check_peer_name(violation->peer, name), violation->message);
}

static void on_event(void *context, const judge_event *event)
{
    check_run *run = context;
    if (!check_judges_peer(&run->result, event->peer) && !check_judges_peer(&run->result, event->subject))
        return;
    check_result *result = &run->result;
    bool diverges = event->kind == JUDGE_DIVERGED;
    if (diverges && result->divergence_count++ < CHECK_MAX_DIVERGENCES)
        result->divergences[result->divergence_count - 1] = *event;
    if (run->show_events || (diverges && result->divergence_count <= CHECK_MAX_SHOWN)) {
        progress_clear(&run->result.input.meter);
        check_print_event(run->out, &run->result, event);
        fflush(run->out);
    }
    if (run->annotations)
        annotator_note(run->annotations, "%s", event->message);
}

static bool after_frame(void *context, const capture_frame *frame, error_line *error)
{
    check_run *run = context;
    /* With nobody left to read the findings, a live check would go on for ever. */
    if (ferror(run->out))
        return error_set(error, "the report cannot be written");
    causes_annotate(&run->causes, run->annotations, frame->number,
                    run->result.has_only_peer ? &run->result.only_peer : NULL);
    return !run->annotations || annotator_add_frame(run->annotations, frame, error);
}

static bool is_standard_stream(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static bool call_makes_sense(const check_run *run, error_line *error)
{
    const reading_settings *input = &run->reading;
    if (!input->files.count == !input->interface)
        return error_set(error, "give either capture files (- for standard input) or -i INTERFACE");
    if (input->filter && !input->interface)
        return error_set(error, "--filter needs -i INTERFACE");
    if (run->json_path && run->annotate_path && strcmp(run->json_path, run->annotate_path) == 0)
        return error_set(error, "--json and --annotate cannot both write to %s", run->json_path);
    for (size_t i = 0; i < run->required.count; i++)
        if (!check_can_require(run->required.items[i], error))
            return false;
    return true;
}

static bool begin(check_run *run, error_line *error)
{
    run->out = is_standard_stream(run->json_path) || is_standard_stream(run->annotate_path) ? stderr : stdout;
    run->result.only_peer = (ghost_peer_id)run->peer;
    run->result.required = &run->required;
    run->reading.after_frame = after_frame;
    run->reading.spares_scripted = !run->result.has_only_peer;
    run->reading.callbacks = (judge_settings){
        .context = run,
        .on_violation = on_violation,
        .on_event = on_event,
    };
    if (run->annotate_path)
        causes_find(&run->causes, &run->reading);
    reading *input = &run->result.input;
    if (!reading_open(input, &run->reading, error))
        return false;
    if (run->annotate_path) {
        run->annotations = annotator_open(run->annotate_path, input->source, run->reading.interface, error);
        if (!run->annotations)
            return false;
    }
    reading_print_numbering(run->out, &run->reading);
    if (run->reading.interface)
        fprintf(stderr, "Listening on %s; Ctrl-C ends the check and prints the report.\n",
                reading_name(input));
    return true;
}

static int judge_and_report(check_run *run)
{
    check_result *result = &run->result;
    error_line error;
    if (!call_makes_sense(run, &error) || !begin(run, &error))
        return error_report(command_name, &error);
    result->failed = !reading_run(&result->input, &result->failure);
    if (!annotator_close(run->annotations, result->failed ? NULL : &result->failure))
        result->failed = true;
    check_conclude(result);
    if (run->show_table && result->peer_count)
        check_print_table(run->out, result);
    if (!result->failed || reading_found_traffic(&result->input))
        check_print_summary(run->out, result);
    fflush(run->out);
    if (result->failed)
        error_report(result->request ? result->request->program : command_name, &result->failure);
    if (run->json_path && !check_write_json(run->json_path, result, &error))
        return error_report(command_name, &error);
    static const int statuses[] = {[CHECK_PASS] = CONFORM_CLEAN,
                                   [CHECK_FAIL] = CONFORM_VIOLATION,
                                   [CHECK_ERROR] = CONFORM_ERROR,
                                   [CHECK_NO_TRAFFIC] = CONFORM_NO_TRAFFIC,
                                   [CHECK_UNDECIDED] = CONFORM_UNDECIDED};
    return statuses[result->verdict];
}

static int parse_and_run(check_run *run, int argc, char **argv)
{
    const option_spec options[] = {
        {"interface", 'i', "IFACE", "judge live traffic until Ctrl-C", .text = &run->reading.interface},
        {"filter", 'f', "EXPR", "with -i: a capture filter", .text = &run->reading.filter},
        {"no-promiscuous", 0, NULL, "with -i: leave the interface's mode as it is",
         .flag = &run->reading.is_not_promiscuous},
        {"duration", 0, "TIME", "stop after this long, such as 30s",
         .duration_us = &run->reading.duration_us},
        {"keys", 'k', "FILE", "a key log, to verify MACs; may be repeated", .list = &run->reading.key_logs},
        {"peer", 'p', "ID", "judge this peer alone; 0 is the server", .integer = &run->peer,
         .max = WIRE_MAX_ID, .given = &run->result.has_only_peer},
        {"require", 0, "LEVEL|ID", "also fail unless this was decided; may be repeated",
         .list = &run->required},
        {"events", 'e', NULL, "also print joins, drops, respawns and other events",
         .flag = &run->show_events},
        {"table", 't', NULL, "print each requirement's outcome for each peer", .flag = &run->show_table},
        {"json", 0, "FILE", "write the report as JSON; - for standard output", .text = &run->json_path,
         .output = OUTPUT_REPLACED},
        {"annotate", 0, "OUT", "write the capture again as pcapng, with findings as packet comments",
         .text = &run->annotate_path, .output = OUTPUT_REPLACED},
        {0},
    };
    const command_spec spec = {
        .name = command_name,
        .operands = "[FILE...|-]",
        .summary =
            "Judges a capture (one or more files of pcap or pcapng), or live traffic, against the standard.",
        .options = options,
        .max_operands = OPERANDS_UNLIMITED,
        .epilogue = "Exit status: 0 no violation, 1 a violation or an unmet --require, 2 a wrong call or an\n"
                    "unreadable file, 3 no Ghost/I3P traffic, 4 undecided: too little could be judged.",
    };
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    run->reading.files = path_list_of(&arguments);
    return judge_and_report(run);
}

int check_command(int argc, char **argv)
{
    check_run *run = calloc(1, sizeof *run);
    if (!run)
        return error_reportf(command_name, "out of memory");
    int status = parse_and_run(run, argc, argv);
    causes_release(&run->causes);
    reading_close(&run->result.input);
    free(run);
    return status;
}

int check_on_behalf(const check_request *request)
{
    check_run *run = calloc(1, sizeof *run);
    if (!run)
        return error_reportf(request->program, "out of memory");
    run->reading.files = (path_list){&request->path, 1};
    run->reading.key_logs = (option_list){request->key_log != NULL, {request->key_log}};
    run->json_path = request->json_path;
    run->required = *request->required;
    run->peer = request->peer;
    run->show_table = request->shows_table;
    run->result.has_only_peer = true;
    run->result.request = request;
    int status = judge_and_report(run);
    reading_close(&run->result.input);
    free(run);
    return status;
}
