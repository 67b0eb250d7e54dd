#include "support/options.h"
#include "support/signals.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void print_commands(const char *program, const char *summary, const subcommand *commands)
{
    int widest = 0;
    for (const subcommand *command = commands; command->name; command++)
        if ((int)strlen(command->name) > widest)
            widest = (int)strlen(command->name);
    printf("Usage: %s COMMAND [ARGUMENT...]\n\n%s\n\nCommands:\n", program, summary);
    for (const subcommand *command = commands; command->name; command++)
        printf("  %-*s  %s\n", widest, command->name, command->summary);
    printf("\n'%s COMMAND --help' describes a command; '%s --version' prints the version.\n", program,
           program);
}

static int run_command(const char *program, const subcommand *commands, int argc, char **argv)
{
    for (const subcommand *command = commands; command->name; command++)
        if (strcmp(argv[0], command->name) == 0)
            return command->run(argc, argv);
    return error_reportf(program, "unknown %s '%s' (see '%s --help')",
                         argv[0][0] == '-' ? "option" : "command", argv[0], program);
}

int subcommand_dispatch(const char *program, const char *summary, const subcommand *commands, int argc,
                        char **argv)
{
    int status = 0;
    signals_ignore_broken_output();
    if (argc < 2)
        return error_reportf(program, "expected a command (see '%s --help')", program);
    if (strcmp(argv[1], "help") == 0 && argc > 2) {
        char help[] = "--help";
        status = run_command(program, commands, 2, (char *[]){argv[2], help, NULL});
    } else if (strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_commands(program, summary, commands);
    } else if (strcmp(argv[1], "--version") == 0) {
        printf("%s %s\n", program, GHOST_VERSION_STRING);
    } else {
        status = run_command(program, commands, argc - 1, argv + 1);
    }
    int cause = fflush(stdout) == 0 ? 0 : errno;
    if (ferror(stdout) && status != EXIT_USAGE)
        return error_reportf(program, "cannot write to standard output%s%s", cause ? ": " : "",
                             cause ? strerror(cause) : "");
    return status;
}
