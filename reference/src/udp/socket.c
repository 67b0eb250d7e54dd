/* All that differs between systems is in this file and in system.c. */
#ifdef __linux__
#define _GNU_SOURCE /* ppoll */
#endif

#include "udp/socket.h"

#include "common/address.h"

#include <string.h>

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#else
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>
#endif

enum {
    SECOND = 1000000,
    BUFFER_SIZE = 1 << 20 /* a wish: the system may give less */
};

#ifdef _WIN32

typedef SOCKET native_socket;
typedef int native_size;
#define NO_SOCKET INVALID_SOCKET
#define ERROR_CODE(name) WSA##name

static int last_error(void)
{
    return WSAGetLastError();
}

static bool start_network(void)
{
    WSADATA data;
    int code = WSAStartup(MAKEWORD(2, 2), &data);
    WSASetLastError(code);
    return code == 0;
}

static void stop_network(native_socket handle)
{
    int code = last_error();
    if (handle != NO_SOCKET)
        closesocket(handle);
    WSACleanup();
    WSASetLastError(code);
}

static bool set_modes(native_socket handle)
{
    u_long yes = 1;
    SetHandleInformation((HANDLE)handle, HANDLE_FLAG_INHERIT, 0);
    return ioctlsocket(handle, FIONBIO, &yes) == 0;
}

static int wait_until_readable(native_socket handle, ghost_time duration)
{
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(handle, &readable);
    struct timeval timeout = {(long)(duration / SECOND), (long)(duration % SECOND)};
    return select(0, &readable, NULL, NULL, &timeout);
}

#else

typedef int native_socket;
typedef size_t native_size;
#define NO_SOCKET (-1)
#define ERROR_CODE(name) name

static int last_error(void)
{
    return errno;
}

static bool start_network(void)
{
    return true;
}

static void stop_network(native_socket handle)
{
    int code = errno;
    if (handle != NO_SOCKET)
        close(handle);
    errno = code;
}

static bool set_modes(native_socket handle)
{
    return fcntl(handle, F_SETFD, FD_CLOEXEC) == 0 && fcntl(handle, F_SETFL, O_NONBLOCK) == 0;
}

static int wait_until_readable(native_socket handle, ghost_time duration)
{
    struct pollfd readable = {.fd = handle, .events = POLLIN};
#ifdef __linux__
    struct timespec timeout = {(time_t)(duration / SECOND), (long)(duration % SECOND) * 1000};
    return ppoll(&readable, 1, &timeout, NULL);
#else
    return poll(&readable, 1, (int)((duration + 999) / 1000));
#endif
}

#endif

typedef union native_address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
} native_address;

static const uint8_t ipv4_prefix[GHOST_IPV4_OFFSET] = {[10] = 0xff, [11] = 0xff};

static bool is_unspecified(const ghost_address *address)
{
    static const uint8_t zeros[sizeof address->ip];
    return memcmp(address->ip, zeros, sizeof zeros) == 0;
}

static socklen_t to_native(const udp_socket *udp, const ghost_address *address, native_address *native)
{
    memset(native, 0, sizeof *native);
    if (udp->is_ipv6) {
        native->ipv6.sin6_family = AF_INET6;
        native->ipv6.sin6_port = htons(address->port);
        memcpy(&native->ipv6.sin6_addr, address->ip, sizeof address->ip);
        return sizeof native->ipv6;
    }
    native->ipv4.sin_family = AF_INET;
    native->ipv4.sin_port = htons(address->port);
    memcpy(&native->ipv4.sin_addr, address->ip + GHOST_IPV4_OFFSET, sizeof native->ipv4.sin_addr);
    return sizeof native->ipv4;
}

static ghost_address from_native(const native_address *native)
{
    ghost_address address;
    if (native->any.sa_family == AF_INET6) {
        memcpy(address.ip, &native->ipv6.sin6_addr, sizeof address.ip);
        address.port = ntohs(native->ipv6.sin6_port);
    } else {
        memcpy(address.ip, ipv4_prefix, sizeof ipv4_prefix);
        memcpy(address.ip + GHOST_IPV4_OFFSET, &native->ipv4.sin_addr, sizeof native->ipv4.sin_addr);
        address.port = ntohs(native->ipv4.sin_port);
    }
    return address;
}

static void set_option(native_socket handle, int level, int name, int value)
{
    setsockopt(handle, level, name, (const char *)&value, sizeof value);
}

