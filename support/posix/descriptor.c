#include "support/descriptor.h"

#include "support/native_socket.h"
#include "support/socket.h"
#include "variant.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int descriptors_wait(descriptor_wait *waits, size_t count, int64_t duration_us)
{
    struct pollfd native[DESCRIPTOR_MAX_WAITS];
    for (size_t i = 0; i < count; i++)
        native[i] = (struct pollfd){waits[i].descriptor, waits[i].for_writing ? POLLOUT : POLLIN, 0};
    int ready = poll_exactly(native, (nfds_t)count, duration_us);
    for (size_t i = 0; i < count; i++)
        waits[i].is_ready = ready > 0 && native[i].revents;
    return ready;
}

ptrdiff_t descriptor_read(int descriptor, void *bytes, size_t size)
{
    return read(descriptor, bytes, size);
}

ptrdiff_t descriptor_write(int descriptor, const void *bytes, size_t size)
{
    return write(descriptor, bytes, size);
}

void descriptor_close(int *descriptor)
{
    int cause = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
    errno = cause;
}

bool native_socket_stop_blocking(int descriptor)
{
    return fcntl(descriptor, F_SETFL, O_NONBLOCK) == 0;
}

int socket_descriptor(intptr_t native)
{
    return (int)native;
}

int socket_error(void)
{
    return native_socket_error();
}
