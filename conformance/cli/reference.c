/* ghost-conform reference: the reference behind the adapter protocol. */
#include "adapter/adapter.h"
#include "commands.h"
#include "support/options.h"
#include "support/system.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

char **reference_invocation(void)
{
    static char self[PATH_MAX];
    static char word[] = "reference";
    static char *command[] = {self, word, NULL};
    if (!system_program_path(self))
        snprintf(self, sizeof self, "%s", conform_invocation);
    return command;
}

static bool serve_reference(error_line *error)
{
    adapter *reference = adapter_create(GHOST_POLICY_SCORED, true);
    bool served = reference ? adapter_serve(reference, STDIN_FILENO, STDOUT_FILENO, error)
                            : error_set(error, "out of memory");
    adapter_destroy(reference);
    return served;
}

int reference_command(int argc, char **argv)
{
    const command_spec spec = {.name = "ghost-conform reference",
                               .summary =
                                   "Puts the reference behind the adapter protocol, as 'ghost adapter' does.",
                               .epilogue = "Example: ghost-conform run -- ghost-conform reference"};
    command_arguments arguments;
    error_line error;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    return serve_reference(&error) ? CONFORM_CLEAN : error_report(spec.name, &error);
}
