/* Real time: a socket on 127.0.0.1 stands for each recorded address. */
#define _GNU_SOURCE
#include "play/player.h"
#include "support/clock.h"
#include "support/socket_address.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_SOCKETS = 512,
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
    *added = (loopback_socket){*recorded, address_from_ipv4(LOOPBACK, 0),
                               socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
    struct sockaddr_storage address;
    socklen_t size = socket_address_from(&added->real, &address);
    if (added->descriptor < 0 || bind(added->descriptor, (struct sockaddr *)&address, size) != 0 ||
        getsockname(added->descriptor, (struct sockaddr *)&address, &size) != 0)
        player_stop(game, "cannot open a UDP socket on 127.0.0.1: %s", strerror(errno));
    added->real = socket_address_to(&address);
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
    struct sockaddr_storage to;
    socklen_t size = socket_address_from(&game->address, &to);
    if (!game->stopped && from &&
        sendto(from->descriptor, bytes.data, bytes.size, 0, (struct sockaddr *)&to, size) < 0)
        player_stop(game, "this machine's loopback is down: cannot send a datagram (%s)", strerror(errno));
}

static void drain(player *game, const loopback_socket *from)
{
    uint8_t bytes[65536];
    for (int reads = 0; reads < MOST_READS && !game->stopped; reads++) {
        struct sockaddr_storage sender = {0};
        socklen_t size = sizeof sender;
        ssize_t got = recvfrom(from->descriptor, bytes, sizeof bytes, 0, (struct sockaddr *)&sender, &size);
        if (got < 0)
            return;
        ghost_address source = socket_address_to(&sender);
        if (address_equal(&source, &game->address))
            player_record(game, true, &from->real, (wire_bytes){bytes, (size_t)got});
    }
}

void loopback_receive(player *game, ghost_time wait, int64_t origin)
{
    struct pollfd waits[MAX_SOCKETS];
    size_t count = game->sockets.count;
    for (size_t i = 0; i < count; i++)
        waits[i] = (struct pollfd){game->sockets.items[i].descriptor, POLLIN, 0};
    struct timespec timeout = {(time_t)(wait / 1000000), (long)(wait % 1000000 * 1000)};
    ppoll(waits, count, &timeout, NULL);
    if (!watch_machine(game))
        return;
    game->now = clock_monotonic_us() - origin;
    for (size_t i = 0; i < count; i++)
        if (waits[i].revents)
            drain(game, &game->sockets.items[i]);
}

void loopback_close(player *game)
{
    for (size_t i = 0; i < game->sockets.count; i++)
        if (game->sockets.items[i].descriptor >= 0)
            close(game->sockets.items[i].descriptor);
    free(game->sockets.items);
    machine_watch_stop(&game->machine);
}
