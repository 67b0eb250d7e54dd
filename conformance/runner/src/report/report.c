/* What a run comes to. */
#include "runner/report.h"

#include "support/safe_text.h"

#include <stdlib.h>
#include <strings.h>

void report_free(report *results)
{
    for (size_t i = 0; i < results->cases.count; i++) {
        play_result_free(&results->cases.items[i].result);
        json_decref(results->cases.items[i].extra);
    }
    free(results->cases.items);
    free(results->causes.items);
    free(results->unmet.items);
}

const char *report_copy_text(arena *memory, const char *text, bool keep_lines)
{
    char *safe = text ? safe_text_copy(text, strlen(text), keep_lines) : NULL;
    const char *kept = safe ? arena_text(memory, safe) : NULL;
    free(safe);
    return kept || !text ? kept : "(out of memory)";
}

report_case *report_add_case(report *results, const char *name, const test_case *test, play_result *result)
{
    report_case *entry = list_add(&results->cases);
    if (!entry) {
        play_result_free(result);
        return NULL;
    }
    entry->result = *result;
    *result = (play_result){0};
    arena *memory = &entry->result.memory;
    entry->name = report_copy_text(memory, name, false);
    entry->title = report_copy_text(memory, test->title ? test->title : "", false);
    entry->tests = arena_copy(memory, test->tests.items, test->tests.count * sizeof *test->tests.items);
    entry->test_count = entry->tests ? test->tests.count : 0;
    return entry;
}

report_standing report_standing_of(const report_case *entry)
{
    static const report_standing usual[] = {STANDING_PASSED, STANDING_FAILED, STANDING_UNSUPPORTED,
                                            STANDING_ERROR};
    if (entry->result.situation_avoided)
        return STANDING_AVOIDED;
    if (entry->is_known_failure && entry->result.verdict == PLAY_PASS)
        return STANDING_UNEXPECTED_PASS;
    /* One fault often keeps other cases from their situation. A crash or a hang is never excused. */
    bool is_excusable = entry->result.verdict == PLAY_FAIL || entry->result.situation_missed;
    return entry->is_known_failure && is_excusable ? STANDING_KNOWN_FAILURE : usual[entry->result.verdict];
}

const char *report_standing_name(report_standing standing)
{
    static const char *const names[] = {
        "pass", "fail", "unsupported", "error", "known failure", "unexpected pass", "avoided"};
    return names[standing];
}

size_t report_count(const report *results, report_standing standing)
{
    size_t count = 0;
    for (size_t i = 0; i < results->cases.count; i++)
        count += report_standing_of(&results->cases.items[i]) == standing;
    return count;
}

play_verdict report_verdict(const report *results)
{
    if (report_count(results, STANDING_FAILED) || report_count(results, STANDING_UNEXPECTED_PASS))
        return PLAY_FAIL;
    if (report_count(results, STANDING_ERROR))
        return PLAY_ERROR;
    if (results->unmet.count)
        return PLAY_FAIL;
    return report_count(results, STANDING_UNSUPPORTED) == results->cases.count ? PLAY_ERROR : PLAY_PASS;
}

bool report_case_tests(const report_case *entry, requirement_id id)
{
    for (size_t i = 0; i < entry->test_count; i++)
        if (entry->tests[i] == id)
            return true;
    return false;
}

play_verdict report_requirement(const report *results, requirement_id id)
{
    bool seen[PLAY_VERDICT_COUNT] = {false};
    for (size_t i = 0; i < results->cases.count; i++) {
        const report_case *entry = &results->cases.items[i];
        list_each(const play_failure, failure, &entry->result.failures) {
            if (failure->requirement == id && !report_is_consequence(&entry->result, failure))
                return PLAY_FAIL;
            seen[PLAY_ERROR] |= failure->requirement == id;
        }
        if (entry->result.situation_avoided)
            continue;
        /* A replayed capture names no requirements, and tests those that it happens to exercise. */
        seen[entry->result.verdict] |=
            entry->test_count ? report_case_tests(entry, id) : entry->result.tallies[id].held > 0;
    }
    if (seen[PLAY_ERROR] || seen[PLAY_FAIL])
        return PLAY_ERROR;
    /* A case may need a feature besides its requirement's level, so one that passes outweighs it. */
    if (seen[PLAY_PASS])
        return PLAY_PASS;
    return seen[PLAY_UNSUPPORTED] ? PLAY_UNSUPPORTED : PLAY_VERDICT_COUNT;
}

/* spec/README.md. The levels keyed, signed and cells build on whichever role the implementation has. */
static bool level_covers(const char *level, const requirement *wanted)
{
    static const char *const builds_on[][2] = {
        {"ghost", "i3p"}, {"teams", "ghost"}, {"teams", "i3p"}, {"signed", "keyed"}};
    bool covers = strcasecmp(level, wanted->level) == 0 || strcasecmp(level, wanted->id) == 0;
    for (size_t i = 0; i < sizeof builds_on / sizeof *builds_on; i++)
        covers |= strcasecmp(level, builds_on[i][0]) == 0 && strcmp(wanted->level, builds_on[i][1]) == 0;
    return covers && wanted->is_must;
}

bool report_require(report *results, const char *name)
{
    static const char *const words[] = {NULL, "failed", "is unsupported", "was not decided",
                                        "has no case in this run that put it to the test"};
    size_t lacking = 0;
    requirement_id first = 0;
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++)
        if (level_covers(name, &requirements[id]) && report_requirement(results, id) != PLAY_PASS &&
            !lacking++)
            first = id;
    error_line *unmet = lacking ? list_add(&results->unmet) : NULL;
    if (!unmet)
        return !lacking;
    error_set(unmet, "--require %s: %s %s", name, requirements[first].id,
              words[report_requirement(results, first)]);
    if (lacking > 1)
        error_set(unmet, "%s, and %zu more did not pass", unmet->text, lacking - 1);
    return true;
}
