#include "support/descriptor.h"

#include "common/minmax.h"
#include "handles.h"
#include "support/socket.h"

#include <mswsock.h>

enum {
    LARGEST_TRANSFER = 1 << 30,
    /* A write to a pipe that does not block may take all or nothing. */
    PIPE_PIECE = 4096
};

HANDLE handle_of(int descriptor)
{
    if (descriptor < 0)
        return INVALID_HANDLE_VALUE;
    if (kind_of(descriptor) == KIND_FILE)
        return (HANDLE)_get_osfhandle(descriptor);
    return (HANDLE)(intptr_t)(descriptor & ((1 << KIND_SHIFT) - 1));
}

SOCKET native_socket(int descriptor)
{
    return (SOCKET)handle_of(descriptor);
}

int socket_descriptor(intptr_t native)
{
    return descriptor_of(KIND_SOCKET, (HANDLE)native);
}

int native_socket_open(int family, int type)
{
    SOCKET opened = WSASocketW(family, type, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    /* Or a datagram that met a closed port would fail a later receive. */
    BOOL reports = FALSE;
    DWORD unused;
    if (opened != INVALID_SOCKET && type == SOCK_DGRAM)
        WSAIoctl(opened, SIO_UDP_CONNRESET, &reports, sizeof reports, NULL, 0, &unused, NULL, NULL);
    return socket_descriptor((intptr_t)opened);
}

int native_socket_accept(int listener)
{
    return socket_descriptor((intptr_t)accept(native_socket(listener), NULL, NULL));
}

bool native_socket_stop_blocking(int descriptor)
{
    u_long yes = 1;
    return ioctlsocket(native_socket(descriptor), (long)FIONBIO, &yes) == 0;
}

static ptrdiff_t read_pipe(HANDLE pipe, void *bytes, DWORD size)
{
    DWORD held = 0;
    if (!PeekNamedPipe(pipe, NULL, 0, NULL, &held, NULL))
        return GetLastError() == ERROR_BROKEN_PIPE ? 0 : fail_with_last_error();
    if (!held) {
        errno = EAGAIN;
        return -1;
    }
    OVERLAPPED reading = {0};
    DWORD got = 0;
    if (ReadFile(pipe, bytes, size, &got, &reading) ||
        (GetLastError() == ERROR_IO_PENDING && GetOverlappedResult(pipe, &reading, &got, TRUE)))
        return got;
    return fail_with_last_error();
}

static ptrdiff_t write_pipe(HANDLE pipe, const char *bytes, size_t size)
{
    size_t done = 0;
    for (DWORD written = 1; written && done < size; done += written)
        if (!WriteFile(pipe, bytes + done, (DWORD)min_size(size - done, PIPE_PIECE), &written, NULL))
            return fail_with_last_error();
    errno = EAGAIN;
    return done || !size ? (ptrdiff_t)done : -1;
}

static ptrdiff_t socket_result(int result)
{
    return result < 0 ? fail_with_last_error() : result;
}

ptrdiff_t descriptor_read(int descriptor, void *bytes, size_t size)
{
    size = min_size(size, LARGEST_TRANSFER);
    if (kind_of(descriptor) == KIND_SOCKET)
        return socket_result(recv(native_socket(descriptor), bytes, (int)size, 0));
    if (kind_of(descriptor) == KIND_PIPE_IN)
        return read_pipe(handle_of(descriptor), bytes, (DWORD)size);
    return _read(descriptor, bytes, (unsigned)size);
}

ptrdiff_t descriptor_write(int descriptor, const void *bytes, size_t size)
{
    size = min_size(size, LARGEST_TRANSFER);
    if (kind_of(descriptor) == KIND_SOCKET)
        return socket_result(send(native_socket(descriptor), bytes, (int)size, 0));
    if (kind_of(descriptor) == KIND_PIPE_OUT)
        return write_pipe(handle_of(descriptor), bytes, size);
    return _write(descriptor, bytes, (unsigned)size);
}

void descriptor_close(int *descriptor)
{
    int cause = errno;
    if (kind_of(*descriptor) == KIND_SOCKET)
        closesocket(native_socket(*descriptor));
    else if (kind_of(*descriptor) != KIND_FILE)
        CloseHandle(handle_of(*descriptor));
    else if (*descriptor >= 0)
        _close(*descriptor);
    *descriptor = -1;
    errno = cause;
}
