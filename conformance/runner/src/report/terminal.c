#include "runner/report.h"
#include "support/parse.h"

#include <inttypes.h>

enum {
    LINE_WIDTH = 100,
    LOG_LINES = 12,
    MOST_NAMES = 5,   /* of the other cases of one cause */
    MOST_EXAMPLES = 5 /* further causes get no details */
};

void report_print_wrapped(FILE *out, const char *indent, const char *text)
{
    size_t room = LINE_WIDTH - strlen(indent);
    while (*text) {
        size_t size = strcspn(text, "\n");
        if (size > room) {
            size_t space = room;
            while (space && text[space] != ' ')
                space--;
            size = space ? space : strcspn(text, " \n");
        }
        fprintf(out, "%s%.*s\n", indent, (int)size, text);
        text += size + (text[size] != '\0');
    }
}

static void print_failure(FILE *out, const play_result *result, const play_failure *failure)
{
    char time[DURATION_TEXT_SIZE];
    fprintf(out, "  %s violated at %s (%s %" PRIu64, requirements[failure->requirement].id,
            format_duration(max_of(failure->time, 0), time), failure->packets[0] ? "packet" : "after packet",
            play_failure_place(result, failure));
    const char *before = "; see also ";
    for (size_t i = 1; i < PLAY_FAILURE_PACKETS; i++) {
        if (failure->packets[i] && failure->packets[i] != play_failure_place(result, failure)) {
            fprintf(out, "%s%" PRIu64, before, failure->packets[i]);
            before = ", ";
        }
    }
    fputs("):\n", out);
    report_print_wrapped(out, "    ", failure->message);
}

static void print_log(FILE *out, const char *log)
{
    const char *start = log + strlen(log) - 1;
    for (int lines = 0; start > log && (start[-1] != '\n' || ++lines < LOG_LINES);)
        start--;
    fputs("  Its standard error ended with:\n", out);
    for (size_t size; *start; start += size + (start[size] != '\0'))
        fprintf(out, "    %.*s\n", (int)(size = strcspn(start, "\n")), start);
}

static void print_requirements(FILE *out, const char *label, const bool *is_listed)
{
    error_line line = {""};
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++)
        if (is_listed[id])
            error_set(&line, "%s %s", *line.text ? line.text : label, requirements[id].id);
    report_print_wrapped(out, "  ", line.text);
}

void report_print_details(FILE *out, const report_case *entry)
{
    const play_result *result = &entry->result;
    bool quoted[REQUIREMENT_COUNT] = {false};
    uint64_t hidden = result->failures_left_out;
    bool follows[REQUIREMENT_COUNT] = {false};
    for (size_t first = 0; first < result->failures.count; first++) {
        requirement_id id = result->failures.items[first].requirement;
        if (quoted[id])
            continue;
        follows[id] = report_is_consequence(result, &result->failures.items[first]);
        if (follows[id])
            continue;
        quoted[id] = true;
        /* The first that the rules found, and the first unmet expectation. */
        bool shown[2] = {false};
        for (const play_failure *each = &result->failures.items[first];
             each < result->failures.items + result->failures.count; each++) {
            if (each->requirement != id)
                continue;
            if (shown[each->from_rules])
                hidden++;
            else
                print_failure(out, result, each);
            shown[each->from_rules] = true;
        }
        fprintf(out, "  %s says (spec/%s):\n", requirements[id].id, requirements[id].page);
        report_print_wrapped(out, "    ", requirements[id].text);
    }
    if (hidden)
        fprintf(out, "  Further violations of the same: %" PRIu64 "\n", hidden);
    print_requirements(out, "Perhaps only as a result:", follows);
    if (*result->reason.text)
        fprintf(out, "  %s\n", result->reason.text);
    if (result->log && *result->log)
        print_log(out, result->log);
    if (entry->capture)
        fprintf(out, "  Capture: %s\n", entry->capture);
    if (entry->rerun)
        fprintf(out, "  Rerun:   %s\n", entry->rerun);
}

