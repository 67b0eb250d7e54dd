/* Writes what one endpoint sends and receives, as a capture taken on its host would show it. */
#ifndef CLI_RECORDING_H
#define CLI_RECORDING_H

#include "support/pcapng_writer.h"

#include <ghost/udp.h>

enum {
    RECORDING_ROUTES = 256
};

/* All zeros records nothing. */
typedef struct recording {
    pcapng_writer *writer;
    bool failed; /* recording_close says why */
    ghost_address local;
    int64_t wall_offset;
    /* A socket on every address does not say which one a datagram used, so the routes are asked. */
    struct recorded_route {
        ghost_address remote, local;
        ghost_time expiry;
    } routes[RECORDING_ROUTES];
} recording;

/* `path` may be NULL, to record nothing. */
bool recording_open(recording *self, const char *path, const char *application, const ghost_udp *udp,
                    error_line *error);
void recording_add(recording *self, const ghost_udp_packet *packet);
/* Leaves `error` alone if `ok` is already false. */
bool recording_close(recording *self, bool ok, error_line *error);

#endif
