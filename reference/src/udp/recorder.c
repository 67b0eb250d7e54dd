#include "udp/recorder.h"

#include "common/address.h"
#include "common/memory.h"
#include "common/minmax.h"
#include "common/pcapng.h"
#include "common/udp_frame.h"
#include "udp/endpoint.h"
#include "udp/key_recorder.h"
#include "udp/ring.h"
#include "udp/system.h"

#include <errno.h>

enum {
    DEFAULT_MEMORY = 16 << 20,
    LEAST_MEMORY = 1 << 16,
    LONGEST_APPLICATION = 256,
    AFTERMATH = 1000000, /* of a boot, which shows what had arrived by then */
    ROUTES = 256,
    ROUTE_LIFE = 250000,
    MAX_FRAME = UDP_FRAME_MAX_HEADERS + GHOST_MAX_DATAGRAM + 1,
    MAX_BLOCK = MAX_FRAME + 64
};

typedef struct known_route {
    ghost_address remote, local;
    ghost_time expiry;
} known_route;

struct udp_recorder {
    ghost_recording_settings settings; /* its strings are in `text` */
    const udp_socket *socket;
    const ghost_allocator *allocator;
    ghost_udp_stats *stats;
    FILE *file;
    bool is_writing; /* a capture is begun, and nothing in it has failed */
    uint16_t packets;
    ghost_time wall_offset;
    key_recorder *keys;
    udp_ring ring; /* with `keep` */
    bool has_run;
    uint64_t times_booted;
    ghost_time save_at;
    known_route routes[ROUTES];
    char text[];
};

static void fail(udp_recorder *self)
{
    self->stats->recording_error = errno ? errno : EIO;
    self->is_writing = false;
}

static ghost_result outcome(const udp_recorder *self)
{
    errno = self->stats->recording_error;
    return self->stats->recording_error ? GHOST_ERROR_SYSTEM : GHOST_OK;
}

static void write_block(udp_recorder *self, const uint8_t *block, size_t size)
{
    if (self->is_writing && !(self->file ? fwrite(block, 1, size, self->file) == size
                                         : self->settings.write(self->settings.context, block, size)))
        fail(self);
}

static void flush(udp_recorder *self)
{
    if (self->file && self->is_writing && fflush(self->file) != 0)
        fail(self);
}

static void begin_capture(udp_recorder *self)
{
    uint8_t block[MAX_BLOCK];
    self->is_writing = true;
    self->wall_offset = ghost_system_wall_time() - ghost_udp_now();
    self->file = self->settings.path ? ghost_system_create_file(self->settings.path) : NULL;
    if (self->settings.path && !self->file)
        fail(self);
    write_block(self, block, ghost_pcapng_section(block, sizeof block, self->settings.application, NULL));
    write_block(self, block, ghost_pcapng_interface(block, sizeof block, LINK_TYPE_ETHERNET, NULL));
    flush(self);
}

static void end_capture(udp_recorder *self)
{
    if (self->file && fclose(self->file) != 0 && self->is_writing)
        fail(self);
    self->file = NULL;
}

static void write_packet(udp_recorder *self, const ring_entry *entry, const uint8_t *data)
{
    uint8_t bytes[MAX_FRAME];
    uint8_t block[MAX_BLOCK];
    udp_datagram datagram = {entry->outgoing ? entry->local : entry->remote,
                             entry->outgoing ? entry->remote : entry->local, data, entry->size};
    pcapng_frame frame = {.time_ns = (entry->time + self->wall_offset) * 1000,
                          .bytes = bytes,
                          .captured_size = ghost_udp_frame_build(bytes, sizeof bytes, LINK_TYPE_ETHERNET,
                                                                 &datagram, ++self->packets),
                          .flags = entry->outgoing ? PCAPNG_OUTBOUND : PCAPNG_INBOUND};
    write_block(self, block, ghost_pcapng_packet(block, sizeof block, &frame));
}

ghost_result ghost_recorder_save(udp_recorder *recorder)
{
    if (!recorder->settings.keep)
        return GHOST_ERROR_WRONG_MODE;
    ring_entry entry;
    uint8_t data[GHOST_MAX_DATAGRAM + 1];
    begin_capture(recorder);
    for (size_t at = 0; recorder->is_writing && ghost_ring_next(&recorder->ring, &at, &entry, data);)
        write_packet(recorder, &entry, data);
    end_capture(recorder);
    recorder->stats->recordings_saved += recorder->is_writing;
    return recorder->is_writing ? GHOST_OK : outcome(recorder);
}