static bool bind_socket(udp_socket *udp, native_socket handle, const ghost_address *local)
{
    if (udp->is_ipv6)
        set_option(handle, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    set_option(handle, SOL_SOCKET, SO_RCVBUF, BUFFER_SIZE);
    set_option(handle, SOL_SOCKET, SO_SNDBUF, BUFFER_SIZE);
    native_address native;
    socklen_t size = to_native(udp, local, &native);
    if (!set_modes(handle) || bind(handle, &native.any, size) != 0 ||
        getsockname(handle, &native.any, &size) != 0)
        return false;
    udp->handle = (intptr_t)handle;
    udp->address = from_native(&native);
    return true;
}

bool ghost_socket_open(udp_socket *udp, const ghost_address *local)
{
    if (!start_network())
        return false;
    udp->is_ipv6 = !ghost_address_is_ipv4(local);
    native_socket handle = socket(udp->is_ipv6 ? AF_INET6 : AF_INET, SOCK_DGRAM, IPPROTO_UDP);
    if (handle == NO_SOCKET && is_unspecified(local)) { /* a system without IPv6 */
        udp->is_ipv6 = false;
        handle = socket(AF_INET, SOCK_DGRAM, IPPROTO_UDP);
    }
    if (handle != NO_SOCKET && bind_socket(udp, handle, local))
        return true;
    stop_network(handle);
    return false;
}

void ghost_socket_close(const udp_socket *udp)
{
    stop_network((native_socket)udp->handle);
}

int ghost_socket_send(const udp_socket *udp, const ghost_address *to, const uint8_t *data, size_t size)
{
    if (!udp->is_ipv6 && !ghost_address_is_ipv4(to))
        return ERROR_CODE(EAFNOSUPPORT);
    native_address native;
    socklen_t native_length = to_native(udp, to, &native);
    bool sent = sendto((native_socket)udp->handle, (const char *)data, (native_size)size, 0, &native.any,
                       native_length) >= 0;
    return sent ? 0 : last_error();
}

/* Some systems report here the ICMP error that an earlier datagram met. */
static bool is_about_another_datagram(int code)
{
    return code == ERROR_CODE(ECONNRESET) || code == ERROR_CODE(ECONNREFUSED) ||
           code == ERROR_CODE(ENETRESET) || code == ERROR_CODE(EHOSTUNREACH) ||
           code == ERROR_CODE(ENETUNREACH);
}

socket_outcome ghost_socket_receive(const udp_socket *udp, ghost_address *from, uint8_t *data, size_t *size)
{
    for (;;) {
        native_address native;
        memset(&native, 0, sizeof native);
        socklen_t native_length = sizeof native;
        ptrdiff_t got = recvfrom((native_socket)udp->handle, (char *)data, (native_size)*size, 0, &native.any,
                                 &native_length);
        int code = got < 0 ? last_error() : 0;
        if (!code || code == ERROR_CODE(EMSGSIZE)) { /* Winsock's word for one that was cut */
            *size = code ? *size : (size_t)got;
            *from = from_native(&native);
            return SOCKET_DONE;
        }
        if (code == ERROR_CODE(EWOULDBLOCK) || code == ERROR_CODE(EINTR))
            return SOCKET_NOTHING;
        if (!is_about_another_datagram(code))
            return SOCKET_FAILED;
    }
}

socket_outcome ghost_socket_wait(const udp_socket *udp, ghost_time duration)
{
    const ghost_time longest = (ghost_time)1000 * SECOND; /* fits every system's timeout */
    if (wait_until_readable((native_socket)udp->handle, duration < longest ? duration : longest) >= 0)
        return SOCKET_DONE;
    return last_error() == ERROR_CODE(EINTR) ? SOCKET_NOTHING : SOCKET_FAILED;
}

/* A socket on every address does not say which one a datagram uses, so another is asked for the route. */
bool ghost_socket_source(const udp_socket *udp, const ghost_address *to, ghost_address *source)
{
    *source = udp->address;
    if (!ghost_address_is_every(&udp->address))
        return true;
    if (!start_network())
        return false;
    udp_socket asked = {.is_ipv6 = !ghost_address_is_ipv4(to)};
    native_address native;
    socklen_t size = to_native(&asked, to, &native);
    native_socket handle = socket(native.any.sa_family, SOCK_DGRAM, IPPROTO_UDP);
    bool found = handle != NO_SOCKET && connect(handle, &native.any, size) == 0 &&
                 getsockname(handle, &native.any, &size) == 0;
    stop_network(handle);
    if (!found)
        memset(&native, 0, sizeof native);
    native.any.sa_family = asked.is_ipv6 ? AF_INET6 : AF_INET;
    *source = from_native(&native);
    source->port = udp->address.port;
    return found;
}

bool ghost_socket_look_up(const char *host, ghost_address *address)
{
    if (!start_network())
        return false;
    struct addrinfo hints = {.ai_socktype = SOCK_DGRAM};
    struct addrinfo *list = NULL;
    bool found = false;
    if (getaddrinfo(host, NULL, &hints, &list) == 0) {
        for (const struct addrinfo *entry = list; entry; entry = entry->ai_next) {
            native_address native;
            if (entry->ai_addrlen > sizeof native ||
                (found && (ghost_address_is_ipv4(address) || entry->ai_family != AF_INET)))
                continue;
            memset(&native, 0, sizeof native);
            memcpy(&native, entry->ai_addr, entry->ai_addrlen);
            *address = from_native(&native);
            found = true;
        }
        freeaddrinfo(list);
    }
    stop_network(NO_SOCKET);
    return found;
}
