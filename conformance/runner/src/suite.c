#include "runner/suite.h"

#include "support/folder.h"
#include "support/system.h"
#include "support/text_file.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KNOWN_FAILURES_VERSION = 1
};

void suite_free(suite *cases)
{
    free(cases->entries.items);
    arena_free(&cases->memory);
    *cases = (suite){0};
}

static size_t size_without(const char *path, const char *suffix)
{
    size_t size = strlen(path);
    return size > strlen(suffix) && strcmp(path + size - strlen(suffix), suffix) == 0 ? size - strlen(suffix)
                                                                                      : 0;
}

static bool add_entry(suite *cases, suite_entry entry, error_line *error)
{
    for (size_t i = 0; i < cases->entries.count; i++)
        if (strcmp(cases->entries.items[i].stem, entry.stem) == 0 &&
            cases->entries.items[i].form == entry.form)
            return true;
    entry.name = arena_text(&cases->memory, entry.name);
    entry.stem = arena_text(&cases->memory, entry.stem);
    suite_entry *added = entry.name && entry.stem ? list_add(&cases->entries) : NULL;
    if (added)
        *added = entry;
    return added || error_set(error, "out of memory");
}

static bool add_file(suite *cases, const char *path, size_t stem_size, error_line *error)
{
    char stem[PATH_MAX];
    char folder[PATH_MAX];
    char resolved[PATH_MAX];
    char name[2 * PATH_MAX];
    snprintf(stem, sizeof stem, "%.*s", (int)stem_size, path);
    const char *file = path_file_name(stem);
    snprintf(folder, sizeof folder, "%.*s.", (int)(file - stem), stem);
    if (!realpath(folder, resolved))
        return error_set_errno(error, "cannot open the folder of %s", path);
    snprintf(name, sizeof name, "%s/%s", path_file_name(resolved), file);
    return add_entry(cases, (suite_entry){.name = name, .stem = stem}, error);
}

typedef struct case_search {
    suite *cases;
    const char *suffix;
    size_t found;
} case_search;

static bool add_if_case(void *context, const char *path, error_line *error)
{
    case_search *search = context;
    size_t stem_size = size_without(path, search->suffix);
    search->found += stem_size != 0;
    return !stem_size || add_file(search->cases, path, stem_size, error);
}

static bool add_folder(suite *cases, const char *path, const char *suffix, error_line *error)
{
    case_search search = {cases, suffix, 0};
    return folder_walk(path, add_if_case, &search, error) &&
           (search.found || error_set(error, "%s holds no %s file", path, suffix));
}

bool suite_add_path(suite *cases, const char *path, const char *suffix, error_line *error)
{
    static const char *const suffixes[] = {".case", ".pcapng", ".script"};
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return add_folder(cases, path, suffix, error);
    /* Playing its files instead would hide that they are out of date. */
    if (size_without(path, ".script") && strcmp(suffix, ".script") != 0)
        return error_set(
            error, "%s is a script: give it to 'ghost-conform compile', and name the .case file here", path);
    size_t stem_size = strlen(path);
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
        if (size_without(path, suffixes[i]))
            stem_size = size_without(path, suffixes[i]);
    char wanted[PATH_MAX];
    snprintf(wanted, sizeof wanted, "%.*s%s", (int)stem_size, path, suffix);
    return stat(wanted, &status) == 0 ? add_file(cases, path, stem_size, error)
                                      : error_set_errno(error, "cannot open %s", wanted);
}

static bool add_built_in(suite *cases, error_line *error)
{
    char program[PATH_MAX] = "";
    char folder[2 * PATH_MAX];
    if (!system_program_path(program))
        return error_set_errno(error, "cannot find the program's own folder");
    snprintf(folder, sizeof folder, "%.*s/../share/ghost/pcaps", (int)(strrchr(program, '/') - program),
             program);
    if (!realpath(folder, program))
        return error_set_errno(error, "cannot find the suite's cases in %s", folder);
    if (!add_folder(cases, program, ".case", error))
        return false;
    for (size_t i = 0; i < cases->entries.count; i++)
        cases->entries.items[i].is_built_in = true;
    return true;
}

/* Whether a name, a section or a glob covers this case. */
static bool name_matches(const char *selector, const char *name)
{
    size_t size = strlen(selector);
    size -= size && selector[size - 1] == '/';
    return (strncmp(selector, name, size) == 0 && (!name[size] || name[size] == '/')) ||
           fnmatch(selector, name, 0) == 0;
}

static bool tests_requirement(const suite_entry *entry, requirement_id id)
{
    test_case test;
    error_line error;
    /* One that cannot be read is selected, so that its fault is reported. */
    bool tests = !case_load_summary(&test, entry->stem, &error) || case_tests(&test, id);
    case_free(&test);
    return tests;
}

