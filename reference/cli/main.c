#include "adapter/adapter.h"
#include "commands.h"
#include "support/options.h"

int main(int argc, char **argv)
{
    static const subcommand commands[] = {
        {"demo", demo_command, "let bots play on loopback, and write the capture"},
        {"bootstrap", bootstrap_command, "run the server that a game is joined through"},
        {"play", play_command, "play tag in a terminal, or let a bot play"},
        {"key", key_command, "make a key file for a keyed or signed game"},
        {"sim", sim_command, "play a game on a simulated network, in virtual time"},
        {"adapter", adapter_command, "serve the adapter protocol, for ghost-conform"},
        {0},
    };
    return subcommand_dispatch("ghost", "The reference implementation of Ghost/I3P.", commands, argc, argv);
}
