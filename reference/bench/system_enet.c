/* The real ENet library: a full mesh with one reliable channel. The shared library's calls to its own clock
 * and sockets bind to the definitions here, so it runs in virtual time and opens no socket. */
#include "system.h"

#include <enet/enet.h>
#include <stdlib.h>
#include <string.h>

#define REPLACES_ENET __attribute__((visibility("default")))
/* ENet takes a time of 0 to mean "not set". */
#define CLOCK_START_MS 1000
#define IDLE_SERVICE_MS 16
#define PATIENCE_MS 3600000

typedef struct {
    const bench_host *host;
    ENetHost *enet;
    uint64_t now_us, deadline_us;
    const uint8_t *arrived; /* the datagram that ENet has yet to read */
    size_t arrived_size;
    unsigned arrived_from;
} enet_node;

/* ENet's clock and socket functions take no context. */
static enet_node *running;

REPLACES_ENET enet_uint32 enet_time_get(void)
{
    return (enet_uint32)(CLOCK_START_MS + running->now_us / 1000);
}

/* Only some versions of ENet declare it. */
enet_uint32 enet_host_random_seed(void); // NOLINT(readability-redundant-declaration)
REPLACES_ENET enet_uint32 enet_host_random_seed(void)
{
    return (enet_uint32)running->host->seed;
}

REPLACES_ENET ENetSocket enet_socket_create(ENetSocketType type)
{
    (void)type;
    return (ENetSocket)running->host->self;
}

REPLACES_ENET int enet_socket_set_option(ENetSocket socket, ENetSocketOption option, int value)
{
    (void)socket, (void)option, (void)value;
    return 0;
}

REPLACES_ENET void enet_socket_destroy(ENetSocket socket)
{
    (void)socket;
}

REPLACES_ENET int enet_socket_wait(ENetSocket socket, enet_uint32 *condition, enet_uint32 timeout)
{
    (void)socket, (void)timeout;
    *condition = ENET_SOCKET_WAIT_NONE;
    return 0;
}

static ENetAddress address_of(unsigned node)
{
    return (ENetAddress){.host = node, .port = 1};
}

REPLACES_ENET int enet_socket_send(ENetSocket socket, const ENetAddress *address, const ENetBuffer *buffers,
                                   size_t count)
{
    (void)socket;
    uint8_t datagram[ENET_PROTOCOL_MAXIMUM_MTU];
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if (buffers[i].dataLength > sizeof datagram - size)
            return -1;
        memcpy(datagram + size, buffers[i].data, buffers[i].dataLength);
        size += buffers[i].dataLength;
    }
    running->host->send(running->host->context, address->host, datagram, size);
    return (int)size;
}

REPLACES_ENET int enet_socket_receive(ENetSocket socket, ENetAddress *address, ENetBuffer *buffers,
                                      size_t count)
{
    (void)socket, (void)count;
    const uint8_t *data = running->arrived;
    running->arrived = NULL;
    if (!data || running->arrived_size > buffers[0].dataLength)
        return 0;
    memcpy(buffers[0].data, data, running->arrived_size);
    *address = address_of(running->arrived_from);
    return (int)running->arrived_size;
}

/* By default ENet shrinks its window when round trips vary, and hangs up on a link that is merely bad. */
static void tune(ENetPeer *peer)
{
    enet_peer_throttle_configure(peer, ENET_PEER_PACKET_THROTTLE_INTERVAL, ENET_PEER_PACKET_THROTTLE_SCALE,
                                 0);
    enet_peer_timeout(peer, 0, PATIENCE_MS, PATIENCE_MS);
}

/* Wakes ENet in the very millisecond of a retransmission, without charging it for idle polling. */
static void plan_service(enet_node *node)
{
    const enet_uint32 now_ms = enet_time_get();
    enet_uint32 next_ms = now_ms + IDLE_SERVICE_MS + 1;
    for (size_t i = 0; i < node->enet->peerCount; i++) {
        const ENetPeer *peer = &node->enet->peers[i];
        if (!enet_list_empty(&peer->sentReliableCommands) && peer->nextTimeout < next_ms)
            next_ms = peer->nextTimeout > now_ms ? peer->nextTimeout : now_ms + 1;
    }
    node->deadline_us = (uint64_t)(next_ms - CLOCK_START_MS) * 1000;
}

static void service(void *instance, uint64_t now_us)
{
    enet_node *node = running = instance;
    node->now_us = now_us;
    ENetEvent event;
    while (enet_host_service(node->enet, &event, 0) > 0) {
        if (event.type == ENET_EVENT_TYPE_CONNECT)
            tune(event.peer);
        if (event.type != ENET_EVENT_TYPE_RECEIVE)
            continue;
        node->host->deliver(node->host->context, event.peer->address.host, event.packet->data,
                            event.packet->dataLength);
        enet_packet_destroy(event.packet);
    }
    plan_service(node);
}

static void destroy(void *instance)
{
    enet_node *node = running = instance;
    enet_host_destroy(node->enet);
    running = NULL;
    free(node);
}

static void *create(const bench_host *host)
{
    enet_node *node = running = calloc(1, sizeof *node);
    if (!node)
        return NULL;
    node->host = host;
    node->enet = enet_host_create(NULL, host->peers - 1, 1, 0, 0);
    bool ready = node->enet != NULL;
    if (ready)
        node->enet->randomSeed = (enet_uint32)host->seed + host->self; /* ENet mixes in a heap address */
    for (unsigned other = 1; ready && other < host->self; other++) {
        ENetAddress address = address_of(other);
        ready = enet_host_connect(node->enet, &address, 1, 0) != NULL;
    }
    if (ready)
        return node;
    destroy(node);
    return NULL;
}

static void broadcast(void *instance, const uint8_t *data, size_t size, uint64_t now_us)
{
    enet_node *node = instance;
    ENetPacket *packet = enet_packet_create(data, size, ENET_PACKET_FLAG_RELIABLE);
    if (packet)
        enet_host_broadcast(node->enet, 0, packet);
    service(node, now_us);
}

static void receive(void *instance, unsigned from, const uint8_t *data, size_t size, uint64_t now_us)
{
    enet_node *node = instance;
    node->arrived = data;
    node->arrived_size = size;
    node->arrived_from = from;
    service(node, now_us);
}

static uint64_t deadline(void *instance)
{
    return ((const enet_node *)instance)->deadline_us;
}

const bench_system bench_enet = {.name = "enet",
                                 .create = create,
                                 .destroy = destroy,
                                 .broadcast = broadcast,
                                 .receive = receive,
                                 .wake = service,
                                 .deadline = deadline};
