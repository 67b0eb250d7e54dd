/* The real ENet library: a full mesh with one reliable channel. The shared library's calls to its own clock
 * and sockets bind to the definitions here, so it runs in virtual time and opens no socket. */
#include "system.h"

#include <enet/enet.h>
#include <stdlib.h>
#include <string.h>

#define REPLACES_ENET __attribute__((visibility("default")))
/* ENet takes a time of 0 to mean "not set". */
#define CLOCK_START_MS 1000
#define FRAME_MS 16
#define PATIENCE_MS 3600000

/* A datagram in the socket's buffer. */
typedef struct arrival {
    struct arrival *next;
    unsigned from;
    size_t size;
    uint8_t data[];
} arrival;

typedef struct {
    const bench_host *host;
    ENetHost *enet;
    uint64_t now_us, deadline_us;
    const uint8_t *arrived; /* the datagram that ENet has yet to read */
    size_t arrived_size;
    unsigned arrived_from;
    arrival *first_waiting, *last_waiting; /* for the next frame */
    ENetPacket *unqueued;                  /* this frame's message */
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

static int hand_over(unsigned from, const uint8_t *data, size_t size, ENetAddress *address,
                     ENetBuffer *buffer)
{
    if (size > buffer->dataLength)
        return 0;
    memcpy(buffer->data, data, size);
    *address = address_of(from);
    return (int)size;
}

REPLACES_ENET int enet_socket_receive(ENetSocket socket, ENetAddress *address, ENetBuffer *buffers,
                                      size_t count)
{
    (void)socket, (void)count;
    const uint8_t *data = running->arrived;
    running->arrived = NULL;
    if (data)
        return hand_over(running->arrived_from, data, running->arrived_size, address, buffers);
    arrival *waiting = running->first_waiting;
    if (!waiting)
        return 0;
    running->first_waiting = waiting->next;
    int size = hand_over(waiting->from, waiting->data, waiting->size, address, buffers);
    free(waiting);
    return size;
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
    enet_uint32 next_ms = now_ms + FRAME_MS + 1;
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
    for (arrival *waiting; (waiting = node->first_waiting); free(waiting))
        node->first_waiting = waiting->next;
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

/* Serviced once a frame */

static void keep_for_frame(void *instance, unsigned from, const uint8_t *data, size_t size, uint64_t now_us)
{
    (void)now_us;
    enet_node *node = instance;
    arrival *added = malloc(sizeof *added + size);
    if (!added)
        return;
    *added = (arrival){.from = from, .size = size};
    memcpy(added->data, data, size);
    *(node->first_waiting ? &node->last_waiting->next : &node->first_waiting) = added;
    node->last_waiting = added;
}

static void service_frame(void *instance, uint64_t now_us)
{
    enet_node *node = instance;
    service(node, now_us);
    node->deadline_us = now_us + (uint64_t)FRAME_MS * 1000;
}

static int ENET_CALLBACK queue_message(ENetHost *enet, ENetEvent *event)
{
    (void)event;
    if (running->unqueued)
        enet_host_broadcast(enet, 0, running->unqueued);
    running->unqueued = NULL;
    return 0;
}

/* A service sends, reads and sends again, so a message that is queued before it leaves without the frame's
 * acknowledgements. Queued from the callback that ENet makes as it reads, it shares their datagram. */
static void broadcast_in_frame(void *instance, const uint8_t *data, size_t size, uint64_t now_us)
{
    enet_node *node = running = instance;
    node->unqueued = enet_packet_create(data, size, ENET_PACKET_FLAG_RELIABLE);
    node->enet->intercept = queue_message;
    if (!node->first_waiting)
        queue_message(node->enet, NULL);
    service_frame(node, now_us);
}

const bench_system bench_enet_frame = {.name = "enet-frame",
                                       .create = create,
                                       .destroy = destroy,
                                       .broadcast = broadcast_in_frame,
                                       .receive = keep_for_frame,
                                       .wake = service_frame,
                                       .deadline = deadline};
