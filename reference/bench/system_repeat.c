/* Repeat until acknowledged, in the manner of GGPO: each broadcast sends every peer all that it has not
 * acknowledged, and acknowledgements ride on those datagrams.
 *
 * A datagram: the count received from its addressee (4 bytes), the number of its first message (4), then
 * messages, each after its length (2). */
#include "system.h"

#include <stdlib.h>
#include <string.h>

enum {
    HEADER_BYTES = 8,
    LENGTH_BYTES = 2,
    MAX_DATAGRAM = 1400,
    MAX_MESSAGE = MAX_DATAGRAM - HEADER_BYTES - LENGTH_BYTES,
    HISTORY = 256,   /* a peer that falls further behind is given up */
    IDLE_US = 100000 /* repeats go on at this pace when broadcasts stop */
};

typedef struct {
    uint32_t acknowledged, received;
    bool owed_acknowledgement;
} repeat_peer;

typedef struct {
    const bench_host *host;
    uint32_t sent;
    uint64_t deadline_us;
    struct {
        size_t size;
        uint8_t data[MAX_MESSAGE];
    } history[HISTORY];
    repeat_peer peers[];
} repeat_node;

static void put_number(uint8_t *bytes, size_t size, uint32_t value)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

static uint32_t get_number(const uint8_t *bytes, size_t size)
{
    uint32_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint32_t)bytes[i] << 8 * i;
    return value;
}

static void *create(const bench_host *host)
{
    repeat_node *node = calloc(1, sizeof *node + (host->peers + 1) * sizeof(repeat_peer));
    if (node)
        node->host = host;
    return node;
}

static void send_unacknowledged(repeat_node *node, unsigned to)
{
    repeat_peer *peer = &node->peers[to];
    uint32_t next = peer->acknowledged;
    while (next < node->sent || peer->owed_acknowledgement) {
        uint8_t datagram[MAX_DATAGRAM];
        put_number(datagram, 4, peer->received);
        put_number(datagram + 4, 4, next);
        size_t size = HEADER_BYTES;
        for (; next < node->sent; next++) {
            size_t length = node->history[next % HISTORY].size;
            if (size + LENGTH_BYTES + length > sizeof datagram)
                break;
            put_number(datagram + size, LENGTH_BYTES, (uint32_t)length);
            memcpy(datagram + size + LENGTH_BYTES, node->history[next % HISTORY].data, length);
            size += LENGTH_BYTES + length;
        }
        node->host->send(node->host->context, to, datagram, size);
        peer->owed_acknowledgement = false;
    }
}

static void wake(void *instance, uint64_t now_us)
{
    repeat_node *node = instance;
    for (unsigned to = 1; to <= node->host->peers; to++)
        if (to != node->host->self && node->sent - node->peers[to].acknowledged <= HISTORY)
            send_unacknowledged(node, to);
    node->deadline_us = now_us + IDLE_US;
}

static void broadcast(void *instance, const uint8_t *data, size_t size, uint64_t now_us)
{
    repeat_node *node = instance;
    if (size > MAX_MESSAGE)
        return;
    node->history[node->sent % HISTORY].size = size;
    memcpy(node->history[node->sent % HISTORY].data, data, size);
    node->sent++;
    wake(node, now_us);
}

static void receive(void *instance, unsigned from, const uint8_t *data, size_t size, uint64_t now_us)
{
    (void)now_us;
    repeat_node *node = instance;
    repeat_peer *peer = &node->peers[from];
    if (size < HEADER_BYTES)
        return;
    uint32_t acknowledged = get_number(data, 4);
    if (acknowledged > peer->acknowledged && acknowledged <= node->sent)
        peer->acknowledged = acknowledged;
    uint32_t number = get_number(data + 4, 4);
    for (size_t at = HEADER_BYTES; size - at >= LENGTH_BYTES; number++) {
        size_t length = get_number(data + at, LENGTH_BYTES);
        at += LENGTH_BYTES;
        if (length > size - at)
            return;
        if (number == peer->received) {
            peer->received++;
            node->host->deliver(node->host->context, from, data + at, length);
        }
        peer->owed_acknowledgement = true;
        at += length;
    }
}

static uint64_t deadline(void *instance)
{
    return ((const repeat_node *)instance)->deadline_us;
}

const bench_system bench_repeat = {.name = "repeat",
                                   .create = create,
                                   .destroy = free,
                                   .broadcast = broadcast,
                                   .receive = receive,
                                   .wake = wake,
                                   .deadline = deadline};
