#include "commands.h"
#include "support/options.h"

int main(int argc, char **argv)
{
    static const subcommand commands[] = {
        {"key", key_command, "make a key file for a keyed or signed game"},
        {"sim", sim_command, "play a game on a simulated network, in virtual time"},
        {0},
    };
    return subcommand_dispatch("ghost", "The reference implementation of Ghost/I3P.", commands, argc, argv);
}
