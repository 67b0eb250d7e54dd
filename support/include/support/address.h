/* Making, comparing, printing and parsing endpoints. */
#ifndef SUPPORT_ADDRESS_H
#define SUPPORT_ADDRESS_H

#include "ghost/address.h"
#include "support/error.h"

enum {
    ADDRESS_TEXT_SIZE = 56
};

/* `ip` is in host order: 0x7f000001 is 127.0.0.1. */
ghost_address address_from_ipv4(uint32_t ip, uint16_t port);
bool address_is_ipv4(const ghost_address *address);
bool address_equal(const ghost_address *a, const ghost_address *b);
/* "192.0.2.1:7000" or "[2001:db8::1]:7000". Returns `out`. */
char *address_format(const ghost_address *address, char out[ADDRESS_TEXT_SIZE]);
/* Reads those two forms, without any look-up. */
bool address_parse(const char *text, ghost_address *address, error_line *error);
/* Also takes "name:port", and asks the system's resolver. Prefers IPv4 when a name has both. */
bool address_resolve(const char *text, ghost_address *address, error_line *error);

#endif
