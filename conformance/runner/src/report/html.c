/* The page of one run. */
#include "report/html.h"

#include "support/output.h"

#include <inttypes.h>

enum {
    MOST_OTHER_DETAILS = 10 /* cases in full, beside the causes' examples */
};

static const char *style_of(report_standing standing)
{
    static const char *const styles[] = {"pass",        "fail", "unsupported", "error",
                                         "unsupported", "fail", "unsupported"};
    return styles[standing];
}

static bool is_example(const report *results, const report_case *entry)
{
    return entry->cause && results->causes.items[entry->cause - 1].example == entry;
}

/* Asked of each case in turn; `others` starts at 0. */
static bool is_detailed_apart(const report *results, const report_case *entry, size_t *others)
{
    const play_result *result = &entry->result;
    bool has_evidence =
        result->verdict != PLAY_PASS && (result->failures.count || result->exchange.count || result->log);
    if (is_example(results, entry))
        return false;
    return entry->information ||
           (has_evidence && !entry->cause && !result->situation_avoided && (*others)++ < MOST_OTHER_DETAILS);
}

static void write_summary(FILE *out, const report *results)
{
    static const char *const headlines[] = {"passed", "failed", "", "not judged"};
    play_verdict verdict = report_verdict(results);
    html_write_element(out, "<h1>", results->implementation, ": ");
    fprintf(out, "<span class=\"%s\">%s</span></h1>\n<table class=\"facts\">\n<tr><th>Cases<td>%zu",
            play_verdict_names[verdict], headlines[verdict], results->cases.count);
    for (report_standing standing = 0; standing < STANDING_COUNT; standing++)
        if (report_count(results, standing))
            fprintf(out, " &middot; <span class=\"%s\">%zu %s</span>", style_of(standing),
                    report_count(results, standing), report_standing_name(standing));
    fprintf(
        out,
        "\n<tr><th>Standard<td>Ghost/I3P version %d\n<tr><th>Suite<td>%s, in %s time\n<tr><th>Features<td>",
        WIRE_VERSION, GHOST_VERSION_STRING, results->udp ? "real" : "virtual");
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
        if (results->features >> feature & 1)
            fprintf(out, "%s ", case_feature_names[feature]);
    html_write_element(out, "\n<tr><th>Command<td><code>", results->command, "</code>\n");
    for (size_t i = 0; i < results->unmet.count; i++)
        html_write_element(out, "<tr><th>Unmet<td class=\"fail\">", results->unmet.items[i].text, "\n");
    fputs("</table>\n", out);
}

static void write_link(FILE *out, requirement_id id)
{
    if (requirements[id].is_must)
        fprintf(out, "<a href=\"#%s\">%s</a> ", requirements[id].id, requirements[id].id);
    else
        fprintf(out, "%s ", requirements[id].id);
}

static void write_failures(FILE *out, const play_result *result, bool consequences)
{
    bool quoted[REQUIREMENT_COUNT] = {false};
    bool is_open = false;
    list_each(const play_failure, failure, &result->failures) {
        if (report_is_consequence(result, failure) != consequences)
            continue;
        if (consequences && !is_open)
            fputs("<details><summary>Perhaps only as a result</summary>\n", out);
        is_open = consequences;
        char time[HTML_TIME_SIZE];
        fprintf(out, "<p><span class=\"%s\">", consequences ? "untested" : "fail");
        write_link(out, failure->requirement);
        fprintf(out, "</span>at %s, packet %" PRIu64 ": ", html_format_time(failure->time, time),
                play_failure_place(result, failure));
        html_write_finding(out, failure->message);
        fputs("</p>\n", out);
        if (consequences || quoted[failure->requirement])
            continue;
        quoted[failure->requirement] = true;
        fputs("<blockquote>", out);
        html_write_standard_text(out, requirements[failure->requirement].text);
        fputs("</blockquote>\n", out);
    }
    fputs(is_open ? "</details>\n" : "", out);
}

static void write_details(FILE *out, const report_case *entry, size_t index)
{
    const play_result *result = &entry->result;
    report_standing standing = report_standing_of(entry);
    fprintf(out, "<section id=\"case-%zu\"><h3><span class=\"%s\">%s</span> ", index, style_of(standing),
            report_standing_name(standing));
    html_write_element(out, "", entry->name, "</h3>\n");
    html_write_element(out, "<p class=\"legend\">", entry->title, "</p>\n");
    write_failures(out, result, false);
    write_failures(out, result, true);
    if (*result->reason.text) {
        fputs("<p class=\"error\">", out);
        html_write_finding(out, result->reason.text);
        fputs("</p>\n", out);
    }
    if (entry->information)
        html_write_element(out, "<pre>", entry->information, "</pre>\n");
    if (result->verdict != PLAY_PASS)
        html_write_timeline(out, result);
    if (result->log)
        html_write_element(out, "<p>Its standard error:</p><pre>", result->log, "</pre>\n");
    if (entry->capture)
        html_write_element(out, "<p>Capture: <code>", entry->capture, "</code></p>\n");
    if (entry->rerun)
        html_write_element(out, "<p>Rerun: <code>", entry->rerun, "</code></p>\n");
    fputs("</section>\n", out);
}

static const char *name_of(const report_cause *cause)
{
    return cause->requirement == REQUIREMENT_COUNT ? "Not judged" : requirements[cause->requirement].id;
}

