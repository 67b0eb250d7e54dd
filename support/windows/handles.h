/* A descriptor is one of the C library's, or a handle with its kind above it. A handle has 26 bits at most.
 */
#ifndef SUPPORT_WINDOWS_HANDLES_H
#define SUPPORT_WINDOWS_HANDLES_H

#include "support/native_socket.h"

#include <windows.h>

typedef enum descriptor_kind {
    KIND_FILE,
    KIND_SOCKET,
    KIND_PIPE_IN,  /* overlapped */
    KIND_PIPE_OUT, /* PIPE_NOWAIT */
    KIND_PROCESS,
    KIND_JOB
} descriptor_kind;

enum {
    KIND_SHIFT = 28
};

static inline int descriptor_of(descriptor_kind kind, HANDLE handle)
{
    return handle && handle != INVALID_HANDLE_VALUE ? (int)kind << KIND_SHIFT | (int)(intptr_t)handle : -1;
}

static inline descriptor_kind kind_of(int descriptor)
{
    return descriptor < 0 ? KIND_FILE : (descriptor_kind)(descriptor >> KIND_SHIFT);
}

HANDLE handle_of(int descriptor);

/* Sets errno from GetLastError, and returns -1. */
int fail_with_last_error(void);

/* How many requests to stop have come so far. */
long count_stop_requests(void);

#endif
