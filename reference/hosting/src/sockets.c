#define _GNU_SOURCE /* ppoll */

#include "hosting/sockets.h"

#include "common/address.h"
#include "common/minmax.h"
#include "support/address.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SECOND = 1000000,
    IPV4_OFFSET = 12
};

typedef union socket_address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
} socket_address;

bool is_every_address(const ghost_address *address)
{
    return ghost_address_is_every(address);
}

ghost_udp *open_udp(const ghost_udp_settings *settings, error_line *error)
{
    ghost_udp *udp;
    ghost_result result = ghost_udp_open(settings, &udp);
    if (result != GHOST_OK) {
        const char *cause = result == GHOST_ERROR_SYSTEM ? strerror(errno) : ghost_result_text(result);
        char text[ADDRESS_TEXT_SIZE];
        error_set(error, "cannot listen on %s: %s", address_format(&settings->local, text), cause);
    }
    return udp;
}

bool wait_beside_socket(const ghost_udp *udp, ghost_endpoint endpoint, int descriptor, ghost_time until)
{
    ghost_time now = ghost_udp_now();
    ghost_time deadline = ghost_udp_deadline(udp, endpoint);
    ghost_time wake = min_of(deadline, until);
    ghost_time duration = wake > now ? wake - now : 0;
    struct timespec timeout = {(time_t)(duration / SECOND), (long)(duration % SECOND) * 1000};
    struct pollfd watched[] = {{.fd = descriptor, .events = POLLIN},
                               {.fd = (int)ghost_udp_socket(udp), .events = POLLIN}};
    return ppoll(watched, 2, wake == GHOST_NEVER ? NULL : &timeout, NULL) > 0 && watched[0].revents;
}

int connect_socket(const ghost_address *remote, int type)
{
    socket_address address = {.ipv6 = {.sin6_family = AF_INET6, .sin6_port = htons(remote->port)}};
    if (address_is_ipv4(remote)) {
        address.ipv4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(remote->port)};
        memcpy(&address.ipv4.sin_addr, remote->ip + IPV4_OFFSET, sizeof address.ipv4.sin_addr);
    } else {
        memcpy(&address.ipv6.sin6_addr, remote->ip, sizeof remote->ip);
    }
    int descriptor = socket(address.any.sa_family, type | SOCK_CLOEXEC, 0);
    if (descriptor < 0 || connect(descriptor, &address.any, sizeof address) == 0)
        return descriptor;
    int cause = errno;
    close(descriptor);
    errno = cause;
    return -1;
}
