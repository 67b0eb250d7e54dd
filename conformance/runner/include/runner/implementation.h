/* An implementation behind the adapter protocol (spec/adapter.md): a child process, or a TCP connection. */
#ifndef RUNNER_IMPLEMENTATION_H
#define RUNNER_IMPLEMENTATION_H

#include "runner/case.h"

enum {
    IMPLEMENTATION_DEFAULT_TIMEOUT = 5000000
};

typedef struct implementation implementation;

typedef struct implementation_settings {
    char **command; /* NULL-terminated; may be NULL with `listen`. Must outlive the implementation */
    const ghost_address *listen; /* if set, the lines run over a connection that it opens to this address */
    ghost_time timeout;          /* real time for each reply; 0 is the default */
} implementation_settings;

/* Starts it and says hello. An error names the cause; what it wrote to standard error is passed on. */
implementation *implementation_start(const implementation_settings *settings, error_line *error);
/* Ends it and all its descendants. NULL is allowed. */
void implementation_stop(implementation *tested);

/* Terminal-safe. */
const char *implementation_name(const implementation *tested);
/* A set of case_feature. */
unsigned implementation_features(const implementation *tested);
/* It has crashed, hung or broken the protocol. The next case starts it again. */
bool implementation_is_broken(const implementation *tested);

#endif
