/* From the engine's tallies to the verdict of `check`. */
#include "check/result.h"

#include "trace/trace.h"

#include <strings.h>

bool check_judges_peer(const check_result *result, ghost_peer_id peer)
{
    return !result->has_only_peer || peer == result->only_peer;
}

static bool in_level(size_t id, const char *level)
{
    return requirements[id].is_must && strcasecmp(requirements[id].level, level) == 0;
}

bool check_can_require(const char *name, error_line *error)
{
    requirement_id id;
    if (requirement_find(name, &id))
        return requirements[id].is_must ||
               error_set(error, "--require: %s is not a MUST, and is not judged", name);
    for (size_t other = 0; other < REQUIREMENT_COUNT; other++)
        if (in_level(other, name))
            return true;
    return error_set(error,
                     "--require: '%s' is neither a requirement's id nor a level (i3p, bootstrap, keyed, "
                     "signed, ghost, teams, cells)",
                     name);
}

/* No one game meets every situation, and some rules show in no capture. So a level needs some MUST to have
 * held, and none that a better capture could confirm to be undecidable. */
static bool level_is_met(const check_result *result, const char *level, error_line *why)
{
    bool held = false;
    size_t undecided = 0;
    error_set(why, "level %s is required, and this capture cannot decide", level);
    for (size_t id = 0; id < REQUIREMENT_COUNT; id++) {
        judge_outcome outcome = judge_outcome_of(&result->tallies[id]);
        held |= in_level(id, level) && outcome >= JUDGE_HELD;
        if (in_level(id, level) && outcome == JUDGE_UNDECIDABLE &&
            judge_capture_can_confirm((requirement_id)id))
            error_set(why, "%s%s %s", why->text, undecided++ ? "," : "", requirements[id].id);
    }
    if (!held && !undecided)
        error_set(why, "level %s is required, and this capture exercises none of it", level);
    return held && !undecided;
}

static bool is_met(const check_result *result, const char *name, error_line *why)
{
    requirement_id id;
    if (!requirement_find(name, &id))
        return level_is_met(result, name, why);
    judge_outcome outcome = judge_outcome_of(&result->tallies[id]);
    return outcome >= JUDGE_HELD ||
           error_set(why, "%s is required, and this capture %s it", requirements[id].id,
                     outcome == JUDGE_UNDECIDABLE ? "cannot decide" : "does not exercise");
}

check_gap check_gap_of(const check_result *result, requirement_id id)
{
    bool is_required = false;
    for (size_t i = 0; i < result->required->count; i++)
        is_required |= in_level(id, result->required->items[i]);
    judge_outcome outcome = judge_outcome_of(&result->tallies[id]);
    if (!is_required || outcome >= JUDGE_HELD)
        return CHECK_NO_GAP;
    if (!judge_capture_can_confirm(id))
        return CHECK_NEEDS_RUN;
    return outcome == JUDGE_UNDECIDABLE ? CHECK_NOT_DECIDED : CHECK_NOT_EXERCISED;
}

static void find_why_undecided(check_result *result)
{
    const ghost_peer_id *only = result->has_only_peer ? &result->only_peer : NULL;
    char line[TRACE_LINE_SIZE];
    while (result->undecided_count < CHECK_MAX_CAUSES &&
           trace_too_little_evidence(judge_trace(result->input.engine), only, result->undecided_count, line))
        error_set(&result->undecided[result->undecided_count++], "%s", line);
    bool is_decided = false;
    for (size_t id = 0; id < REQUIREMENT_COUNT; id++)
        is_decided |= judge_outcome_of(&result->tallies[id]) >= JUDGE_HELD;
    if (!is_decided && !result->undecided_count && (result->peer_count || !only))
        error_set(&result->undecided[result->undecided_count++], "the capture decides no requirement%s",
                  judge_get_totals(result->input.engine).unauthentic ? "; the key log may hold the wrong key"
                                                                     : "");
}

static void add_tallies(check_result *result)
{
    judge_peer_report peer;
    for (size_t index = 0; judge_get_peer(result->input.engine, index, &peer); index++) {
        if (!check_judges_peer(result, peer.peer))
            continue;
        result->peer_count++;
        for (size_t id = 0; id < REQUIREMENT_COUNT; id++) {
            result->tallies[id].held += peer.tallies[id].held;
            result->tallies[id].violated += peer.tallies[id].violated;
            result->tallies[id].undecidable += peer.tallies[id].undecidable;
        }
    }
}

void check_conclude(check_result *result)
{
    add_tallies(result);
    const check_request *request = result->request;
    for (size_t i = 0; request && i < request->unmet_count; i++)
        result->unmet[result->unmet_count++] = request->unmet[i];
    if (!result->failed && request && request->failure) {
        result->failed = true;
        result->failure = *request->failure;
    }
    if (!result->failed && judge_failure(result->input.engine)) {
        result->failed = true;
        error_set(&result->failure, "%s", judge_failure(result->input.engine));
    }
    bool has_traffic = reading_found_traffic(&result->input);
    if (has_traffic)
        find_why_undecided(result);
    if (has_traffic && !result->peer_count && !result->undecided_count && !result->failed) {
        result->failed = true;
        error_set(&result->failure, "%s: peer %d is not in this capture", reading_name(&result->input),
                  result->only_peer);
    }
    for (size_t i = 0; has_traffic && i < result->required->count; i++)
        if (!is_met(result, result->required->items[i], &result->unmet[result->unmet_count]))
            result->unmet_count++;

    /* A violation stays proven, whatever went wrong after it. */
    if (result->violation_count)
        result->verdict = CHECK_FAIL;
    else if (result->failed)
        result->verdict = CHECK_ERROR;
    else if (!has_traffic)
        result->verdict = CHECK_NO_TRAFFIC;
    else if (result->undecided_count && !result->unmet_count)
        result->verdict = CHECK_UNDECIDED;
    else
        result->verdict = result->unmet_count ? CHECK_FAIL : CHECK_PASS;
}

const char *check_verdict_name(const check_result *result)
{
    static const char *const names[] = {[CHECK_PASS] = "pass",
                                        [CHECK_FAIL] = "fail",
                                        [CHECK_ERROR] = "error",
                                        [CHECK_NO_TRAFFIC] = "no-traffic",
                                        [CHECK_UNDECIDED] = "undecided"};
    return names[result->verdict];
}

const char *check_outcome_name(judge_outcome outcome)
{
    static const char *const names[] = {[JUDGE_NOT_EXERCISED] = "not-exercised",
                                        [JUDGE_UNDECIDABLE] = "undecidable",
                                        [JUDGE_HELD] = "held",
                                        [JUDGE_VIOLATED] = "violated"};
    return names[outcome];
}
