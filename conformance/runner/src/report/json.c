#include "runner/report.h"
#include "support/json_build.h"
#include "support/output.h"

static json_t *failure_json(const play_result *result, const play_failure *failure)
{
    json_t *evidence = json_array();
    for (size_t i = 1; i < PLAY_FAILURE_PACKETS; i++)
        if (failure->packets[i])
            json_append(&evidence, json_integer((json_int_t)failure->packets[i]));
    const requirement *broken = &requirements[failure->requirement];
    return json_pack("{ss ss ss ss sI sI so sb}", "requirement", broken->id, "text", broken->text, "message",
                     failure->message, "source", failure->from_rules ? "rules" : "expectation", "time",
                     (json_int_t)failure->time, "packet", (json_int_t)play_failure_place(result, failure),
                     "evidence", evidence, "consequence", report_is_consequence(result, failure));
}

static json_t *case_json(const report_case *entry)
{
    const play_result *result = &entry->result;
    json_t *tests = json_array();
    json_t *violations = json_array();
    for (size_t i = 0; i < entry->test_count; i++)
        json_append(&tests, json_string(requirements[entry->tests[i]].id));
    for (size_t i = 0; i < result->failures.count; i++)
        json_append(&violations, failure_json(result, &result->failures.items[i]));
    json_t *object = json_pack(
        "{ss ss so ss sb so ss* ss* ss* ss* ss*}", "name", entry->name, "title", entry->title, "requirements",
        tests, "verdict", play_verdict_names[result->verdict], "known_failure", entry->is_known_failure,
        "violations", violations, "reason", *result->reason.text ? result->reason.text : NULL, "stderr",
        result->log, "capture", entry->capture, "rerun", entry->rerun, "information", entry->information);
    if (entry->cause)
        json_put(&object, "cause", json_integer((json_int_t)entry->cause - 1));
    if (result->situation_avoided)
        json_put(&object, "avoided", json_true());
    if (entry->extra && json_object_update_missing(object, entry->extra) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

static json_t *requirements_json(const report *results)
{
    json_t *list = json_array();
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++) {
        play_verdict verdict = report_requirement(results, id);
        if (requirements[id].is_must)
            json_append(&list,
                        json_pack("{ss ss ss}", "id", requirements[id].id, "level", requirements[id].level,
                                  "verdict",
                                  verdict == PLAY_VERDICT_COUNT ? "untested" : play_verdict_names[verdict]));
    }
    return list;
}

static json_t *cause_json(const report_cause *cause)
{
    const report_case *example = cause->example;
    bool is_failure = cause->requirement != REQUIREMENT_COUNT;
    json_t *also = json_array();
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++)
        if (cause->also[id])
            json_append(&also, json_string(requirements[id].id));
    return json_pack("{ss? ss sI ss so sb ss?}", "requirement",
                     is_failure ? requirements[cause->requirement].id : NULL, "message",
                     report_cause_message(cause), "cases", (json_int_t)cause->case_count, "example",
                     example->name, "also", also, "only_transformed", cause->needs_transformation,
                     "transformation", cause->transformation);
}

bool report_write_json(const report *results, const char *path, error_line *error)
{
    static const char *const total_keys[] = {
        "pass", "fail", "unsupported", "error", "known_failure", "unexpected_pass", "avoided"};
    json_t *features = json_array();
    json_t *totals = json_object();
    json_t *unmet = json_array();
    json_t *causes = json_array();
    json_t *cases = json_array();
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
        if (results->features >> feature & 1)
            json_append(&features, json_string(case_feature_names[feature]));
    for (report_standing standing = 0; standing < STANDING_COUNT; standing++)
        json_put(&totals, total_keys[standing], json_integer((json_int_t)report_count(results, standing)));
    for (size_t i = 0; i < results->unmet.count; i++)
        json_append(&unmet, json_string(results->unmet.items[i].text));
    for (size_t i = 0; i < results->cases.count; i++)
        json_append(&cases, case_json(&results->cases.items[i]));
    list_each(const report_cause, cause, &results->causes)
        json_append(&causes, cause_json(cause));
    json_t *whole =
        json_pack("{ss si si ss ss s{ss ss so} ss so so so so so}", "format", "ghost-conform-run",
                  "report_version", REPORT_VERSION, "spec_version", WIRE_VERSION, "suite_version",
                  GHOST_VERSION_STRING, "verdict", play_verdict_names[report_verdict(results)],
                  "implementation", "name", results->implementation, "command", results->command, "features",
                  features, "time", results->udp ? "real" : "virtual", "totals", totals, "unmet", unmet,
                  "causes", causes, "cases", cases, "requirements", requirements_json(results));
    bool written = output_json(path, whole, error);
    json_decref(whole);
    return written;
}
