/* The bytes of a file, a pipe or memory, decompressed if need be. */
#ifndef CAPTURE_SOURCE_H
#define CAPTURE_SOURCE_H

#include "compression.h"

#include <stddef.h>
#include <stdint.h>

typedef enum source_state {
    SOURCE_OPEN,
    SOURCE_ENDED,
    SOURCE_CUT, /* ended inside a compressed stream */
    SOURCE_STOPPED,
    SOURCE_FAILED
} source_state;

/* The unread bytes are at `next`: in `storage`, or in the caller's memory. */
typedef struct window {
    const uint8_t *next;
    size_t available;
    uint8_t *storage;
    size_t capacity;
    source_state state; /* of what lies beyond the available bytes */
} window;

typedef struct source {
    window plain;
    window compressed;
    const compression *packing; /* or NULL */
    void *unpacker;
    bool between_members;
    int fd; /* -1 for memory */
    bool owns_fd, is_regular;
    bool (*stop_requested)(void);
    uint64_t size;
    uint64_t bytes_read;
    uint64_t offset;  /* of plain.next in the decompressed input */
    error_line error; /* set with SOURCE_FAILED */
} source;

/* Both start from a zeroed source, and leave the cause in input->error. Close it either way. */
bool source_open_file(source *input, const char *path, bool (*stop_requested)(void));
bool source_open_memory(source *input, const void *bytes, size_t size);
void source_close(source *input);
bool source_fill(source *input, size_t size);

/* The next `size` bytes, valid until the next peek. Waits for no more than these. NULL if the input is over
 * first; plain.state then says why. */
static inline const uint8_t *source_peek(source *input, size_t size)
{
    return input->plain.available >= size || source_fill(input, size) ? input->plain.next : NULL;
}

static inline void source_skip(source *input, size_t size)
{
    input->plain.next += size;
    input->plain.available -= size;
    input->offset += size;
}

#endif
