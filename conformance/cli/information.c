#include "information.h"

#include "support/output.h"

#include <inttypes.h>
#include <limits.h>

void inform(information *lines, const char *format, ...)
{
    error_line line;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&line, format, arguments);
    va_end(arguments);
    size_t used = strlen(lines->text);
    snprintf(lines->text + used, sizeof lines->text - used, "%s\n", line.text);
}

/* The ids in `set` that are, or are not, in `other`. With a `heading`, they also make a line if there are
 * any. */
static json_t *list_ids(const requirement_set *set, const requirement_set *other, bool is_in,
                        const char *heading, information *lines)
{
    json_t *ids = json_array();
    size_t start = strlen(lines->text);
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++) {
        if (!set->has[id] || other->has[id] != is_in)
            continue;
        size_t used = strlen(lines->text);
        if (heading)
            snprintf(lines->text + used, sizeof lines->text - used, "%s %s", used == start ? heading : "",
                     requirements[id].id);
        json_array_append_new(ids, json_string(requirements[id].id));
    }
    if (lines->text[start])
        inform(lines, ".");
    return ids;
}

bool inform_of_assessment(const assessment *found, const char *when, information *lines, json_t *extra)
{
    const requirement_set *tested = &found->tested;
    const requirement_set *wanted = &found->of_incident;
    json_t *incident_json = json_null();
    bool is_tested = true;
    if (*found->text) {
        inform(lines, "Incident, near packet %" PRIu64 ", at %s: the recorded peer %s.", found->packet, when,
               found->text);
        if (found->played_again_from)
            inform(lines,
                   "The whole recording did not bring it about, so it was played again from nearer by.");
        json_t *met = list_ids(wanted, tested, true, "Put to the test, of the incident:", lines);
        json_decref(list_ids(wanted, tested, false, "Not put to the test, of the incident:", lines));
        is_tested = json_array_size(met) > 0;
        incident_json = json_pack("{sIsIsssoso}", "packet", (json_int_t)found->packet, "game_time",
                                  (json_int_t)found->time, "message", found->text, "requirements",
                                  list_ids(wanted, wanted, true, NULL, lines), "tested", met);
    } else {
        inform(lines, "No incident: no violation, drop, respawn, ban or lasting need to forward.");
    }
    json_decref(
        list_ids(tested, wanted, false, *found->text ? "Also put to the test:" : "Put to the test:", lines));
    json_object_set_new(extra, "tested", list_ids(tested, tested, true, NULL, lines));
    json_object_set_new(extra, "incident", incident_json);
    return is_tested;
}

void inform_of_saved_case(const trial *kept, const char *stem, information *lines, json_t *extra)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.case", stem);
    inform(lines, "Saved %s: %zu datagrams in %.3f s, which this implementation %s.", path,
           kept->test.packets.count, (double)kept->test.end / 1e6,
           kept->result.verdict == PLAY_PASS ? "passes" : "does not pass");
    if (*kept->proof.text)
        inform(lines, "%s", kept->proof.text);
    json_object_set_new(extra, "saved", output_json_text(path));
}
