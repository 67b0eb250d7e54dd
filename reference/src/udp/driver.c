/* Moves datagrams between an endpoint and a socket: endpoint, record hook, impair hook, socket. */
#include "common/memory.h"
#include "common/minmax.h"
#include "udp/endpoint.h"
#include "udp/recorder.h"

#include <ghost/udp.h>
#include <string.h>

enum {
    MAX_BATCH = 1024, /* so that a flood cannot keep the endpoint from sending */
    MAX_HELD = 16384,
    LOCAL_ADDRESS_LIFE = 1000000
};

typedef struct held_packet {
    struct held_packet *next;
    ghost_udp_packet packet; /* its time is when it is due */
    uint8_t data[];
} held_packet;

struct ghost_udp {
    ghost_udp_settings settings;
    udp_socket socket;
    held_packet *first_held, *last_held; /* by time */
    size_t held_count;
    ghost_address local; /* towards the peer's server */
    ghost_time local_expiry;
    udp_recorder *recorder;
    ghost_udp_stats stats;
};

void ghost_udp_settings_init_sized(ghost_udp_settings *settings, size_t size)
{
    ghost_udp_settings defaults = {0};
    ghost_export_sized(settings, size, &defaults, sizeof defaults);
}

ghost_result ghost_udp_open(const ghost_udp_settings *settings, ghost_udp **udp)
{
    if (!udp)
        return GHOST_ERROR_ARGUMENT;
    *udp = NULL;
    ghost_udp opened = {0};
    ghost_udp_settings_init(&opened.settings);
    if (settings && !ghost_import_sized(&opened.settings, sizeof opened.settings, settings))
        return GHOST_ERROR_ARGUMENT;
    if (!ghost_socket_open(&opened.socket, &opened.settings.local))
        return GHOST_ERROR_SYSTEM;
    *udp = ghost_allocate(&opened.settings.allocator, sizeof opened);
    if (!*udp) {
        ghost_socket_close(&opened.socket);
        return GHOST_ERROR_NO_MEMORY;
    }
    **udp = opened;
    return GHOST_OK;
}

static held_packet *take_held(ghost_udp *udp)
{
    held_packet *held = udp->first_held;
    udp->first_held = held->next;
    udp->held_count--;
    return held;
}

void ghost_udp_close(ghost_udp *udp)
{
    if (!udp)
        return;
    ghost_allocator allocator = udp->settings.allocator;
    ghost_udp_stop_recording(udp);
    while (udp->first_held)
        ghost_release(&allocator, take_held(udp));
    ghost_socket_close(&udp->socket);
    ghost_release(&allocator, udp);
}

static bool hold(ghost_udp *udp, const ghost_udp_packet *packet, ghost_time due)
{
    held_packet *held = udp->held_count < MAX_HELD
                            ? ghost_allocate(&udp->settings.allocator, sizeof *held + packet->size)
                            : NULL;
    if (!held)
        return false;
    held->packet = *packet;
    held->packet.time = due;
    held->packet.data = memcpy(held->data, packet->data, packet->size);
    held_packet **link =
        udp->first_held && udp->last_held->packet.time <= due ? &udp->last_held->next : &udp->first_held;
    while (*link && (*link)->packet.time <= due)
        link = &(*link)->next;
    held->next = *link;
    *link = held;
    if (!held->next)
        udp->last_held = held;
    udp->held_count++;
    return true;
}

ghost_result ghost_udp_record(ghost_udp *udp, const ghost_recording_settings *settings)
{
    if (udp->recorder)
        return GHOST_ERROR_ARGUMENT;
    return ghost_recorder_create(settings, &udp->socket, &udp->settings.allocator, &udp->stats,
                                 &udp->recorder);
}

ghost_result ghost_udp_save_recording(ghost_udp *udp)
{
    return udp->recorder ? ghost_recorder_save(udp->recorder) : GHOST_ERROR_WRONG_MODE;
}

ghost_result ghost_udp_stop_recording(ghost_udp *udp)
{
    udp_recorder *recorder = udp->recorder;
    udp->recorder = NULL;
    return recorder ? ghost_recorder_destroy(recorder) : GHOST_OK;
}

static void record(const ghost_udp *udp, ghost_endpoint endpoint, const ghost_udp_packet *packet)
{
    if (udp->recorder)
        ghost_recorder_add(udp->recorder, endpoint, packet);
    if (udp->settings.record)
        udp->settings.record(udp->settings.context, packet);
}

static void deliver(ghost_udp *udp, ghost_endpoint endpoint, const ghost_udp_packet *packet)
{
    if (!packet->outgoing) {
        record(udp, endpoint, packet);
        endpoint.receive(endpoint.object, packet->time, &packet->remote, packet->data, packet->size);
        return;
    }
    int code = ghost_socket_send(&udp->socket, &packet->remote, packet->data, packet->size);
    if (code) {
        udp->stats.send_failures++;
        udp->stats.last_send_error = code;
    } else {
        udp->stats.sent++;
    }
}

