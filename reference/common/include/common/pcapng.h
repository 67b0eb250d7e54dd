/* Encodes the blocks of a pcapng file. The same calls give the same bytes on every machine. */
#ifndef GHOST_COMMON_PCAPNG_H
#define GHOST_COMMON_PCAPNG_H

#include <stddef.h>
#include <stdint.h>

enum {
    PCAPNG_INTERFACE_BLOCK = 1,
    PCAPNG_PACKET_BLOCK = 6
};

enum {
    PCAPNG_INBOUND = 1,
    PCAPNG_OUTBOUND = 2
};

/* Not terminated. One longer than pcapng's 65,535 bytes is cut between characters. */
typedef struct pcapng_comment {
    const char *text;
    size_t size;
} pcapng_comment;

typedef struct pcapng_frame {
    uint32_t interface;
    int64_t time_ns; /* since 1970 */
    const uint8_t *bytes;
    size_t captured_size;
    size_t original_size; /* 0 means captured_size */
    uint32_t flags;       /* epb_flags: one of the two above, or 0 */
    const pcapng_comment *comments;
    size_t comment_count;
} pcapng_frame;

/* Each returns the size of its block. `out` holds the block only if that is within `capacity`. Any string may
 * be NULL. */
size_t ghost_pcapng_section(uint8_t *out, size_t capacity, const char *application, const char *comment);
size_t ghost_pcapng_interface(uint8_t *out, size_t capacity, uint16_t link_type, const char *name);
size_t ghost_pcapng_packet(uint8_t *out, size_t capacity, const pcapng_frame *frame);
size_t ghost_pcapng_block(uint8_t *out, size_t capacity, uint32_t type, const void *body, size_t size);

#endif