static void write_index(FILE *out, const report *results)
{
    if (results->causes.count)
        fputs("<table class=\"index\"><tr><th class=\"id\">Cause<th class=\"n\">Cases<th>First finding\n",
              out);
    for (size_t i = 0; i < results->causes.count; i++) {
        const report_cause *cause = &results->causes.items[i];
        fprintf(out, "<tr><td class=\"id %s\"><a href=\"#cause-%zu\">%zu. %s</a><td class=\"n\">%zu<td>",
                cause->requirement == REQUIREMENT_COUNT ? "error" : "fail", i + 1, i + 1, name_of(cause),
                cause->case_count);
        html_write_finding(out, report_cause_message(cause));
        if (cause->transformation)
            html_write_element(out, "<br><strong>Only with the transformation <code>", cause->transformation,
                               "</code></strong>");
        else if (cause->needs_transformation)
            fputs("<br><strong>Only when transformed</strong>", out);
        fputc('\n', out);
    }
    fputs(results->causes.count ? "</table>\n" : "", out);
    fputs("<nav><a href=\"#requirements\">All requirements</a> &middot; <a href=\"#cases\">All "
          "cases</a></nav>\n",
          out);
}

static void write_cause(FILE *out, const report *results, size_t number)
{
    const report_cause *cause = &results->causes.items[number - 1];
    fprintf(out, "<h2 id=\"cause-%zu\">Cause %zu: %s</h2>\n", number, number, name_of(cause));
    write_details(out, cause->example, (size_t)(cause->example - results->cases.items));
    if (cause->case_count == 1)
        return;
    fprintf(out, "<details><summary>All %zu cases of this cause</summary>\n<table>\n", cause->case_count);
    list_each(const report_case, entry, &results->cases) {
        if (entry->cause != number)
            continue;
        const play_failure *first = report_first_failure(&entry->result);
        html_write_element(out, "<tr><td class=\"id\">", entry->name, "<td class=\"id\">");
        if (first)
            write_link(out, first->requirement);
        fputs("<td>", out);
        html_write_finding(out, first ? first->message : entry->result.reason.text);
        fputc('\n', out);
    }
    fputs("</table></details>\n", out);
}

static void write_requirements(FILE *out, const report *results)
{
    fputs("<h2 id=\"requirements\">Requirements</h2>\n<table><tr><th class=\"id\">Id<th "
          "class=\"id\">Level<th class=\"id\">Verdict"
          "<th class=\"n\">Cases<th>Text\n",
          out);
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++) {
        const requirement *each = &requirements[id];
        if (!each->is_must)
            continue;
        play_verdict verdict = report_requirement(results, id);
        const char *name = verdict == PLAY_VERDICT_COUNT ? "untested" : play_verdict_names[verdict];
        size_t count = 0;
        for (size_t i = 0; i < results->cases.count; i++)
            count += report_case_tests(&results->cases.items[i], id);
        fprintf(out,
                "<tr id=\"%s\"><td class=\"id\">%s<td class=\"id\">%s<td class=\"id %s\">%s<td "
                "class=\"n\">%zu<td>",
                each->id, each->id, each->level, name, verdict == PLAY_ERROR ? "not decided" : name, count);
        html_write_standard_text(out, each->text);
        fputc('\n', out);
    }
    fputs("</table>\n", out);
}

static void write_cases(FILE *out, const report *results)
{
    fputs("<h2 id=\"cases\">Cases</h2>\n<table><tr><th class=\"id\">Name<th class=\"id\">Verdict<th>Title\n",
          out);
    size_t others = 0;
    size_t left_out = 0;
    for (size_t i = 0; i < results->cases.count; i++) {
        const report_case *entry = &results->cases.items[i];
        const report_case *original = report_original(results, entry);
        report_standing standing = report_standing_of(entry);
        bool is_apart = is_detailed_apart(results, entry, &others);
        if (original && (entry->cause || report_standing_of(original) == standing)) {
            left_out++;
            continue;
        }
        fputs("<tr><td class=\"id\">", out);
        if (is_apart)
            fprintf(out, "<a href=\"#case-%zu\">", i);
        else if (entry->cause)
            fprintf(out, "<a href=\"#cause-%zu\">", entry->cause);
        html_write_element(out, "", entry->name, is_apart || entry->cause ? "</a>" : "");
        fprintf(out, "<td class=\"id %s\">%s", style_of(standing), report_standing_name(standing));
        html_write_element(out, "<td>", entry->title, " <span class=\"legend\">");
        for (size_t j = 0; j < entry->test_count; j++)
            write_link(out, entry->tests[j]);
        html_write_finding(out, entry->result.reason.text);
        fputs("</span>\n", out);
    }
    fputs("</table>\n", out);
    if (left_out)
        fprintf(out,
                "<p class=\"legend\">%zu transformed cases are not listed here: each is under its cause, or "
                "has the verdict of the case as written.</p>\n",
                left_out);
}

bool report_write_html(const report *results, const char *path, error_line *error)
{
    FILE *out = output_open(path, error);
    if (!out)
        return false;
    html_begin_page(out, results->implementation);
    write_summary(out, results);
    write_index(out, results);
    for (size_t number = 1; number <= results->causes.count; number++)
        write_cause(out, results, number);
    for (size_t i = 0, others = 0; i < results->cases.count; i++)
        if (is_detailed_apart(results, &results->cases.items[i], &others))
            write_details(out, &results->cases.items[i], i);
    write_requirements(out, results);
    write_cases(out, results);
    fputs("</body></html>\n", out);
    return output_close(out, path, error);
}
