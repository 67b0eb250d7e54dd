#include "runner/report.h"
#include "support/output.h"
#include "support/safe_text.h"

#include <stdlib.h>

static void write_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    safe_text_write_markup(out, value);
    fputc('"', out);
}

static void write_property(FILE *out, const char *name, const char *value)
{
    fputs("      <property", out);
    write_attribute(out, "name", name);
    write_attribute(out, "value", value);
    fputs("/>\n", out);
}

/* False if memory ran out. */
static bool write_details(FILE *out, const char *element, const char *type, const char *message,
                          const report_case *entry)
{
    char *text = NULL;
    size_t size;
    FILE *details = open_memstream(&text, &size);
    if (!details)
        return false;
    report_print_details(details, entry);
    bool complete = fclose(details) == 0 && text;
    fprintf(out, "      <%s", element);
    write_attribute(out, "type", type);
    write_attribute(out, "message", message);
    fputc('>', out);
    safe_text_write_markup(out, complete ? text : "");
    fprintf(out, "</%s>\n", element);
    free(text);
    return complete;
}

static void write_time(FILE *out, int64_t us)
{
    fprintf(out, " time=\"%.6f\"", (double)us / 1e6);
}

static bool write_case(FILE *out, const report_case *entry)
{
    const play_result *result = &entry->result;
    report_standing standing = report_standing_of(entry);
    char section[256];
    snprintf(section, sizeof section, "%.*s", (int)strcspn(entry->name, "/"), entry->name);
    fputs("    <testcase", out);
    write_attribute(out, "classname", section);
    write_attribute(out, "name", entry->name);
    write_time(out, entry->real_time);
    fputs(standing == STANDING_PASSED ? "/>\n" : ">\n", out);
    bool written = true;
    if (standing == STANDING_FAILED) {
        const play_failure *first = report_first_failure(result);
        written = write_details(out, "failure", requirements[first->requirement].id, first->message, entry);
    } else if (standing == STANDING_UNEXPECTED_PASS) {
        written = write_details(out, "failure", "unexpected pass", "it is listed as a known failure", entry);
    } else if (standing == STANDING_ERROR) {
        written = write_details(out, "error", "not judged", result->reason.text, entry);
    } else if (standing != STANDING_PASSED) {
        fputs("      <skipped", out);
        write_attribute(out, "message",
                        standing == STANDING_KNOWN_FAILURE ? "known failure" : result->reason.text);
        fputs("/>\n", out);
    }
    fputs(standing == STANDING_PASSED ? "" : "    </testcase>\n", out);
    return written;
}

bool report_write_junit(const report *results, const char *path, error_line *error)
{
    FILE *out = output_open(path, error);
    if (!out)
        return false;
    char version[16];
    snprintf(version, sizeof version, "%d", WIRE_VERSION);
    fprintf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"ghost-conform\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\"",
        results->cases.count + results->unmet.count,
        report_count(results, STANDING_FAILED) + report_count(results, STANDING_UNEXPECTED_PASS) +
            results->unmet.count,
        report_count(results, STANDING_ERROR),
        report_count(results, STANDING_UNSUPPORTED) + report_count(results, STANDING_KNOWN_FAILURE) +
            report_count(results, STANDING_AVOIDED));
    int64_t real_time = 0;
    list_each(const report_case, entry, &results->cases)
        real_time += entry->real_time;
    write_time(out, real_time);
    fputs(">\n    <properties>\n", out);
    write_property(out, "spec_version", version);
    write_property(out, "suite_version", GHOST_VERSION_STRING);
    write_property(out, "implementation", results->implementation);
    write_property(out, "command", results->command);
    fputs("    </properties>\n", out);
    bool written = true;
    for (size_t i = 0; i < results->cases.count; i++)
        written &= write_case(out, &results->cases.items[i]);
    for (size_t i = 0; i < results->unmet.count; i++) {
        fprintf(out,
                "    <testcase classname=\"require\" name=\"require/%zu\" time=\"0\">\n      <failure "
                "type=\"unmet\"",
                i + 1);
        write_attribute(out, "message", results->unmet.items[i].text);
        fputs("/>\n    </testcase>\n", out);
    }
    fputs("  </testsuite>\n</testsuites>\n", out);
    return output_close(out, path, error) && (written || error_set(error, "out of memory"));
}
