#include "recording.h"

#include "hosting/sockets.h"
#include "support/address.h"
#include "support/clock.h"

enum {
    ROUTE_LIFE = 250000
};

bool recording_open(recording *self, const char *path, const char *application, const ghost_udp *udp,
                    error_line *error)
{
    if (!path)
        return true;
    /* A player that is killed still leaves all that it sent. */
    pcapng_writer_settings settings = {.application = application, .flush_each_packet = true};
    self->writer = pcapng_writer_open(path, &settings, error);
    self->local = ghost_udp_address(udp);
    self->wall_offset = clock_wall_us() - ghost_udp_now();
    return self->writer;
}

static ghost_address local_address(recording *self, const ghost_udp_packet *packet)
{
    if (!is_every_address(&self->local))
        return self->local;
    struct recorded_route *route =
        &self->routes[(unsigned)(packet->remote.port + 31 * packet->remote.ip[15]) % RECORDING_ROUTES];
    if (packet->time >= route->expiry || !address_equal(&route->remote, &packet->remote)) {
        *route = (struct recorded_route){packet->remote, self->local, packet->time + ROUTE_LIFE};
        find_source_address(&packet->remote, &route->local);
    }
    return route->local;
}

void recording_add(recording *self, const ghost_udp_packet *packet)
{
    if (!self->writer)
        return;
    ghost_address local = local_address(self, packet);
    udp_datagram datagram = {packet->outgoing ? local : packet->remote,
                             packet->outgoing ? packet->remote : local, packet->data, packet->size};
    self->failed |=
        !pcapng_writer_add_datagram(self->writer, packet->time + self->wall_offset, &datagram, NULL);
}

bool recording_close(recording *self, bool ok, error_line *error)
{
    return pcapng_writer_close(self->writer, ok ? error : NULL) && ok;
}
