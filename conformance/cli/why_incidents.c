#include "why_incidents.h"

#include "support/json_build.h"
#include "support/output.h"
#include "support/safe_text.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_PRINTED = 20
};

static filter_text filter_of(const why_output *output, const incident *which)
{
    return incident_filter(which, output->input->settings->files, output->input->first_ns);
}

static void print_incident(const why_output *output, const incident *which, size_t rank)
{
    FILE *out = output->text;
    fprintf(out, "%zu. %s\n    From %s to %s", rank, which->headline, format_moment(which->start).text,
            format_moment(which->end).text);
    if (output->names_games)
        fprintf(out, " of game %08" PRIx32, which->game);
    for (size_t i = 0; i < which->packet_count && i < 6; i++)
        fprintf(out, "%s%" PRIu64, i ? ", " : "; see packet ", which->packets[i]);
    error_line place;
    if (which->packet_count && reading_place(output->input, which->packets[0], &place))
        fprintf(out, "\n    Packet %" PRIu64 " is %s", which->packets[0], place.text);
    fprintf(out, "\n    CAUSE %s: %s\n    Filter: %s\n", cause_name(which->diagnosis.cause),
            which->diagnosis.text, filter_of(output, which).text);
    char *command = incident_replay_command(which, output->input->settings->files);
    if (command) {
        fputs("    Replay: ", out);
        safe_text_write(out, command, strlen(command), false);
        fputc('\n', out);
    }
    free(command);
}

void why_print_ranking(const why_output *output, const capture_survey *survey)
{
    size_t count = survey->incidents.count;
    error_line reason;
    if (!count && (*output->input->damage.text ||
                   survey_too_little_evidence(survey, output->input->engine, 0, &reason)))
        fputs("No incident was found, but the capture shows too little to call the game healthy.\n",
              output->text);
    else if (!count)
        fprintf(output->text, "%s shows a healthy game: no stutter, boot, gap, timeout, ban or violation.\n",
                output->has_span ? "That span of time" : "This capture");
    else
        fprintf(output->text, count == 1 ? "%zu incident:\n" : "%zu incidents, worst first:\n", count);
    for (size_t i = 0; i < count && i < MOST_PRINTED; i++) {
        fputc('\n', output->text);
        print_incident(output, &survey->incidents.items[i], i + 1);
    }
    if (count > MOST_PRINTED)
        fprintf(output->text, "\n%zu lesser ones are in --json; or narrow it with --from and --to.\n",
                count - MOST_PRINTED);
    if (survey->left_out)
        fprintf(output->text, "\nLeft out: %" PRIu64 " later waits and drops, beyond the limit.\n",
                survey->left_out);
}

json_t *why_game_json(uint32_t game)
{
    return json_sprintf("%08" PRIx32, game);
}

json_t *why_peer_json(ghost_peer_id peer)
{
    return peer ? json_integer(peer) : json_null();
}

static json_t *moment_json(moment when)
{
    return json_pack("{sI sI so}", "packet", (json_int_t)when.packet, "capture_time_us",
                     (json_int_t)when.capture_us, "game_time_us",
                     when.game_us == MOMENT_NO_GAME_TIME ? json_null() : json_integer(when.game_us));
}

static json_t *incident_json(const why_output *output, const incident *which)
{
    const diagnosis *found = &which->diagnosis;
    json_t *victims = json_array();
    json_t *packets = json_array();
    for (size_t i = 0; i < which->victim_count; i++)
        json_append(&victims, json_integer(which->victims[i]));
    for (size_t i = 0; i < which->packet_count; i++)
        json_append(&packets, json_integer((json_int_t)which->packets[i]));
    char *command = incident_replay_command(which, output->input->settings->files);
    json_t *object = json_pack("{so ss ss ss ss ss so so}", "game", why_game_json(which->game), "kind",
                               incident_kind_name(which->kind), "headline", which->headline, "cause",
                               cause_name(cause_family(found->cause)), "exact_cause",
                               cause_name(found->cause), "explanation", found->text, "culprit",
                               why_peer_json(found->culprit), "other", why_peer_json(found->other));
    json_put(&object, "loss", found->loss > 0 ? json_real(found->loss) : json_null());
    json_put(&object, "victims", victims);
    json_put(&object, "start", moment_json(which->start));
    json_put(&object, "end", moment_json(which->end));
    json_put(&object, "packets", packets);
    json_put(&object, "drops", json_integer((json_int_t)which->drops));
    json_put(&object, "violations", json_integer((json_int_t)which->violations));
    json_put(&object, "waits", json_integer((json_int_t)which->waits));
    json_put(&object, "waited_us", json_integer(which->waited_us));
    json_put(&object, "longest_wait_us", json_integer(which->longest_wait_us));
    json_put(&object, "filter", json_string(filter_of(output, which).text));
    json_t *replay = command ? json_string(command) : NULL;
    json_put(&object, "replay", replay ? replay : json_null());
    free(command);
    return object;
}

json_t *why_incidents_json(const why_output *output, const capture_survey *survey)
{
    json_t *list = json_array();
    list_each(const incident, which, &survey->incidents)
        json_append(&list, incident_json(output, which));
    return list;
}

bool why_write_ranking(const char *path, const why_output *output, const capture_survey *survey,
                       error_line *error)
{
    json_t *undecided = json_array();
    if (*output->input->damage.text)
        json_append(&undecided, json_string(output->input->damage.text));
    error_line line;
    for (size_t i = 0; survey_too_little_evidence(survey, output->input->engine, i, &line); i++)
        json_append(&undecided, json_string(line.text));
    json_t *report = json_pack("{si so sI so}", "version", WHY_JSON_VERSION, "incidents",
                               why_incidents_json(output, survey), "left_out", (json_int_t)survey->left_out,
                               "undecided", undecided);
    bool is_written = output_json(path, report, error);
    json_decref(report);
    return is_written;
}
