#ifndef GHOST_ADDRESS_H
#define GHOST_ADDRESS_H

#include <stdint.h>

/* A UDP endpoint. */
typedef struct ghost_address {
    uint8_t ip[16]; /* IPv4 as ::ffff:a.b.c.d */
    uint16_t port;  /* host order */
} ghost_address;

#endif
