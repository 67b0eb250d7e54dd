/* ghost-conform report: draws a capture as one page. */
#include "commands.h"
#include "report/page.h"
#include "support/safe_text.h"
#include "support/system.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char command_name[] = "ghost-conform report";

static const char *path_of(const char *operand)
{
    return strcmp(operand, "-") == 0 ? "/dev/stdin" : operand;
}

static bool is_pipe(const char *operand)
{
    struct stat status;
    return strcmp(operand, "-") == 0 ||
           (stat(operand, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)));
}

/* A pipe can be read only once, so a temporary file stands in for it. */
static bool copy_pipe(const char *operand, temporary_file *copy, error_line *error)
{
    if (!temporary_file_open(copy))
        return error_set_errno(error, "cannot make a temporary copy of %s", path_of(operand));
    FILE *source = strcmp(operand, "-") == 0 ? stdin : fopen(operand, "re");
    if (!source)
        return error_set_errno(error, "%s", operand);
    char block[BUFSIZ];
    while (!feof(source) && !ferror(source) && !ferror(copy->stream))
        (void)fwrite(block, 1, fread(block, 1, sizeof block, source), copy->stream);
    bool is_copied = (!ferror(source) && fflush(copy->stream) == 0 && !ferror(copy->stream)) ||
                     error_set_errno(error, "cannot make a temporary copy of %s", path_of(operand));
    if (source != stdin)
        fclose(source);
    return is_copied;
}

static void name_the_pipe(const char *operand, const temporary_file *copy, error_line *error)
{
    size_t length = strlen(copy->path);
    if (length && strncmp(error->text, copy->path, length) == 0 && error->text[length] == ':')
        error_set(error, "%s%s", strcmp(operand, "-") == 0 ? "standard input" : operand,
                  error->text + length);
}

static bool make_page_from(page_request request, temporary_file *copies, const char **paths,
                           page_outcome *outcome, error_line *error)
{
    bool is_made = true;
    for (size_t i = 0; is_made && i < request.name_count; i++) {
        is_made = !is_pipe(request.names[i]) || copy_pipe(request.names[i], &copies[i], error);
        paths[i] = copies[i].stream ? copies[i].path : request.names[i];
    }
    request.input.files = (path_list){paths, request.name_count};
    is_made = is_made && page_make(&request, outcome, error);
    for (size_t i = 0; i < request.name_count; i++) {
        name_the_pipe(request.names[i], &copies[i], is_made ? &outcome->damage : error);
        temporary_file_close(&copies[i]);
    }
    return is_made;
}

static bool make_page(const page_request *request, page_outcome *outcome, error_line *error)
{
    temporary_file *copies = calloc(request->name_count, sizeof *copies);
    const char **paths = calloc(request->name_count, sizeof *paths);
    bool is_made = copies && paths ? make_page_from(*request, copies, paths, outcome, error)
                                   : error_set(error, "out of memory");
    free(copies);
    free(paths);
    return is_made;
}

static int tell(const char *path, const page_outcome *outcome)
{
    FILE *out = strcmp(path, "-") == 0 ? stderr : stdout;
    if (*outcome->clock.text)
        fprintf(out, "%s\n", outcome->clock.text);
    bool is_undecided = !outcome->incidents && *outcome->undecided.text;
    safe_text_write(out, path, strlen(path), false);
    if (!outcome->has_traffic)
        fputs(": no Ghost/I3P traffic was found\n", out);
    else if (is_undecided)
        fprintf(out, ": too little to tell: %s\n", outcome->undecided.text);
    else if (!outcome->incidents)
        fputs(": no incident\n", out);
    else if (outcome->incidents == 1)
        fprintf(out, ": 1 incident. %s\n", outcome->worst.text);
    else
        fprintf(out, ": %zu incidents. The worst: %s\n", outcome->incidents, outcome->worst.text);
    if (!outcome->has_traffic)
        return CONFORM_NO_TRAFFIC;
    if (is_undecided)
        return CONFORM_UNDECIDED;
    return outcome->has_violation ? CONFORM_VIOLATION : CONFORM_CLEAN;
}

int report_command(int argc, char **argv)
{
    page_request request = {.input.ends_at_damage = true};
    const option_spec options[] = {
        {"html", 0, "FILE", "write the page here; - for standard output", .text = &request.path,
         .output = OUTPUT_REPLACED},
        {"keys", 'k', "FILE", "a key log, to pass over forged datagrams; may be repeated",
         .list = &request.input.key_logs},
        {0},
    };
    const command_spec spec = {
        .name = command_name,
        .operands = "FILE...|- --html FILE",
        .summary = "Draws a capture's games as one page that needs no network, with what went wrong on top.",
        .options = options,
        .min_operands = 1,
        .max_operands = OPERANDS_UNLIMITED,
        .epilogue =
            "Exit status: 0 the page holds no violation, 1 it holds one, 2 a wrong call or an unreadable\n"
            "file (a damaged one is drawn up to the damage), 3 no Ghost/I3P traffic, 4 no incident in a\n"
            "capture that shows too little.",
    };
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    if (!request.path)
        return error_reportf(command_name, "say where the page goes, with --html FILE");
    request.names = (const char *const *)arguments.operands;
    request.name_count = (size_t)arguments.operand_count;
    request.input.files = path_list_of(&arguments);
    error_line error;
    page_outcome outcome = {0};
    if (!make_page(&request, &outcome, &error))
        return error_report(command_name, &error);
    reading_print_numbering(strcmp(request.path, "-") == 0 ? stderr : stdout, &request.input);
    int status = tell(request.path, &outcome);
    fflush(stdout);
    return *outcome.damage.text ? error_report(command_name, &outcome.damage) : status;
}
