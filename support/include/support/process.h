/* A child process that cannot outlive us, and whose descendants cannot either. */
#ifndef SUPPORT_PROCESS_H
#define SUPPORT_PROCESS_H

#include "support/descriptor.h"
#include "support/error.h"

/* The descriptors do not block, and are -1 once closed. */
typedef struct process {
    int supervisor; /* a process, or on Windows a job; 0 if there is no process */
    int input, output, log;
    int control; /* readable once the process has ended */
} process;

enum {
    PROCESS_LOG_SIZE = 4096
};

/* The end of what has come through `log`; untrusted. */
typedef struct process_log {
    size_t size;
    char text[PROCESS_LOG_SIZE];
} process_log;

/* With `log_everything` its standard output goes to `log` too. */
bool process_start(process *child, char *const *command, bool log_everything, error_line *error);
/* Reads once, without waiting. True if there may be more. */
bool process_read_log(process *child, process_log *log);
/* Terminal-safe, on standard error, and with a newline at its end. */
void process_print_log(const process_log *log);
/* How it ended, as in "exited with status 3". False if it has not. */
bool process_has_ended(const process *child, error_line *how);
/* Kills it and its descendants, and waits until they are gone. */
void process_stop(process *child);

#endif
