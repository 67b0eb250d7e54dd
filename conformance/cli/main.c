#include "commands.h"
#include "support/options.h"

int main(int argc, char **argv)
{
    static const subcommand commands[] = {
        {"check", check_command, "judge a capture, or live traffic"},
        {"explain", explain_command, "show what a requirement says"},
        {0},
    };
    return subcommand_dispatch("ghost-conform", "Judges captures and implementations of Ghost/I3P.", commands,
                               argc, argv);
}
