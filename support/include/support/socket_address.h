/* Endpoints as the system's socket calls take them. */
#ifndef SUPPORT_SOCKET_ADDRESS_H
#define SUPPORT_SOCKET_ADDRESS_H

#include "support/address.h"
#include "support/native_socket.h"

#include <string.h>

/* Returns the size. */
static inline socklen_t socket_address_from(const ghost_address *address, struct sockaddr_storage *out)
{
    struct sockaddr_in ipv4 = {.sin_family = AF_INET, .sin_port = htons(address->port)};
    struct sockaddr_in6 ipv6 = {.sin6_family = AF_INET6, .sin6_port = htons(address->port)};
    memcpy(&ipv4.sin_addr, address->ip + 12, sizeof ipv4.sin_addr);
    memcpy(&ipv6.sin6_addr, address->ip, sizeof ipv6.sin6_addr);
    memset(out, 0, sizeof *out);
    if (address_is_ipv4(address)) {
        memcpy(out, &ipv4, sizeof ipv4);
        return sizeof ipv4;
    }
    memcpy(out, &ipv6, sizeof ipv6);
    return sizeof ipv6;
}

static inline ghost_address socket_address_to(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET) {
        struct sockaddr_in ipv4;
        memcpy(&ipv4, address, sizeof ipv4);
        return address_from_ipv4(ntohl(ipv4.sin_addr.s_addr), ntohs(ipv4.sin_port));
    }
    struct sockaddr_in6 ipv6;
    memcpy(&ipv6, address, sizeof ipv6);
    ghost_address out = {.port = ntohs(ipv6.sin6_port)};
    memcpy(out.ip, &ipv6.sin6_addr, sizeof out.ip);
    return out;
}

#endif
