#include "flight.h"

#include <stdlib.h>
#include <string.h>

#define SMALLEST_BUFFER ((size_t)128)
#define MAX_BUFFER_BYTES ((size_t)1 << 30)
/* Four children halve the heap's depth, and lie side by side in the cache. */
#define ARITY 4

static unsigned buffer_class(size_t size)
{
    unsigned index = 0;
    while (SMALLEST_BUFFER << index < size)
        index++;
    return index;
}

static bool comes_before(const sim_arrival *a, const sim_arrival *b)
{
    return a->arrival_us != b->arrival_us ? a->arrival_us < b->arrival_us : a->order < b->order;
}

void sim_flight_free(sim_flight *flight)
{
    for (size_t i = 0; i < flight->count; i++)
        free(flight->heap[i].buffer);
    free(flight->heap);
    for (unsigned i = 0; i < SIM_BUFFER_CLASSES; i++) {
        while (flight->free_buffers[i]) {
            sim_buffer *buffer = flight->free_buffers[i];
            flight->free_buffers[i] = buffer->next_free;
            free(buffer);
        }
    }
}

static sim_status get_buffer(sim_flight *flight, size_t size, sim_buffer **buffer)
{
    unsigned index = buffer_class(size);
    *buffer = flight->free_buffers[index];
    if (*buffer) {
        flight->free_buffers[index] = (*buffer)->next_free;
        return SIM_OK;
    }
    size_t bytes = sizeof **buffer + (SMALLEST_BUFFER << index);
    if (flight->buffer_bytes + bytes > MAX_BUFFER_BYTES)
        return SIM_FLOODED;
    *buffer = malloc(bytes);
    if (!*buffer)
        return SIM_NO_MEMORY;
    flight->buffer_bytes += bytes;
    return SIM_OK;
}

sim_status sim_flight_add(sim_flight *flight, const sim_datagram *datagram, uint64_t arrival_us)
{
    if (flight->count == flight->capacity) {
        size_t capacity = flight->capacity * 2 + 256;
        sim_arrival *heap = realloc(flight->heap, capacity * sizeof *heap);
        if (!heap)
            return SIM_NO_MEMORY;
        flight->heap = heap;
        flight->capacity = capacity;
    }
    sim_arrival arrival = {arrival_us, flight->next_order++, NULL};
    sim_status status = get_buffer(flight, datagram->size, &arrival.buffer);
    if (status != SIM_OK)
        return status;
    arrival.buffer->datagram = *datagram;
    arrival.buffer->datagram.data = arrival.buffer->data;
    if (datagram->size > 0)
        memcpy(arrival.buffer->data, datagram->data, datagram->size);

    size_t hole = flight->count++;
    for (; hole > 0 && comes_before(&arrival, &flight->heap[(hole - 1) / ARITY]); hole = (hole - 1) / ARITY)
        flight->heap[hole] = flight->heap[(hole - 1) / ARITY];
    flight->heap[hole] = arrival;
    return SIM_OK;
}

sim_buffer *sim_flight_take(sim_flight *flight)
{
    sim_arrival *heap = flight->heap;
    sim_buffer *first = heap[0].buffer;
    const size_t count = --flight->count;
    const sim_arrival last = heap[count];
    size_t hole = 0;
    for (size_t child = 1; child < count; child = hole * ARITY + 1) {
        size_t best = child;
        for (size_t other = child + 1; other < child + ARITY && other < count; other++)
            best = comes_before(&heap[other], &heap[best]) ? other : best;
        if (!comes_before(&heap[best], &last))
            break;
        heap[hole] = heap[best];
        hole = best;
    }
    heap[hole] = last;
    return first;
}

void sim_flight_recycle(sim_flight *flight, sim_buffer *buffer)
{
    unsigned index = buffer_class(buffer->datagram.size);
    buffer->next_free = flight->free_buffers[index];
    flight->free_buffers[index] = buffer;
}