static bool select_by(suite *cases, const suite *built_in, const char *selector, error_line *error)
{
    requirement_id id;
    bool is_requirement = requirement_find(selector, &id);
    bool matched = false;
    for (size_t i = 0; i < built_in->entries.count && *selector; i++) {
        const suite_entry *entry = &built_in->entries.items[i];
        if (is_requirement ? !tests_requirement(entry, id) : !name_matches(selector, entry->name))
            continue;
        matched = true;
        if (!add_entry(cases, *entry, error))
            return false;
    }
    if (matched || suite_add_path(cases, selector, ".case", error))
        return true;
    if (access(selector, F_OK) != 0)
        error_set(error, "no case, section or file matches '%s'; 'ghost-conform list' shows the cases",
                  selector);
    return false;
}

/* False if it cannot be read. Otherwise `why` is empty if the form fits it. */
static bool try_form(const suite_entry *entry, error_line *why, error_line *error)
{
    test_case plain;
    test_case made;
    bool read = case_load(&plain, entry->stem, error);
    transformer *forms = read ? transformer_create(&plain) : NULL;
    *why = (error_line){""};
    if (forms && transformer_apply(forms, entry->form, &made, why))
        case_free(&made);
    read = read && (forms || error_set(error, "out of memory"));
    transformer_destroy(forms);
    case_free(&plain);
    return read;
}

static bool select_forms(suite *cases, const suite *built_in, const char *selector, const char *mark,
                         error_line *error)
{
    char base[PATH_MAX];
    snprintf(base, sizeof base, "%.*s", (int)(mark - selector), selector);
    suite plain = {0};
    case_form form;
    bool selected =
        form_parse(mark + 1, &form, error) && select_by(&plain, built_in, *base ? base : "*", error);
    bool fits_any = false;
    error_line why = {""};
    for (size_t i = 0; selected && i < plain.entries.count; i++) {
        suite_entry entry = plain.entries.items[i];
        entry.form = form;
        selected = try_form(&entry, &why, error) && (*why.text || add_entry(cases, entry, error));
        fits_any |= !*why.text;
    }
    if (selected && !fits_any)
        selected = error_set(error, "'%s' does not fit %s: %s", mark + 1,
                             plain.entries.items[plain.entries.count - 1].name, why.text);
    suite_free(&plain);
    return selected;
}

/* A user's file may have an '@' in its own name. */
static const char *form_mark(const char *selector)
{
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s.case", selector);
    const char *mark = strrchr(selector, '@');
    return mark && !strpbrk(mark, "/.") && access(selector, F_OK) != 0 && access(file, F_OK) != 0 ? mark
                                                                                                  : NULL;
}

char *suite_form_name(const char *name, case_form form, char *out, size_t capacity)
{
    char text[FORM_TEXT_SIZE];
    snprintf(out, capacity, "%s%s%s", name, form ? "@" : "", form_format(form, text));
    return out;
}

bool suite_select(suite *cases, char *const *selectors, size_t count, error_line *error)
{
    if (!count)
        return add_built_in(cases, error);
    /* Users' own cases do not need it. */
    suite built_in = {0};
    error_line absence = {""};
    bool only_files = true;
    for (size_t i = 0; i < count; i++)
        only_files &= size_without(selectors[i], ".case") != 0;
    bool has_built_in = only_files || add_built_in(&built_in, &absence);
    bool selected = true;
    for (size_t i = 0; i < count && selected; i++) {
        const char *mark = form_mark(selectors[i]);
        selected = mark ? select_forms(cases, &built_in, selectors[i], mark, error)
                        : select_by(cases, &built_in, selectors[i], error);
    }
    suite_free(&built_in);
    return selected || (!has_built_in && error_set(error, "%s (%s)", error->text, absence.text));
}

static bool mark_matches(const suite *cases, const char *selector, bool *marks)
{
    /* A form stands for its case, since one fault shows in many. */
    const char *mark = strrchr(selector, '@');
    case_form form;
    error_line unused;
    char base[PATH_MAX];
    snprintf(base, sizeof base, "%.*s",
             mark && form_parse(mark + 1, &form, &unused) ? (int)(mark - selector) : INT_MAX, selector);
    bool matched = false;
    for (size_t i = 0; i < cases->entries.count; i++) {
        const char *name = cases->entries.items[i].name;
        if (!name_matches(selector, name) && !name_matches(base, name))
            continue;
        matched = true;
        marks[i] = true;
    }
    return matched;
}

bool suite_read_known_failures(const char *path, const suite *cases, bool is_whole_suite, bool *marks,
                               error_line *error)
{
    text_file *file = text_file_open(path, error);
    if (!file)
        return false;
    text_file_read_version(file, "ghost-known-failures", KNOWN_FAILURES_VERSION, NULL);
    for (text_line line; text_file_next(file, &line);) {
        if (line.count > 1)
            text_file_fail(file, "a line has one name or glob; a reason goes after #");
        else if (!mark_matches(cases, line.words[0], marks) && is_whole_suite)
            text_file_fail(file, "no case matches '%s'", line.words[0]);
    }
    return text_file_close(file);
}
