#include "commands.h"
#include "support/options.h"

int main(int argc, char **argv)
{
    static const subcommand commands[] = {
        {"explain", explain_command, "show what a requirement says"},
        {0},
    };
    return subcommand_dispatch("ghost-conform", "Judges captures and implementations of Ghost/I3P.", commands,
                               argc, argv);
}
