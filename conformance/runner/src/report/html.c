/* One page that needs no other file, and runs no script. */
#include "report/html.h"

#include "report_files.h"
#include "support/output.h"
#include "support/parse.h"
#include "support/safe_text.h"

#include <inttypes.h>

static void write_element(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    safe_text_write_markup(out, text);
    fputs(after, out);
}

/* The standard is Markdown. Its code and emphasis are kept, and its links become their text. */
static void write_standard_text(FILE *out, const char *text)
{
    bool in_code = false;
    bool emphasized = false;
    while (*text) {
        char plain[256];
        size_t size = strcspn(text, "`*[]");
        if (size >= sizeof plain)
            for (size = sizeof plain - 1; (text[size] & 0xc0) == 0x80;)
                size--;
        snprintf(plain, sizeof plain, "%.*s", (int)size, text);
        safe_text_write_markup(out, plain);
        text += size;
        if (*text == '`')
            fputs((in_code = !in_code) ? "<code>" : "</code>", out);
        else if (*text == '*')
            fputs((emphasized = !emphasized) ? "<em>" : "</em>", out);
        else if (*text == ']' && text[1] == '(' && strchr(text, ')'))
            text = strchr(text, ')');
        text += *text && strchr("`*[])", *text);
    }
}

static const char *style_of(report_standing standing)
{
    static const char *const styles[] = {"pass", "fail", "unsupported", "error", "unsupported", "fail"};
    return styles[standing];
}

static bool is_detailed(const report_case *entry)
{
    const play_result *result = &entry->result;
    bool has_evidence = result->failures.count || result->exchange.count || result->log;
    return entry->information || (result->verdict != PLAY_PASS && has_evidence);
}

static void write_summary(FILE *out, const report *results)
{
    static const char *const headlines[] = {"passed", "failed", "", "not judged"};
    play_verdict verdict = report_verdict(results);
    write_element(out, "<h1>", results->implementation, ": ");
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
    write_element(out, "\n<tr><th>Command<td><code>", results->command, "</code>\n");
    for (size_t i = 0; i < results->unmet.count; i++)
        write_element(out, "<tr><th>Unmet<td class=\"fail\">", results->unmet.items[i].text, "\n");
    fputs("</table>\n", out);
}

static void write_failures(FILE *out, const play_result *result)
{
    bool quoted[REQUIREMENT_COUNT] = {false};
    for (size_t i = 0; i < result->failures.count; i++) {
        const play_failure *failure = &result->failures.items[i];
        const requirement *broken = &requirements[failure->requirement];
        char time[DURATION_TEXT_SIZE];
        fprintf(out, "<p><a class=\"fail\" href=\"#%s\">%s</a> at %s, packet %" PRIu64, broken->id,
                broken->id, format_duration(max_of(failure->time, 0), time),
                play_failure_place(result, failure));
        write_element(out, ": ", failure->message, "</p>\n");
        if (quoted[failure->requirement])
            continue;
        quoted[failure->requirement] = true;
        fputs("<blockquote>", out);
        write_standard_text(out, broken->text);
        fputs("</blockquote>\n", out);
    }
}

static void write_details(FILE *out, const report_case *entry, size_t index)
{
    const play_result *result = &entry->result;
    report_standing standing = report_standing_of(entry);
    fprintf(out, "<section id=\"case-%zu\"><h3><span class=\"%s\">%s</span> ", index, style_of(standing),
            report_standing_name(standing));
    write_element(out, "", entry->name, "</h3>\n");
    write_element(out, "<p class=\"legend\">", entry->title, "</p>\n");
    write_failures(out, result);
    if (*result->reason.text)
        write_element(out, "<p class=\"error\">", result->reason.text, "</p>\n");
    if (entry->information)
        write_element(out, "<pre>", entry->information, "</pre>\n");
    if (result->verdict != PLAY_PASS)
        html_write_timeline(out, result);
    if (result->log)
        write_element(out, "<p>Its standard error:</p><pre>", result->log, "</pre>\n");
    if (entry->capture)
        write_element(out, "<p>Capture: <code>", entry->capture, "</code></p>\n");
    if (entry->rerun)
        write_element(out, "<p>Rerun: <code>", entry->rerun, "</code></p>\n");
    fputs("</section>\n", out);
}

static void write_requirements(FILE *out, const report *results)
{
    fputs(
        "<h2>Requirements</h2>\n<table><tr><th class=\"id\">Id<th class=\"id\">Level<th class=\"id\">Verdict"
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
                each->id, each->id, each->level, name, name, count);
        write_standard_text(out, each->text);
        fputc('\n', out);
    }
    fputs("</table>\n", out);
}

static void write_cases(FILE *out, const report *results)
{
    fputs("<h2>Cases</h2>\n<table><tr><th class=\"id\">Name<th class=\"id\">Verdict<th>Title\n", out);
    for (size_t i = 0; i < results->cases.count; i++) {
        const report_case *entry = &results->cases.items[i];
        report_standing standing = report_standing_of(entry);
        fputs("<tr><td class=\"id\">", out);
        if (is_detailed(entry))
            fprintf(out, "<a href=\"#case-%zu\">", i);
        write_element(out, "", entry->name, is_detailed(entry) ? "</a>" : "");
        fprintf(out, "<td class=\"id %s\">%s", style_of(standing), report_standing_name(standing));
        write_element(out, "<td>", entry->title, " <span class=\"legend\">");
        for (size_t j = 0; j < entry->test_count; j++)
            fprintf(out, "<a href=\"#%s\">%s</a> ", requirements[entry->tests[j]].id,
                    requirements[entry->tests[j]].id);
        write_element(out, "", entry->result.reason.text, "</span>\n");
    }
    fputs("</table>\n", out);
}

bool report_write_html(const report *results, const char *path, error_line *error)
{
    FILE *out = output_open(path, error);
    if (!out)
        return false;
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
          "'unsafe-inline'\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          out);
    write_element(out, "<title>Ghost/I3P conformance: ", results->implementation, "</title>\n");
    fprintf(out, "<style>\n%s</style></head><body>\n", (const char *)report_files[0].data);
    write_summary(out, results);
    for (size_t i = 0; i < results->cases.count; i++)
        if (is_detailed(&results->cases.items[i]))
            write_details(out, &results->cases.items[i], i);
    write_requirements(out, results);
    write_cases(out, results);
    fputs("</body></html>\n", out);
    return output_close(out, path, error);
}
