/* The datagrams in flight, in order of arrival, in buffers that are used again. Internal to the network. */
#ifndef GHOST_SIM_FLIGHT_H
#define GHOST_SIM_FLIGHT_H

#include "sim/network.h"

enum {
    SIM_BUFFER_CLASSES = 10 /* 128 bytes to 64 KiB */
};

typedef struct sim_buffer {
    struct sim_buffer *next_free;
    sim_datagram datagram;
    uint8_t data[];
} sim_buffer;

typedef struct {
    uint64_t arrival_us, order; /* `order` keeps ties in the order of sending */
    sim_buffer *buffer;
} sim_arrival;

/* All zero is empty. */
typedef struct {
    sim_arrival *heap;
    size_t count, capacity;
    uint64_t next_order;
    sim_buffer *free_buffers[SIM_BUFFER_CLASSES];
    size_t buffer_bytes;
} sim_flight;

void sim_flight_free(sim_flight *flight);
sim_status sim_flight_add(sim_flight *flight, const sim_datagram *datagram, uint64_t arrival_us);
/* Removes the first arrival. The caller hands its buffer back with sim_flight_recycle. */
sim_buffer *sim_flight_take(sim_flight *flight);
void sim_flight_recycle(sim_flight *flight, sim_buffer *buffer);

static inline uint64_t sim_flight_next(const sim_flight *flight)
{
    return flight->count ? flight->heap[0].arrival_us : SIM_NEVER;
}

#endif
