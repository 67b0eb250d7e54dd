/* The sub-commands of ghost-conform, and its exit statuses. */
#ifndef CONFORM_COMMANDS_H
#define CONFORM_COMMANDS_H

enum {
    CONFORM_CLEAN = 0,
    CONFORM_VIOLATION = 1,
    CONFORM_ERROR =
        2, /* a wrong call, an unreadable file, an empty selection, or a run that was not judged */
    CONFORM_NO_TRAFFIC = 3,
    CONFORM_UNDECIDED = 4 /* no violation, on too little evidence to pass */
};

/* argv[0], for commands that the user is to paste. */
extern const char *conform_invocation;
/* The command that starts `ghost-conform reference`. */
char **reference_invocation(void);

int run_command(int argc, char **argv);
int matrix_command(int argc, char **argv);
int list_command(int argc, char **argv);
int replay_command(int argc, char **argv);
int explore_command(int argc, char **argv);
int interop_command(int argc, char **argv);
int reference_command(int argc, char **argv);
int compile_command(int argc, char **argv);
int check_command(int argc, char **argv);
int explain_command(int argc, char **argv);
int why_command(int argc, char **argv);
int report_command(int argc, char **argv);

struct check_request;
/* Judges one peer and reports, as `check` does. Returns the exit status. */
int check_on_behalf(const struct check_request *request);

#endif
