/* Turns the signals that would kill a tool part way through its output into flags and errors. */
#ifndef SUPPORT_SIGNALS_H
#define SUPPORT_SIGNALS_H

#include <stdbool.h>

/* Ctrl-C, SIGTERM and SIGHUP set the flag and interrupt blocking calls with EINTR. The third one kills,
 * in case the program is stuck. Includes signals_ignore_broken_output. */
void signals_catch_stop(void);
bool signals_stop_requested(void);
/* For work that follows what Ctrl-C ended, and that the next Ctrl-C may end in turn. */
void signals_forget_stop(void);

/* Counts SIGCONT, which shows that the process had been stopped. */
void signals_catch_resumption(void);
int signals_count_resumptions(void);

/* A closed pipe or a file size limit makes the write fail instead of killing the program. */
void signals_ignore_broken_output(void);
/* POSIX only. Call between fork and exec, since a child inherits ignored signals. */
void signals_restore_defaults(void);

#endif
