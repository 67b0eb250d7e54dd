/* A child process that cannot outlive us, and whose descendants cannot either. */
#ifndef RUNNER_ADAPTER_PROCESS_H
#define RUNNER_ADAPTER_PROCESS_H

#include "support/error.h"

#include <sys/types.h>

/* The descriptors do not block, and are -1 once closed. */
typedef struct process {
    pid_t keeper; /* 0 if there is no process */
    int input, output, log;
    int control; /* readable once the process has ended */
} process;

/* With `log_everything` its standard output goes to `log` too. */
bool process_start(process *child, char *const *command, bool log_everything, error_line *error);
/* How it ended, as in "exited with status 3". False if it has not. */
bool process_has_ended(const process *child, error_line *how);
/* Kills it and its descendants, and waits until they are gone. */
void process_stop(process *child);

void close_descriptor(int *descriptor);

#endif