static ghost_address local_address(udp_recorder *self, const ghost_udp_packet *packet)
{
    known_route *route = &self->routes[(unsigned)(packet->remote.port + 31 * packet->remote.ip[15]) % ROUTES];
    if (packet->time >= route->expiry || !ghost_address_equal(&route->remote, &packet->remote)) {
        *route = (known_route){.remote = packet->remote, .expiry = packet->time + ROUTE_LIFE};
        ghost_socket_source(self->socket, &packet->remote, &route->local);
    }
    return route->local;
}

void ghost_recorder_add(udp_recorder *recorder, ghost_endpoint endpoint, const ghost_udp_packet *packet)
{
    ring_entry entry = {packet->time, local_address(recorder, packet), packet->remote, (uint16_t)packet->size,
                        packet->outgoing};
    if (recorder->settings.keep)
        ghost_ring_add(&recorder->ring, &entry, packet->data, packet->time - recorder->settings.keep);
    else
        write_packet(recorder, &entry, packet->data);
    if (recorder->keys && packet->outgoing && !ghost_key_recorder_add(recorder->keys, endpoint, packet))
        recorder->stats->recording_error = errno ? errno : EIO;
}

void ghost_recorder_run(udp_recorder *recorder, ghost_endpoint endpoint, ghost_time now)
{
    uint64_t times_booted = ghost_endpoint_times_booted(endpoint);
    if (recorder->settings.keep && recorder->has_run && times_booted > recorder->times_booted)
        recorder->save_at = min_of(recorder->save_at, now + min_of(AFTERMATH, recorder->settings.keep / 2));
    recorder->times_booted = times_booted;
    recorder->has_run = true;
    if (now >= recorder->save_at) {
        recorder->save_at = GHOST_NEVER;
        ghost_recorder_save(recorder);
    }
    flush(recorder); /* a game that crashes still leaves all that it sent */
}

ghost_time ghost_recorder_deadline(const udp_recorder *recorder)
{
    return recorder->save_at;
}

void ghost_recording_settings_init_sized(ghost_recording_settings *settings, size_t size)
{
    ghost_recording_settings defaults = {.memory = DEFAULT_MEMORY};
    ghost_export_sized(settings, size, &defaults, sizeof defaults);
}

static size_t text_size(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static const char *copy_text(char *to, const char *text)
{
    return text ? memcpy(to, text, text_size(text)) : NULL;
}

static ghost_result start(udp_recorder *self)
{
    if (self->settings.key_log) {
        ghost_result result = ghost_key_recorder_create(self->settings.key_log, self->allocator, &self->keys);
        if (result != GHOST_OK)
            return result;
    }
    if (!self->settings.keep) {
        begin_capture(self);
        return outcome(self);
    }
    self->ring = (udp_ring){.bytes = ghost_allocate(self->allocator, self->settings.memory),
                            .capacity = self->settings.memory};
    return self->ring.bytes ? GHOST_OK : GHOST_ERROR_NO_MEMORY;
}

ghost_result ghost_recorder_create(const ghost_recording_settings *settings, const udp_socket *socket,
                                   const ghost_allocator *allocator, ghost_udp_stats *stats,
                                   udp_recorder **recorder)
{
    ghost_recording_settings own;
    ghost_recording_settings_init(&own);
    if (!settings || !ghost_import_sized(&own, sizeof own, settings) || !own.path == !own.write ||
        own.keep < 0 || own.memory < LEAST_MEMORY || text_size(own.application) > LONGEST_APPLICATION)
        return GHOST_ERROR_ARGUMENT;
    udp_recorder *self =
        ghost_allocate(allocator, sizeof *self + text_size(own.path) + text_size(own.application));
    if (!self)
        return GHOST_ERROR_NO_MEMORY;
    self->settings = own;
    self->settings.path = copy_text(self->text, own.path);
    self->settings.application = copy_text(self->text + text_size(own.path), own.application);
    self->socket = socket;
    self->allocator = allocator;
    self->stats = stats;
    self->save_at = GHOST_NEVER;
    stats->recording_error = 0;
    ghost_result result = start(self);
    int cause = errno;
    if (result == GHOST_OK)
        *recorder = self;
    else
        ghost_recorder_destroy(self);
    errno = cause;
    return result;
}

ghost_result ghost_recorder_destroy(udp_recorder *recorder)
{
    if (recorder->save_at != GHOST_NEVER)
        ghost_recorder_save(recorder);
    end_capture(recorder);
    ghost_key_recorder_destroy(recorder->keys, recorder->allocator);
    ghost_release(recorder->allocator, recorder->ring.bytes);
    int cause = recorder->stats->recording_error;
    ghost_release(recorder->allocator, recorder);
    errno = cause;
    return cause ? GHOST_ERROR_SYSTEM : GHOST_OK;
}
