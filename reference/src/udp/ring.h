/* The newest datagrams, in memory of a fixed size. */
#ifndef GHOST_UDP_RING_H
#define GHOST_UDP_RING_H

#include <ghost/common.h>

/* The datagram's bytes follow it. */
typedef struct ring_entry {
    ghost_time time;
    ghost_address local, remote;
    uint16_t size;
    bool outgoing;
} ring_entry;

typedef struct udp_ring {
    uint8_t *bytes;
    size_t capacity; /* enough for any one entry */
    size_t first, used;
} udp_ring;

/* Pushes out the oldest, as far as it needs their room or they came before `oldest_wanted`. */
void ghost_ring_add(udp_ring *ring, const ring_entry *entry, const uint8_t *data, ghost_time oldest_wanted);
/* From the oldest, with `at` 0. False after the last. */
bool ghost_ring_next(const udp_ring *ring, size_t *at, ring_entry *entry, uint8_t *data);

#endif
