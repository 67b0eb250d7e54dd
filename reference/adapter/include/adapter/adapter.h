/* The reference behind the adapter protocol (spec/adapter.md). */
#ifndef ADAPTER_ADAPTER_H
#define ADAPTER_ADAPTER_H

#include "support/error.h"

#include <ghost/i3p.h>

enum {
    ADAPTER_PROTOCOL = 1,
    ADAPTER_MAX_LINE = 4 << 20
};

typedef struct adapter adapter;

/* With `allow_udp` false it opens no socket. NULL if there is no memory. */
adapter *adapter_create(ghost_policy policy, bool allow_udp);
void adapter_destroy(adapter *self);

/* Answers one line of any bytes. The reply ends with a newline, and is valid until the next call. */
const char *adapter_handle_line(adapter *self, const char *line, size_t size, size_t *reply_size);

/* Answers lines until the input ends. Between them, a peer or server on a real socket keeps running. */
bool adapter_serve(adapter *self, int input, int output, error_line *error);

/* `ghost adapter`. Returns the exit status. */
int adapter_command(int argc, char **argv);

#endif
