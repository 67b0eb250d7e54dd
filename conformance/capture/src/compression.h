/* The compressions that Wireshark saves with, each read by its own library. */
#ifndef CAPTURE_COMPRESSION_H
#define CAPTURE_COMPRESSION_H

#include "support/error.h"

#include <stddef.h>
#include <stdint.h>

#define UNPACKING_NO_MEMORY "out of memory"

/* The sizes are first what is offered, and then what was used. */
typedef struct unpacking {
    const uint8_t *in;
    uint8_t *out;
    size_t in_size, out_size;
    bool ends_member;
} unpacking;

/* The functions are NULL if the program was built without the library. */
typedef struct compression {
    const char *name;
    void *(*create)(void);
    void (*destroy)(void *unpacker);
    /* Returns NULL, or what is wrong. */
    const char *(*unpack)(void *unpacker, unpacking *step);
    bool (*begins_member)(uint8_t first_byte);
} compression;

/* By a file's first four bytes. NULL for none. */
const compression *compression_of(const uint8_t *magic);

#endif
