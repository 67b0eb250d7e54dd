/* Groups the cases that went wrong, so that one fault gives one headline. */
#include "runner/report.h"

/* An expectation sees only an effect, and the rules may need a deadline to pass before they can name what led
 * to it. So a finding of the rules that comes this soon after still counts as the earlier. */
enum {
    RULES_LEAD = 250000
};

static ghost_time rank_of_failure(const play_failure *failure)
{
    return failure->time + (failure->from_rules ? 0 : RULES_LEAD);
}

const play_failure *report_first_failure(const play_result *result)
{
    const play_failure *first = NULL;
    list_each(const play_failure, each, &result->failures)
        if (!first || rank_of_failure(each) < rank_of_failure(first))
            first = each;
    return first;
}

bool report_is_consequence(const play_result *result, const play_failure *failure)
{
    const play_failure *first = report_first_failure(result);
    return failure->requirement != first->requirement && rank_of_failure(failure) > rank_of_failure(first);
}

const char *report_transformation(const report_case *entry)
{
    const char *at = strchr(entry->name, '@');
    return at ? at + 1 : NULL;
}

const report_case *report_original(const report *results, const report_case *entry)
{
    size_t size = strcspn(entry->name, "@");
    for (size_t i = 0; entry->name[size] && i < results->cases.count; i++) {
        const report_case *other = &results->cases.items[i];
        if (strncmp(other->name, entry->name, size) == 0 && !other->name[size])
            return other;
    }
    return NULL;
}

static bool awaits_cause(const report_case *entry, report_standing standing)
{
    return !entry->cause && report_standing_of(entry) == standing;
}

/* NULL unless it is violated in this case, and not as a consequence. */
static const play_failure *first_violation_of(const report_case *entry, requirement_id id)
{
    list_each(const play_failure, each, &entry->result.failures)
        if (each->requirement == id && !report_is_consequence(&entry->result, each))
            return each;
    return NULL;
}

static bool violates(const report_case *entry, requirement_id id)
{
    list_each(const play_failure, each, &entry->result.failures)
        if (each->requirement == id)
            return true;
    return false;
}

/* The requirement that comes first in most of the failures that are left; REQUIREMENT_COUNT if none is. A
 * case that was written for it breaks a tie. */
static requirement_id widest_requirement(const report *results)
{
    size_t votes[REQUIREMENT_COUNT + 1] = {0};
    requirement_id widest = REQUIREMENT_COUNT;
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++) {
        list_each(const report_case, entry, &results->cases)
            if (awaits_cause(entry, STANDING_FAILED) && first_violation_of(entry, id))
                votes[id] += results->cases.count + 1 + report_case_tests(entry, id);
        widest = votes[id] > votes[widest] ? id : widest;
    }
    return widest;
}

/* Whether at least half of the cases that violate it have this cause. */
static bool goes_with(const report *results, requirement_id id, size_t cause)
{
    size_t inside = 0;
    size_t outside = 0;
    list_each(const report_case, entry, &results->cases) {
        if (violates(entry, id)) {
            inside += entry->cause == cause;
            outside += awaits_cause(entry, STANDING_FAILED);
        }
    }
    return inside && inside >= outside;
}

/* One fault can break several requirements, and which shows first depends on the case. */
static void gather_failures(report *results, requirement_id lead, size_t cause)
{
    list_each(report_case, entry, &results->cases)
        if (awaits_cause(entry, STANDING_FAILED) && violates(entry, lead))
            entry->cause = cause;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++) {
            if (!goes_with(results, id, cause))
                continue;
            list_each(report_case, entry, &results->cases) {
                if (awaits_cause(entry, STANDING_FAILED) && violates(entry, id)) {
                    entry->cause = cause;
                    has_grown = true;
                }
            }
        }
    }
}

/* A reason starts with the time, where it has one. What the implementation wrote comes after a colon. */
static const char *gist_of(const play_result *result, size_t *size)
{
    const char *text = result->reason.text;
    const char *colon = strstr(text, ": ");
    if (colon && strncmp(text, "at ", 3) == 0)
        text = colon + 2;
    *size = strcspn(text, ":");
    return text;
}

static void gather_errors(report *results, const report_case *first, size_t cause)
{
    size_t size;
    const char *gist = gist_of(&first->result, &size);
    list_each(report_case, entry, &results->cases) {
        size_t other_size;
        const char *other = gist_of(&entry->result, &other_size);
        if (awaits_cause(entry, STANDING_ERROR) && size == other_size && memcmp(gist, other, size) == 0)
            entry->cause = cause;
    }
}

/* The best shows the requirement first, is as it was written, was written for it, and shows little else. */
static int64_t merit_as_example(const report_case *entry, requirement_id id)
{
    if (id == REQUIREMENT_COUNT)
        return 0;
    int64_t kind = 4 * (first_violation_of(entry, id) != NULL) + 2 * !report_transformation(entry) +
                   report_case_tests(entry, id);
    return kind * REQUIREMENT_COUNT * PLAY_MAX_FAILURES - (int64_t)entry->result.failures.count;
}

static void sum_up(const report *results, report_cause *cause, size_t number)
{
    bool is_one_transformation = true;
    bool passes_as_written = false;
    bool fails_as_written = false;
    list_each(const report_case, entry, &results->cases) {
        if (entry->cause != number)
            continue;
        const char *transformation = report_transformation(entry);
        const report_case *original = passes_as_written ? NULL : report_original(results, entry);
        passes_as_written |= original && original->result.verdict == PLAY_PASS;
        fails_as_written |= !transformation;
        if (!cause->case_count++)
            cause->transformation = transformation;
        is_one_transformation =
            is_one_transformation && transformation && strcmp(transformation, cause->transformation) == 0;
        if (!cause->example || merit_as_example(entry, cause->requirement) >
                                   merit_as_example(cause->example, cause->requirement))
            cause->example = entry;
        list_each(const play_failure, each, &entry->result.failures)
            cause->also[each->requirement] = each->requirement != cause->requirement;
    }
    cause->needs_transformation = passes_as_written && !fails_as_written;
    if (!cause->needs_transformation || !is_one_transformation)
        cause->transformation = NULL;
}

const char *report_cause_message(const report_cause *cause)
{
    const play_failure *failure = first_violation_of(cause->example, cause->requirement);
    return failure ? failure->message : cause->example->result.reason.text;
}

static bool add_cause(report *results, requirement_id id)
{
    report_cause *cause = list_add(&results->causes);
    if (cause) {
        cause->requirement = id;
        sum_up(results, cause, results->causes.count);
    }
    return cause;
}

bool report_find_causes(report *results)
{
    for (requirement_id id; (id = widest_requirement(results)) != REQUIREMENT_COUNT;) {
        gather_failures(results, id, results->causes.count + 1);
        if (!add_cause(results, id))
            return false;
    }
    /* Beside a failure, a situation that did not arise is most likely its effect, and gets no headline. */
    bool has_failure = results->causes.count;
    list_each(const report_case, entry, &results->cases) {
        if (!awaits_cause(entry, STANDING_ERROR) || (has_failure && entry->result.situation_missed))
            continue;
        gather_errors(results, entry, results->causes.count + 1);
        if (!add_cause(results, REQUIREMENT_COUNT))
            return false;
    }
    return true;
}
