/* ghost-conform matrix: one page of implementations against requirements. */
#include "commands.h"
#include "runner/report.h"
#include "support/options.h"

int matrix_command(int argc, char **argv)
{
    const char *html = "-";
    const option_spec table[] = {{"html", 0, "FILE", "where the page goes (default: standard output)",
                                  .text = &html, .output = OUTPUT_REPLACED},
                                 {0}};
    const command_spec spec = {
        .name = "ghost-conform matrix",
        .operands = "REPORT...",
        .summary = "Makes one HTML page of implementations against requirements from their JSON reports.",
        .options = table,
        .min_operands = 1,
        .max_operands = OPERANDS_UNLIMITED,
        .epilogue = "A REPORT is from --json of run, replay or explore.\n\n"
                    "Exit status: 0 the page was written, whatever it shows; 2 a wrong call or an unreadable "
                    "report.\n\n"
                    "Example: ghost-conform matrix ours.json theirs.json --html matrix.html"};
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    error_line error;
    return report_write_matrix(arguments.operands, (size_t)arguments.operand_count, html, &error)
               ? CONFORM_CLEAN
               : error_report(spec.name, &error);
}
