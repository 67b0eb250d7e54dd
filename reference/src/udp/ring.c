#include "udp/ring.h"

#include <string.h>

static size_t size_before_the_end(const udp_ring *ring, size_t start, size_t size)
{
    return size < ring->capacity - start ? size : ring->capacity - start;
}

static void append(udp_ring *ring, const void *bytes, size_t size)
{
    size_t start = (ring->first + ring->used) % ring->capacity;
    size_t head = size_before_the_end(ring, start, size);
    memcpy(ring->bytes + start, bytes, head);
    memcpy(ring->bytes, (const uint8_t *)bytes + head, size - head);
    ring->used += size;
}

static void copy_out(const udp_ring *ring, size_t at, void *bytes, size_t size)
{
    size_t start = (ring->first + at) % ring->capacity;
    size_t head = size_before_the_end(ring, start, size);
    memcpy(bytes, ring->bytes + start, head);
    memcpy((uint8_t *)bytes + head, ring->bytes, size - head);
}

void ghost_ring_add(udp_ring *ring, const ring_entry *entry, const uint8_t *data, ghost_time oldest_wanted)
{
    while (ring->used) {
        ring_entry oldest;
        copy_out(ring, 0, &oldest, sizeof oldest);
        if (oldest.time >= oldest_wanted && ring->used + sizeof *entry + entry->size <= ring->capacity)
            break;
        ring->first = (ring->first + sizeof oldest + oldest.size) % ring->capacity;
        ring->used -= sizeof oldest + oldest.size;
    }
    append(ring, entry, sizeof *entry);
    append(ring, data, entry->size);
}

bool ghost_ring_next(const udp_ring *ring, size_t *at, ring_entry *entry, uint8_t *data)
{
    if (*at == ring->used)
        return false;
    copy_out(ring, *at, entry, sizeof *entry);
    copy_out(ring, *at + sizeof *entry, data, entry->size);
    *at += sizeof *entry + entry->size;
    return true;
}
