#include "support/address.h"

#include "common/address.h"
#include "support/native_socket.h"
#include "support/parse.h"

#include <stdio.h>
#include <string.h>

enum {
    HOST_SIZE = 256,
    IPV4_OFFSET = 12
};

static const uint8_t ipv4_prefix[IPV4_OFFSET] = {[10] = 0xff, [11] = 0xff};

ghost_address address_from_ipv4(uint32_t ip, uint16_t port)
{
    ghost_address address = {.port = port};
    uint32_t network_order = htonl(ip);
    memcpy(address.ip, ipv4_prefix, sizeof ipv4_prefix);
    memcpy(address.ip + IPV4_OFFSET, &network_order, sizeof network_order);
    return address;
}

bool address_is_ipv4(const ghost_address *address)
{
    return ghost_address_is_ipv4(address);
}

bool address_equal(const ghost_address *a, const ghost_address *b)
{
    return ghost_address_equal(a, b);
}

char *address_format(const ghost_address *address, char out[ADDRESS_TEXT_SIZE])
{
    char host[INET6_ADDRSTRLEN] = "";
    bool ipv4 = address_is_ipv4(address);
    inet_ntop(ipv4 ? AF_INET : AF_INET6, address->ip + (ipv4 ? IPV4_OFFSET : 0), host, sizeof host);
    (void)snprintf(out, ADDRESS_TEXT_SIZE, ipv4 ? "%s:%u" : "[%s]:%u", host, (unsigned)address->port);
    return out;
}

static bool split(const char *text, char host[HOST_SIZE], uint16_t *port, error_line *error)
{
    bool bracketed = text[0] == '[';
    const char *start = text + bracketed;
    size_t length = strcspn(start, bracketed ? "]" : ":");
    const char *colon = start + length + (bracketed && start[length]);
    if (length == 0 || length >= HOST_SIZE || *colon != ':' || strchr(colon + 1, ':'))
        return error_set(error, "'%s' is not an address such as 192.0.2.1:7000 or [2001:db8::1]:7000", text);
    uint64_t number = 0;
    if (!parse_unsigned(colon + 1, 0, UINT16_MAX, &number, error))
        return error_prefix(error, "the port of '%s'", text);
    memcpy(host, start, length);
    host[length] = '\0';
    *port = (uint16_t)number;
    return true;
}

bool address_parse(const char *text, ghost_address *address, error_line *error)
{
    char host[HOST_SIZE];
    ghost_address read = address_from_ipv4(0, 0);
    if (!split(text, host, &read.port, error))
        return false;
    bool ipv6 = text[0] == '[';
    if (inet_pton(ipv6 ? AF_INET6 : AF_INET, host, read.ip + (ipv6 ? 0 : IPV4_OFFSET)) != 1)
        return error_set(error, "'%s' is not an IPv%d address", host, ipv6 ? 6 : 4);
    *address = read;
    return true;
}

static ghost_address preferred_address(const struct addrinfo *found, uint16_t port)
{
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next)
        if (entry->ai_family == AF_INET)
            return address_from_ipv4(ntohl(((const struct sockaddr_in *)entry->ai_addr)->sin_addr.s_addr),
                                     port);
    ghost_address address = {.port = port};
    if (found)
        memcpy(address.ip, &((const struct sockaddr_in6 *)found->ai_addr)->sin6_addr, sizeof address.ip);
    return address;
}

bool address_resolve(const char *text, ghost_address *address, error_line *error)
{
    char host[HOST_SIZE] = "";
    uint16_t port = 0;
    if (!split(text, host, &port, error))
        return false;
    if (text[0] == '[' || host[strspn(host, "0123456789.")] == '\0')
        return address_parse(text, address, error);
    struct addrinfo hints = {.ai_socktype = SOCK_DGRAM};
    struct addrinfo *found = NULL;
    int status = getaddrinfo(host, NULL, &hints, &found);
    if (status != 0)
        return error_set(error, "cannot find host '%s': %s", host, gai_strerror(status));
    *address = preferred_address(found, port);
    freeaddrinfo(found);
    return true;
}
