/* Wraps a payload in UDP, IP and Ethernet headers with valid checksums. */
#ifndef GHOST_COMMON_UDP_FRAME_H
#define GHOST_COMMON_UDP_FRAME_H

#include <ghost/address.h>

#include <stddef.h>

enum {
    LINK_TYPE_ETHERNET = 1,
    LINK_TYPE_RAW_IP = 101,
    UDP_FRAME_MAX_HEADERS = 14 + 40 + 8,
    UDP_FRAME_MAX_SIZE = 14 + 40 + 65535
};

typedef struct udp_datagram {
    ghost_address source;
    ghost_address destination;
    const uint8_t *payload;
    size_t size;
} udp_datagram;

/* IPv4 if both addresses are, otherwise IPv6. `link_type` is one of the two above. `ip_id` is the IPv4
 * identification. Returns the frame's size, or 0 if the payload does not fit UDP or `capacity`. */
size_t ghost_udp_frame_build(uint8_t *frame, size_t capacity, uint16_t link_type,
                             const udp_datagram *datagram, uint16_t ip_id);

#endif
