/* Lines to and from an implementation, with a limit on every wait and size. */
#ifndef RUNNER_ADAPTER_CHANNEL_H
#define RUNNER_ADAPTER_CHANNEL_H

#include "runner/implementation.h"
#include "support/process.h"

enum {
    CHANNEL_MAX_LINE = 4 << 20
};

typedef struct channel {
    implementation_settings settings;
    process child;
    int listener, connection;
    int64_t waited_until; /* time up to here has been taken from some patience */
    LIST(char) line;
    size_t surplus;  /* bytes that came after its newline, and follow it there */
    process_log log; /* its standard error */
} channel;

void channel_init(channel *link, const implementation_settings *settings);
bool channel_open(channel *link, error_line *error);
/* `gently` lets it exit by itself first. The log stays, and the channel can be opened again. */
void channel_close(channel *link, bool gently);
void channel_free(channel *link);

/* Sends one line, newline included. The reply is in `line`, without one. */
bool channel_exchange(channel *link, const char *request, size_t size, error_line *error);

#endif
