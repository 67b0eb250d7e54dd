/* The library's recording, for a command: to a file, a FIFO or standard output, with errors in words. */
#ifndef CLI_RECORDING_H
#define CLI_RECORDING_H

#include "support/pcapng_writer.h"

#include <ghost/udp.h>

/* All zeros records nothing. */
typedef struct recording {
    const char *path;
    ghost_time keep; /* only this last span, which the library writes after a boot */
    ghost_udp *udp;
    pcapng_writer *writer;
} recording;

bool recording_open(recording *self, const char *application, ghost_udp *udp, error_line *error);
/* recording_close says why. */
bool recording_has_failed(const recording *self);
/* Leaves `error` alone if `ok` is already false. */
bool recording_close(recording *self, bool ok, error_line *error);

#endif
