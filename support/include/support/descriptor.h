/* Reads, writes and waits that work alike on files, pipes, sockets and processes, on every system. Failures
 * set errno. A descriptor from support/socket.h or support/process.h is good for these calls alone. */
#ifndef SUPPORT_DESCRIPTOR_H
#define SUPPORT_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DESCRIPTOR_MAX_WAITS = 512,
    WAIT_FOR_EVER = -1
};

typedef struct descriptor_wait {
    int descriptor; /* -1 is never ready */
    bool for_writing;
    bool is_ready; /* also at its end, and after an error */
} descriptor_wait;

/* Returns how many are ready, or -1. A request to stop ends it with EINTR. */
int descriptors_wait(descriptor_wait *waits, size_t count, int64_t duration_us);
ptrdiff_t descriptor_read(int descriptor, void *bytes, size_t size);
ptrdiff_t descriptor_write(int descriptor, const void *bytes, size_t size);
/* Leaves -1 in its place, and errno as it was. */
void descriptor_close(int *descriptor);

#endif