void report_print_case(FILE *out, const report *results, const report_case *entry, bool quiet)
{
    static const char *const labels[] = {
        "pass", "FAIL", "unsupported", "ERROR", "known failure", "UNEXPECTED PASS", "avoided"};
    report_standing standing = report_standing_of(entry);
    bool is_bad = standing == STANDING_FAILED || standing == STANDING_ERROR;
    bool is_needed = standing == STANDING_UNEXPECTED_PASS || (is_bad && entry->information);
    if (!is_needed && (quiet || report_original(results, entry)))
        return;
    fprintf(out, "%-5s %s", labels[standing], entry->name);
    if (standing == STANDING_FAILED)
        fprintf(out, " (%s)", requirements[report_first_failure(&entry->result)->requirement].id);
    else if (standing == STANDING_UNSUPPORTED || standing == STANDING_AVOIDED)
        fprintf(out, " (%s)", entry->result.reason.text);
    else if (standing == STANDING_UNEXPECTED_PASS)
        fputs(": take it out of the known failures", out);
    fputc('\n', out);
    if (entry->information)
        report_print_wrapped(out, "  ", entry->information);
}

/* The bad cases of this cause, or of none for 0, but for its example. */
static void print_names(FILE *out, const char *label, const report *results, size_t cause)
{
    error_line line = {""};
    size_t count = 0;
    list_each(const report_case, entry, &results->cases) {
        bool is_listed = cause ? entry != results->causes.items[cause - 1].example
                               : report_standing_of(entry) == STANDING_ERROR;
        if (entry->cause == cause && is_listed && count++ < MOST_NAMES)
            error_set(&line, "%s %s", *line.text ? line.text : label, entry->name);
    }
    if (count > MOST_NAMES)
        error_set(&line, "%s and %zu more", line.text, count - MOST_NAMES);
    report_print_wrapped(out, cause ? "  " : "", line.text);
}

static void print_headline(FILE *out, const report_cause *cause, size_t number)
{
    fprintf(out, "Cause %zu: ", number);
    if (cause->requirement == REQUIREMENT_COUNT)
        fputs("not judged", out);
    else
        fputs(requirements[cause->requirement].id, out);
    fprintf(out, ", in %zu case%s", cause->case_count, cause->case_count == 1 ? "" : "s");
    if (cause->transformation)
        fprintf(out, ", only with the transformation %s", cause->transformation);
    else if (cause->needs_transformation)
        fputs(", only when transformed", out);
    fputc('\n', out);
}

void report_print_causes(FILE *out, const report *results)
{
    for (size_t number = 1; number <= results->causes.count; number++) {
        const report_cause *cause = &results->causes.items[number - 1];
        const report_case *example = cause->example;
        fputc('\n', out);
        print_headline(out, cause, number);
        fprintf(out, "%-5s %s: %s\n", cause->requirement == REQUIREMENT_COUNT ? "ERROR" : "FAIL",
                example->name, example->title);
        if (number > MOST_EXAMPLES)
            continue;
        report_print_details(out, example);
        print_names(out, "Other cases:", results, number);
        if (cause->case_count > 1)
            print_requirements(out, "Also seen in these cases:", cause->also);
    }
    if (results->causes.count)
        fputc('\n', out);
    print_names(out, "Did not reach their situation, perhaps as a result:", results, 0);
}

void report_print_totals(FILE *out, const report *results)
{
    static const char *const words[] = {"passed",          "failed",          "unsupported",
                                        "not judged",      "failed as known", "passed unexpectedly",
                                        "lawfully avoided"};
    for (size_t i = 0; i < results->unmet.count; i++)
        fprintf(out, "%s\n", results->unmet.items[i].text);
    const char *before = "Violated: ";
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++) {
        if (report_requirement(results, id) == PLAY_FAIL) {
            fprintf(out, "%s%s", before, requirements[id].id);
            before = " ";
        }
    }
    fprintf(out, "%s%zu case%s: ", *before == ' ' ? "\n" : "", results->cases.count,
            results->cases.count == 1 ? "" : "s");
    for (report_standing standing = 0; standing < STANDING_COUNT; standing++)
        if (standing <= STANDING_FAILED || report_count(results, standing))
            fprintf(out, "%s%zu %s", standing ? ", " : "", report_count(results, standing), words[standing]);
    fprintf(out, " (%s; Ghost/I3P version %d, suite %s, %s time)\n", results->implementation, WIRE_VERSION,
            GHOST_VERSION_STRING, results->udp ? "real" : "virtual");
}
