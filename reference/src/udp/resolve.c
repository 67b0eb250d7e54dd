#include "udp/socket.h"

#include <ghost/udp.h>
#include <string.h>

enum {
    MAX_HOST_SIZE = 256
};

/* `text` is what follows the host. */
static bool read_port(const char *text, uint16_t *port)
{
    if (!*text)
        return true;
    if (*text++ != ':' || !*text)
        return false;
    uint32_t value = 0;
    for (; *text >= '0' && *text <= '9' && value <= UINT16_MAX; text++)
        value = value * 10 + (uint32_t)(*text - '0');
    *port = (uint16_t)value;
    return !*text && value <= UINT16_MAX;
}

ghost_result ghost_udp_resolve(const char *text, ghost_address *address)
{
    if (!text || !address)
        return GHOST_ERROR_ARGUMENT;
    bool bracketed = *text == '[';
    bool is_bare_ipv6 = !bracketed && strchr(text, ':') != strrchr(text, ':');
    const char *start = text + bracketed;
    size_t size = is_bare_ipv6 ? strlen(start) : strcspn(start, bracketed ? "]" : ":");
    uint16_t port = GHOST_DEFAULT_PORT;
    if (!size || size >= MAX_HOST_SIZE || (bracketed && !start[size]) ||
        !read_port(start + size + bracketed, &port))
        return GHOST_ERROR_ADDRESS;
    char host[MAX_HOST_SIZE];
    memcpy(host, start, size);
    host[size] = '\0';
    /* An address has no room for a zone, as in fe80::1%eth0. */
    if (strchr(host, '%') || !ghost_socket_look_up(host, address))
        return GHOST_ERROR_ADDRESS;
    address->port = port;
    return GHOST_OK;
}
