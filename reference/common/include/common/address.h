/* Tests of a ghost_address. */
#ifndef GHOST_COMMON_ADDRESS_H
#define GHOST_COMMON_ADDRESS_H

#include <ghost/address.h>

#include <stdbool.h>
#include <string.h>

enum {
    GHOST_IPV4_OFFSET = 12
};

static inline bool ghost_address_is_ipv4(const ghost_address *address)
{
    static const uint8_t prefix[GHOST_IPV4_OFFSET] = {[10] = 0xff, [11] = 0xff};
    return memcmp(address->ip, prefix, sizeof prefix) == 0;
}

/* Whether it is [::] or 0.0.0.0. */
static inline bool ghost_address_is_every(const ghost_address *address)
{
    static const uint8_t zeros[sizeof address->ip];
    size_t skipped = ghost_address_is_ipv4(address) ? GHOST_IPV4_OFFSET : 0;
    return memcmp(address->ip + skipped, zeros, sizeof zeros - skipped) == 0;
}

static inline bool ghost_address_same_ip(const ghost_address *a, const ghost_address *b)
{
    return memcmp(a->ip, b->ip, sizeof a->ip) == 0;
}

static inline bool ghost_address_equal(const ghost_address *a, const ghost_address *b)
{
    return a->port == b->port && ghost_address_same_ip(a, b);
}

#endif
