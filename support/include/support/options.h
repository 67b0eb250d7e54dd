/* Command-line options from one table, which also prints --help; and sub-commands. */
#ifndef SUPPORT_OPTIONS_H
#define SUPPORT_OPTIONS_H

#include "support/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    OPTIONS_MAX = 64,
    OPTION_LIST_MAX = 256,
    OPERANDS_UNLIMITED = -1
};

typedef struct option_list {
    size_t count;
    const char *items[OPTION_LIST_MAX];
} option_list;

/* What a command does to the file that a text option names. Its inputs are its operands, the words of a
 * command that it runs, and its other options that take a FILE. See output_guard.h. */
typedef enum option_output {
    OUTPUT_NONE,
    OUTPUT_REPLACED,
    OUTPUT_KEY_LOG /* appended to */
} option_output;

/* Set exactly one target. It keeps its value if the option is absent. A table ends with {0}.
 *   {"peers", 'n', "N", "how many play (default 6)", .integer = &peers, .min = 2, .max = 64} */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): tables give the first four fields in order */
typedef struct option_spec {
    const char *name;
    char letter;            /* or 0 */
    const char *value_name; /* NULL for a flag */
    const char *help;

    bool *flag;
    const char **text;
    option_list *list; /* a text option that may be repeated */
    int64_t *integer;
    uint64_t *unsigned_integer; /* any 64-bit value, such as a seed */
    double *decimal;
    int64_t *duration_us;
    double *percentage;
    struct ghost_address *address; /* host names are resolved */
    int *choice;                   /* an index into `choices` */

    double min, max; /* for integer, decimal and duration_us; both 0 means any value that is not negative */
    const char *const *choices; /* NULL-terminated */
    bool *given;                /* optional: set when the option appears */
    option_output output;
} option_spec;

typedef struct command_spec {
    const char *name;     /* "ghost sim" */
    const char *operands; /* "SCENARIO", for the usage line; may be NULL */
    const char *summary;
    const option_spec *options; /* may be NULL */
    int min_operands, max_operands;
    bool takes_command; /* what follows "--" is a command to run, not more operands */
    bool operands_are_no_inputs;
    const char *epilogue; /* may be NULL */
} command_spec;

/* Points into argv, which parsing reorders. */
typedef struct command_arguments {
    int operand_count;
    char **operands;
    int command_count;
    char **command; /* NULL-terminated */
    int exit_status;
} command_arguments;

/* argv[0] is the command's own word. Returns false if the program should end with arguments->exit_status:
 * 0 after printing --help, EXIT_USAGE after printing one line about a wrong call. */
bool options_parse(const command_spec *spec, int argc, char **argv, command_arguments *arguments);

/* A table ends with {0}. `run` gets the sub-command's name as argv[0]. */
typedef struct subcommand {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} subcommand;

/* The whole of main(). Handles help and --version, ignores SIGPIPE, and turns a failed write to standard
 * output into an error. Returns the exit status. */
int subcommand_dispatch(const char *program, const char *summary, const subcommand *commands, int argc,
                        char **argv);

#endif
