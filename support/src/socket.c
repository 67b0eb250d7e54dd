#include "support/socket.h"

#include "support/socket_address.h"

#include <errno.h>

static bool succeeded(bool success)
{
    if (!success)
        errno = socket_error();
    return success;
}

/* Closes it, unless it could be set up. */
static int keep_if(bool is_set_up, int descriptor)
{
    if (!succeeded(is_set_up))
        descriptor_close(&descriptor);
    return descriptor;
}

static bool switch_on(int descriptor, int level, int option)
{
    const int on = 1;
    return setsockopt(native_socket(descriptor), level, option, (const char *)&on, sizeof on) == 0;
}

static int open_blocking(const ghost_address *address, socket_kind kind)
{
    return native_socket_open(address_is_ipv4(address) ? AF_INET : AF_INET6,
                              kind == SOCKET_TCP ? SOCK_STREAM : SOCK_DGRAM);
}

int socket_open(const ghost_address *address, socket_kind kind)
{
    int descriptor = open_blocking(address, kind);
    return keep_if(descriptor >= 0 && native_socket_stop_blocking(descriptor), descriptor);
}

bool socket_get_address(int descriptor, ghost_address *local)
{
    struct sockaddr_storage native = {0};
    socklen_t size = sizeof native;
    if (!succeeded(getsockname(native_socket(descriptor), (struct sockaddr *)&native, &size) == 0))
        return false;
    *local = socket_address_to(&native);
    return true;
}

bool socket_bind(int descriptor, ghost_address *address)
{
    struct sockaddr_storage native;
    socklen_t size = socket_address_from(address, &native);
    return succeeded(bind(native_socket(descriptor), (struct sockaddr *)&native, size) == 0) &&
           socket_get_address(descriptor, address);
}

bool socket_listen(int descriptor, ghost_address *address)
{
    if (NATIVE_PORTS_LINGER)
        switch_on(descriptor, SOL_SOCKET, SO_REUSEADDR);
    return socket_bind(descriptor, address) && succeeded(listen(native_socket(descriptor), 1) == 0);
}

int socket_accept(int listener)
{
    int descriptor = native_socket_accept(listener);
    if (descriptor >= 0)
        switch_on(descriptor, IPPROTO_TCP, TCP_NODELAY);
    return keep_if(descriptor >= 0 && native_socket_stop_blocking(descriptor), descriptor);
}

int socket_connect(const ghost_address *remote, socket_kind kind)
{
    struct sockaddr_storage native;
    socklen_t size = socket_address_from(remote, &native);
    int descriptor = open_blocking(remote, kind);
    if (descriptor >= 0 && kind == SOCKET_TCP)
        switch_on(descriptor, IPPROTO_TCP, TCP_NODELAY);
    return keep_if(descriptor >= 0 &&
                       connect(native_socket(descriptor), (struct sockaddr *)&native, size) == 0,
                   descriptor);
}

bool socket_send(int descriptor, const ghost_address *to, const void *bytes, size_t size)
{
    struct sockaddr_storage native;
    socklen_t length = socket_address_from(to, &native);
    return succeeded(sendto(native_socket(descriptor), bytes, (native_size)size, 0,
                            (struct sockaddr *)&native, length) >= 0);
}

ptrdiff_t socket_receive(int descriptor, ghost_address *from, void *bytes, size_t size)
{
    struct sockaddr_storage native = {0};
    socklen_t length = sizeof native;
    ptrdiff_t got =
        recvfrom(native_socket(descriptor), bytes, (native_size)size, 0, (struct sockaddr *)&native, &length);
    if (succeeded(got >= 0))
        *from = socket_address_to(&native);
    return got;
}
