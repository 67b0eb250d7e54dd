/* Real time: a socket on 127.0.0.1 stands for each recorded address. */
#include "play/player.h"
#include "support/clock.h"
#include "support/socket.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SOCKETS = DESCRIPTOR_MAX_WAITS,
    MOST_READS = 256, /* from one socket at a time */
    LOOPBACK = 0x7f000001,
    DOUBT = 2000000 /* how long our own lateness can show in the implementation's traffic */
};

/* A pause counts as a missed situation, so that the case is tried again. */
static bool watch_machine(player *game)
{
    machine_watch *watch = &game->machine;
    ghost_address local = address_from_ipv4(LOOPBACK, 0);
    if (watch->is_started && !machine_watch_look(watch)) {
        player_miss(game, "%s", watch->trouble.text);
        return false;
    }
    if (watch->absence > REAL_TIME_SLACK)
        game->doubted_until = watch->looked_at + DOUBT;
    return (watch->is_started ? machine_watch_probe(watch) : machine_watch_start(watch, &local)) ||
           player_stop(game, "%s", watch->trouble.text);
}

bool loopback_can_be_trusted(player *game)
{
    if (!watch_machine(game))
        return false;
    if (game->machine.looked_at >= game->doubted_until)
        return true;
    player_miss(game, "ghost-conform itself was held up just before a finding");
    return false;
}

static const loopback_socket *socket_for(player *game, const ghost_address *recorded)
{
    for (size_t i = 0; i < game->sockets.count; i++)
        if (address_equal(&game->sockets.items[i].recorded, recorded))
            return &game->sockets.items[i];
    if (game->sockets.count == MAX_SOCKETS) {
        player_stop(game, "in real time a case has at most %d addresses", MAX_SOCKETS);
        return NULL;
    }
    watch_machine(game);
    loopback_socket *added = player_allocated(game, list_add(&game->sockets));
    if (!added)
        return NULL;
    ghost_address real = address_from_ipv4(LOOPBACK, 0);
    *added = (loopback_socket){*recorded, real, socket_open(&real, SOCKET_UDP)};
    if (added->descriptor < 0 || !socket_bind(added->descriptor, &added->real))
        player_stop(game, "cannot open a UDP socket on 127.0.0.1: %s", strerror(errno));
    return added;
}

ghost_address player_real_address(player *game, const ghost_address *recorded)
{
    if (!game->settings.udp)
        return *recorded;
    if (game->address.port && address_equal(recorded, &game->test->subject.address))
        return game->address;
    const loopback_socket *found = socket_for(game, recorded);
    return found ? found->real : address_from_ipv4(LOOPBACK, 0);
}

ghost_address player_recorded_address(const player *game, const ghost_address *real)
{
    for (size_t i = 0; i < game->sockets.count; i++)
        if (address_equal(&game->sockets.items[i].real, real))
            return game->sockets.items[i].recorded;
    return address_equal(real, &game->address) ? game->test->subject.address : *real;
}

void loopback_send(player *game, const ghost_address *recorded_source, wire_bytes bytes)
{
    const loopback_socket *from = socket_for(game, recorded_source);
    if (!game->stopped && from && !socket_send(from->descriptor, &game->address, bytes.data, bytes.size))
        player_stop(game, "this machine's loopback is down: cannot send a datagram (%s)", strerror(errno));
}

static void drain(player *game, const loopback_socket *from)
{
    uint8_t bytes[65536];
    for (int reads = 0; reads < MOST_READS && !game->stopped; reads++) {
        ghost_address source;
        ptrdiff_t got = socket_receive(from->descriptor, &source, bytes, sizeof bytes);
        if (got < 0)
            return;
        if (address_equal(&source, &game->address))
            player_record(game, true, &from->real, (wire_bytes){bytes, (size_t)got});
    }
}

void loopback_receive(player *game, ghost_time wait, int64_t origin)
{
    descriptor_wait waits[MAX_SOCKETS];
    size_t count = game->sockets.count;
    for (size_t i = 0; i < count; i++)
        waits[i] = (descriptor_wait){.descriptor = game->sockets.items[i].descriptor};
    descriptors_wait(waits, count, (int64_t)wait);
    if (!watch_machine(game))
        return;
    game->now = clock_monotonic_us() - origin;
    for (size_t i = 0; i < count; i++)
        if (waits[i].is_ready)
            drain(game, &game->sockets.items[i]);
}

void loopback_close(player *game)
{
    for (size_t i = 0; i < game->sockets.count; i++)
        descriptor_close(&game->sockets.items[i].descriptor);
    free(game->sockets.items);
    machine_watch_stop(&game->machine);
}
