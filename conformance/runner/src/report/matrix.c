/* Several JSON reports as one page: implementations against requirements. A report is untrusted, and may be
 * of a release with other requirements. */
#include "report/html.h"

#include "support/json_read.h"
#include "support/output.h"

#include <errno.h>

enum {
    MOST_REPORTS = 64,
    MOST_REQUIREMENTS = 2000,
    MOST_BYTES = 128 << 20,
    READ_SIZE = 1 << 16
};

/* The first four are the values of play_verdict. */
static const struct {
    const char *style, *sign, *meaning;
} marks[] = {{"pass", "&#10003;", "passed"},
             {"fail", "&#10007;", "violated"},
             {"unsupported", "&ndash;", "unsupported"},
             {"error", "?", "not decided"},
             {"untested", "&middot;", "untested"}};

typedef struct matrix {
    FILE *out;
    char *const *paths;
    size_t count;
    json_t *reports[MOST_REPORTS];
    json_t *verdicts[MOST_REPORTS]; /* by id */
    json_t *levels;                 /* for each, an object whose keys are its ids */
} matrix;

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static size_t mark_of(const char *verdict)
{
    size_t mark = 0;
    while (mark < PLAY_VERDICT_COUNT && strcmp(verdict, play_verdict_names[mark]) != 0)
        mark++;
    return mark;
}

static json_t *load(const char *path, error_line *error)
{
    FILE *file = fopen(path, "re");
    LIST(char) text = {0};
    bool is_read = file || error_set(error, "%s", strerror(errno));
    while (is_read && !feof(file)) {
        is_read = list_reserve(&text.items, &text.capacity, text.count + READ_SIZE, 1) ||
                  error_set(error, "out of memory");
        text.count += is_read ? fread(text.items + text.count, 1, READ_SIZE, file) : 0;
        if (ferror(file))
            is_read = error_set(error, "%s", strerror(errno));
        if (text.count > MOST_BYTES)
            is_read = error_set(error, "a report has at most %d MiB", MOST_BYTES >> 20);
    }
    json_error_t fault = {0};
    bool out_of_memory = false;
    json_t *json = is_read ? json_read(text.items, text.count, &fault, &out_of_memory) : NULL;
    if (out_of_memory)
        error_set(error, "out of memory");
    else if (is_read && !json)
        error_set(error, "not JSON: line %d: %s", fault.line, fault.text);
    free(text.items);
    if (file)
        fclose(file);
    return json;
}

static bool add_report(matrix *page, size_t column, error_line *error)
{
    const json_t *json = page->reports[column] = load(page->paths[column], error);
    if (!json)
        return false;
    const json_t *list = json_object_get(json, "requirements");
    if (strcmp(text_of(json, "format"), "ghost-conform-run") != 0)
        return error_set(error, "not a JSON report of run, replay or explore");
    if (json_integer_value(json_object_get(json, "report_version")) != REPORT_VERSION)
        return error_set(error, "its report_version is not %d", REPORT_VERSION);
    if (!json_array_size(list) || json_array_size(list) > MOST_REQUIREMENTS)
        return error_set(error, "its 'requirements' is not a list of 1 to %d", MOST_REQUIREMENTS);
    page->verdicts[column] = json_object();
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *each = json_array_get(list, i);
        const char *id = text_of(each, "id");
        const char *level = text_of(each, "level");
        if (!*id || !*level || !*text_of(each, "verdict"))
            return error_set(error, "requirement %zu lacks its id, level or verdict", i + 1);
        if (!json_object_get(page->levels, level))
            json_object_set_new(page->levels, level, json_object());
        if (json_object_set_new(json_object_get(page->levels, level), id, json_null()) != 0 ||
            json_object_set(page->verdicts[column], id, each) != 0)
            return error_set(error, "out of memory");
    }
    return true;
}

static size_t mark_at(const matrix *page, size_t column, const char *id)
{
    return mark_of(text_of(json_object_get(page->verdicts[column], id), "verdict"));
}

static const char *name_at(const matrix *page, size_t column)
{
    return text_of(json_object_get(page->reports[column], "implementation"), "name");
}

static void write_head(const matrix *page)
{
    static const char *const verdicts[] = {"passed", "failed", "not judged", "not judged", "not judged"};
    FILE *out = page->out;
    fputs("<thead><tr><th>", out);
    for (size_t column = 0; column < page->count; column++) {
        const char *slash = strrchr(page->paths[column], '/');
        fprintf(out, "<th scope=\"col\"><a href=\"#report-%zu\">", column);
        html_write_element(out, "", name_at(page, column), "</a>");
        html_write_element(out, "<span class=\"legend\">", slash ? slash + 1 : page->paths[column],
                           "</span>");
    }
    fputs("</thead>\n<tbody><tr><th>Verdict", out);
    for (size_t column = 0; column < page->count; column++) {
        size_t mark = mark_of(text_of(page->reports[column], "verdict"));
        fprintf(out, "<td class=\"%s\">%s", marks[mark].style, verdicts[mark]);
    }
    fputc('\n', out);
}

