/* Carries lines over a pair of descriptors. */
#include "hosting/sockets.h"
#include "state.h"
#include "support/descriptor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    CAPACITY = ADAPTER_MAX_LINE + 1 /* with the newline */
};

static bool run_until_readable(adapter *self, int input, error_line *error)
{
    for (bool readable = !self->udp; !readable;) {
        if (ghost_udp_run(self->udp, self->endpoint, 0) != GHOST_OK)
            return error_set_errno(error, "cannot receive");
        readable = wait_beside_socket(self->udp, self->endpoint, input, GHOST_NEVER);
    }
    return true;
}

static bool answer_line(adapter *self, const char *line, size_t size, int output, error_line *error)
{
    size_t left;
    const char *reply = adapter_handle_line(self, line, size, &left);
    while (left) {
        ptrdiff_t written = descriptor_write(output, reply, left);
        if (written < 0 && errno != EINTR)
            return error_set_errno(error, "cannot write a reply");
        reply += written < 0 ? 0 : written;
        left -= written < 0 ? 0 : (size_t)written;
    }
    return true;
}

static bool serve(adapter *self, char *buffer, int input, int output, error_line *error)
{
    size_t held = 0;
    bool skipping = false; /* the rest of a line that was too long, and has had its reply */
    while (run_until_readable(self, input, error)) {
        ptrdiff_t got = descriptor_read(input, buffer + held, CAPACITY - held);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0 && errno != ECONNRESET)
            return error_set_errno(error, "cannot read a request");
        if (got <= 0)
            return !held || skipping || answer_line(self, buffer, held, output, error);
        char *line = buffer;
        char *end = buffer + held + got;
        for (char *newline = memchr(buffer + held, '\n', (size_t)got); newline;
             newline = memchr(line, '\n', (size_t)(end - line))) {
            if (!skipping && !answer_line(self, line, (size_t)(newline - line), output, error))
                return false;
            skipping = false;
            line = newline + 1;
        }
        held = (size_t)(end - line);
        if (held == CAPACITY && !skipping && !answer_line(self, line, held, output, error))
            return false;
        skipping |= held == CAPACITY;
        held = skipping ? 0 : held;
        memmove(buffer, line, held);
    }
    return false;
}

bool adapter_serve(adapter *self, int input, int output, error_line *error)
{
    char *buffer = malloc(CAPACITY);
    bool served = buffer ? serve(self, buffer, input, output, error) : error_set(error, "out of memory");
    free(buffer);
    return served;
}
