/* Runs a peer or a server on a real UDP socket, over IPv4, IPv6 or both. It starts no thread.
 *
 * A game that has a network loop of its own can leave this out, and drive the ghost_endpoint itself. */
#ifndef GHOST_UDP_H
#define GHOST_UDP_H

#include <ghost/common.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ghost_udp ghost_udp;

/* The driver's steady clock, which goes on while the machine sleeps. Use it for every `now` of the object
 * that it drives. */
GHOST_API ghost_time ghost_udp_now(void);

/* "host", "host:port" or "[IPv6]:port"; the default port is GHOST_DEFAULT_PORT. It may wait for the system's
 * resolver, and prefers IPv4 when a name has both. Fails with GHOST_ERROR_ADDRESS. */
GHOST_API ghost_result ghost_udp_resolve(const char *text, ghost_address *address);

typedef struct ghost_udp_packet {
    bool outgoing;
    ghost_time time;
    ghost_address remote;
    const uint8_t *data;
    size_t size;
} ghost_udp_packet;

typedef struct ghost_udp_settings {
    uint32_t size;
    /* The default, all zeros, is any free port on every address of both families. */
    ghost_address local;
    ghost_allocator allocator;
    /* Optional. Sees each datagram as the endpoint sends it or is given it. */
    void (*record)(void *context, const ghost_udp_packet *packet);
    /* Optional. Stands in for a worse network: returns how long to hold the datagram, or GHOST_NEVER to lose
     * it. */
    ghost_time (*impair)(void *context, const ghost_udp_packet *packet);
    void *context;
} ghost_udp_settings;

GHOST_API void ghost_udp_settings_init_sized(ghost_udp_settings *settings, size_t size);
#define ghost_udp_settings_init(settings) ghost_udp_settings_init_sized(settings, sizeof(ghost_udp_settings))

/* `settings` may be NULL for the defaults. */
GHOST_API ghost_result ghost_udp_open(const ghost_udp_settings *settings, ghost_udp **udp);
/* NULL is allowed. */
GHOST_API void ghost_udp_close(ghost_udp *udp);
/* As bound, with the port that it got. */
GHOST_API ghost_address ghost_udp_address(const ghost_udp *udp);

/* Receives and sends until the time is `until`, the endpoint has an event to read, or a signal arrives. With
 * an `until` of 0 it does what is due and never waits. Time spent outside this call adds to the delays that
 * others measure, so let a game's loop do its waiting here. A datagram that cannot be sent counts as lost. */
GHOST_API ghost_result ghost_udp_run(ghost_udp *udp, ghost_endpoint endpoint, ghost_time until);

/* For an event loop: call ghost_udp_run when this socket is readable, at this deadline, and after giving the
 * endpoint something to send. */
GHOST_API intptr_t ghost_udp_socket(const ghost_udp *udp);
GHOST_API ghost_time ghost_udp_deadline(const ghost_udp *udp, ghost_endpoint endpoint);

/* Only for a game with a socket of its own; ghost_udp_run does this by itself. Tells a peer the address and
 * port that its datagrams to the server leave from, at which players behind the same router can reach it. */
GHOST_API ghost_result ghost_set_local_address(ghost_endpoint peer, const ghost_address *local);

typedef struct ghost_recording_settings {
    uint32_t size;
    /* Set one of these: a file to replace, or a function that gets each whole pcapng block and may fail. */
    const char *path;
    bool (*write)(void *context, const uint8_t *block, size_t size);
    void *context;
    /* Optional: a file to append the keys to (spec/trust.md). Whoever reads it can join the game. */
    const char *key_log;
    const char *application; /* optional: the game's name and version, up to 255 bytes */
    /* The default, 0, writes each datagram as it passes. Otherwise only those of this last span are kept, and
     * are written a second after each time that the peer is booted. Each time makes a whole capture. */
    ghost_time keep;
    size_t memory; /* with `keep`: taken at the start and never exceeded. Default 16 MiB, at least 64 KiB */
} ghost_recording_settings;

GHOST_API void ghost_recording_settings_init_sized(ghost_recording_settings *settings, size_t size);
#define ghost_recording_settings_init(settings)                                                              \
    ghost_recording_settings_init_sized(settings, sizeof(ghost_recording_settings))

/* Records as pcapng what the endpoint sends and receives from now on. It needs no privileges. A socket has
 * one recording at a time. A failure to write never stops the game: see `recording_error` below. */
GHOST_API ghost_result ghost_udp_record(ghost_udp *udp, const ghost_recording_settings *settings);
/* With `keep`: writes what is kept now, as when a player asks to report a bug. */
GHOST_API ghost_result ghost_udp_save_recording(ghost_udp *udp);
/* Fails if anything could not be written. ghost_udp_close stops a recording too. */
GHOST_API ghost_result ghost_udp_stop_recording(ghost_udp *udp);

typedef struct ghost_udp_stats {
    uint32_t size;
    int last_send_error; /* an errno or Winsock code; 0 if none has failed */
    uint64_t sent, received, send_failures;
    uint64_t impaired_losses;  /* also those that there was no room to hold */
    uint64_t recordings_saved; /* with `keep` */
    int recording_error;       /* an errno code; 0 while all has been written */
} ghost_udp_stats;

GHOST_API void ghost_udp_get_stats_sized(const ghost_udp *udp, ghost_udp_stats *stats, size_t size);
#define ghost_udp_get_stats(udp, stats) ghost_udp_get_stats_sized(udp, stats, sizeof(ghost_udp_stats))

#ifdef __cplusplus
}
#endif

#endif