static void carry(ghost_udp *udp, ghost_endpoint endpoint, const ghost_udp_packet *packet)
{
    ghost_time delay = udp->settings.impair ? udp->settings.impair(udp->settings.context, packet) : 0;
    if (delay <= 0)
        deliver(udp, endpoint, packet);
    else if (delay >= GHOST_NEVER - packet->time || !hold(udp, packet, packet->time + delay))
        udp->stats.impaired_losses++;
}

static void release_held(ghost_udp *udp, ghost_endpoint endpoint, ghost_time now)
{
    while (udp->first_held && udp->first_held->packet.time <= now) {
        held_packet *held = take_held(udp);
        held->packet.time = now;
        deliver(udp, endpoint, &held->packet);
        ghost_release(&udp->settings.allocator, held);
    }
}

/* MEMBER-18. A laptop changes networks, and an application may put a new peer on its socket. */
static void tell_local_address(ghost_udp *udp, ghost_endpoint endpoint, ghost_time now)
{
    const ghost_address *server = ghost_endpoint_server(endpoint);
    if (!server)
        return;
    if (now >= udp->local_expiry) {
        udp->local_expiry = now + LOCAL_ADDRESS_LIFE;
        if (!ghost_socket_source(&udp->socket, server, &udp->local))
            udp->local.port = 0;
    }
    ghost_set_local_address(endpoint, &udp->local);
}

/* The process may be held up at any point. So the clock is read after each datagram, which keeps round trips
 * from coming out short, and before the socket is found empty, which keeps the endpoint from timing out on
 * what has in fact arrived. */
static bool do_what_is_due(ghost_udp *udp, ghost_endpoint endpoint)
{
    ghost_time now = ghost_udp_now();
    release_held(udp, endpoint, now);
    for (int i = 0; i < MAX_BATCH; i++) {
        uint8_t data[GHOST_MAX_DATAGRAM + 1]; /* one more, so that the endpoint sees what is too long */
        ghost_udp_packet packet = {.data = data, .size = sizeof data};
        socket_outcome outcome = ghost_socket_receive(&udp->socket, &packet.remote, data, &packet.size);
        if (outcome == SOCKET_FAILED)
            return false;
        if (outcome == SOCKET_NOTHING)
            break;
        packet.time = now = ghost_udp_now();
        udp->stats.received++;
        release_held(udp, endpoint, now);
        carry(udp, endpoint, &packet);
    }
    tell_local_address(udp, endpoint, now);
    for (ghost_datagram datagram; endpoint.transmit(endpoint.object, now, &datagram);) {
        ghost_udp_packet packet = {true, now, datagram.to, datagram.data, datagram.size};
        record(udp, endpoint, &packet);
        carry(udp, endpoint, &packet);
    }
    if (udp->recorder)
        ghost_recorder_run(udp->recorder, endpoint, now);
    return true;
}

ghost_time ghost_udp_deadline(const ghost_udp *udp, ghost_endpoint endpoint)
{
    ghost_time deadline = endpoint.deadline(endpoint.object);
    if (udp->recorder)
        deadline = min_of(deadline, ghost_recorder_deadline(udp->recorder));
    return udp->first_held ? min_of(udp->first_held->packet.time, deadline) : deadline;
}

ghost_result ghost_udp_run(ghost_udp *udp, ghost_endpoint endpoint, ghost_time until)
{
    for (;;) {
        if (!do_what_is_due(udp, endpoint))
            return GHOST_ERROR_SYSTEM;
        ghost_time now = ghost_udp_now();
        if (now >= until || endpoint.has_event(endpoint.object))
            return GHOST_OK;
        ghost_time deadline = ghost_udp_deadline(udp, endpoint);
        ghost_time wake = deadline < until ? deadline : until;
        socket_outcome outcome = wake > now ? ghost_socket_wait(&udp->socket, wake - now) : SOCKET_DONE;
        if (outcome != SOCKET_DONE)
            return outcome == SOCKET_FAILED ? GHOST_ERROR_SYSTEM : GHOST_OK;
    }
}

ghost_address ghost_udp_address(const ghost_udp *udp)
{
    return udp->socket.address;
}

intptr_t ghost_udp_socket(const ghost_udp *udp)
{
    return udp->socket.handle;
}

void ghost_udp_get_stats_sized(const ghost_udp *udp, ghost_udp_stats *stats, size_t size)
{
    ghost_export_sized(stats, size, &udp->stats, sizeof udp->stats);
}