static void write_row(const matrix *page, const char *id)
{
    FILE *out = page->out;
    requirement_id known;
    if (requirement_find(id, &known)) {
        html_write_element(out, "<tr><th scope=\"row\" title=\"", requirements[known].text, "\">");
        html_write_element(out, "<div><span>", id, "</span> <span class=\"legend\">");
        html_write_standard_text(out, requirements[known].text);
        fputs("</span></div>", out);
    } else {
        html_write_element(out, "<tr><th scope=\"row\">", id, "");
    }
    for (size_t column = 0; column < page->count; column++) {
        size_t mark = mark_at(page, column, id);
        fprintf(out, "<td><a class=\"cell %s\" title=\"%s\"", marks[mark].style, marks[mark].meaning);
        if (mark == PLAY_FAIL)
            fprintf(out, " href=\"#report-%zu\"", column);
        fprintf(out, ">%s</a>", marks[mark].sign);
    }
    fputc('\n', out);
}

static void write_level(const matrix *page, const char *level, json_t *ids)
{
    const char *id;
    json_t *unused;
    html_write_element(page->out, "<tr class=\"level\"><th>Level ", level, "");
    for (size_t column = 0; column < page->count; column++) {
        size_t passed = 0;
        json_object_foreach(ids, id, unused) passed += mark_at(page, column, id) == PLAY_PASS;
        fprintf(page->out, "<td>%zu of %zu", passed, json_object_size(ids));
    }
    fputc('\n', page->out);
    json_object_foreach(ids, id, unused) write_row(page, id);
}

/* The first finding for each requirement that this report holds to be violated. */
static void write_findings(const matrix *page, size_t column)
{
    const json_t *cases = json_object_get(page->reports[column], "cases");
    json_t *shown = json_object();
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *violations = json_object_get(json_array_get(cases, i), "violations");
        for (size_t j = 0; j < json_array_size(violations); j++) {
            const json_t *each = json_array_get(violations, j);
            const char *id = text_of(each, "requirement");
            if (mark_at(page, column, id) != PLAY_FAIL || json_object_get(shown, id) ||
                json_is_true(json_object_get(each, "consequence")))
                continue;
            json_object_set_new(shown, id, json_null());
            html_write_element(page->out, "<tr><th class=\"fail\">", id, "<td>");
            html_write_finding(page->out, text_of(each, "message"));
            html_write_element(page->out, " <span class=\"legend\">",
                               text_of(json_array_get(cases, i), "name"), "</span>\n");
        }
    }
    json_decref(shown);
}

static void write_report(const matrix *page, size_t column)
{
    FILE *out = page->out;
    const json_t *json = page->reports[column];
    const json_t *causes = json_object_get(json, "causes");
    fprintf(out, "<section id=\"report-%zu\">", column);
    html_write_element(out, "<h3>", name_at(page, column), "</h3>\n<table class=\"facts\">\n");
    html_write_element(out, "<tr><th>Report<td><code>", page->paths[column], "</code>\n");
    html_write_element(out, "<tr><th>Command<td><code>",
                       text_of(json_object_get(json, "implementation"), "command"), "</code>\n");
    html_write_element(out, "<tr><th>Suite<td>", text_of(json, "suite_version"), ", ");
    fprintf(out, "%zu cases in ", json_array_size(json_object_get(json, "cases")));
    html_write_element(out, "", text_of(json, "time"), " time\n");
    for (size_t i = 0; i < json_array_size(causes); i++) {
        const char *id = text_of(json_array_get(causes, i), "requirement");
        fprintf(out, "<tr><th>Cause %zu<td>", i + 1);
        html_write_element(out, "", *id ? id : text_of(json_array_get(causes, i), "message"), "\n");
    }
    write_findings(page, column);
    fputs("</table></section>\n", out);
}

static void write_page(const matrix *page)
{
    FILE *out = page->out;
    html_begin_page(out, "implementations against requirements");
    fputs("<h1>Ghost/I3P conformance</h1>\n<p>", out);
    for (size_t mark = 0; mark < sizeof marks / sizeof *marks; mark++)
        fprintf(out, "<span class=\"cell %s\">%s</span> %s &ensp;", marks[mark].style, marks[mark].sign,
                marks[mark].meaning);
    fputs("</p>\n<table class=\"matrix\">\n", out);
    write_head(page);
    const char *level;
    json_t *ids;
    json_object_foreach(page->levels, level, ids) write_level(page, level, ids);
    fputs("</tbody></table>\n<h2>Reports</h2>\n", out);
    for (size_t column = 0; column < page->count; column++)
        write_report(page, column);
    fputs("</body></html>\n", out);
}

bool report_write_matrix(char *const *inputs, size_t count, const char *path, error_line *error)
{
    if (count > MOST_REPORTS)
        return error_set(error, "a matrix has at most %d reports", MOST_REPORTS);
    matrix page = {.paths = inputs, .count = count, .levels = json_object()};
    bool is_read = true;
    for (size_t i = 0; i < count && is_read; i++)
        is_read = add_report(&page, i, error) || error_prefix(error, "%s", inputs[i]);
    page.out = is_read ? output_open(path, error) : NULL;
    if (page.out)
        write_page(&page);
    for (size_t i = 0; i < count; i++) {
        json_decref(page.reports[i]);
        json_decref(page.verdicts[i]);
    }
    json_decref(page.levels);
    return page.out && output_close(page.out, path, error);
}
