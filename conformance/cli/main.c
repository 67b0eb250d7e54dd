#include "commands.h"
#include "old_reports.h"
#include "support/options.h"

const char *conform_invocation = "ghost-conform";

int main(int argc, char **argv)
{
    static const subcommand commands[] = {
        {"check", check_command, "judge a capture, or live traffic"},
        {"run", run_command, "play the suite's cases to an implementation"},
        {"replay", replay_command, "play any capture to an implementation, in one peer's place"},
        {"explore", explore_command, "search random games for a fault, and shrink it to a case"},
        {"interop", interop_command, "host a game for a client with no adapter, and judge it"},
        {"matrix", matrix_command, "make one page of implementations against requirements"},
        {"compile", compile_command, "make a case from its script"},
        {"why", why_command, "rank what went wrong in a capture, each with its cause"},
        {"report", report_command, "draw a capture as one page, with what went wrong on top"},
        {"list", list_command, "list the cases or the requirements"},
        {"explain", explain_command, "show what a requirement says, and its cases"},
        {"reference", reference_command, "be the reference, as the COMMAND of another of these"},
        {0},
    };
    if (argc > 0)
        conform_invocation = argv[0];
    remove_old_reports(argc, argv);
    return subcommand_dispatch("ghost-conform", "Judges captures and implementations of Ghost/I3P.", commands,
                               argc, argv);
}
