/* The layout of pcapng. */
#ifndef CAPTURE_BLOCKS_H
#define CAPTURE_BLOCKS_H

#include "bytes.h"

enum {
    BLOCK_INTERFACE = 1,
    BLOCK_OBSOLETE_PACKET = 2,
    BLOCK_SIMPLE_PACKET = 3,
    BLOCK_NAMES = 4,
    BLOCK_STATISTICS = 5,
    BLOCK_PACKET = 6,
    BLOCK_JOURNAL = 9,
    BLOCK_SECRETS = 10,
    BLOCK_SYSDIG = 0x204,
    BLOCK_SYSDIG_V2 = 0x216,
    BLOCK_SYSDIG_V2_LARGE = 0x221,
    BLOCK_CUSTOM = 0xbad,
    BLOCK_CUSTOM_PRIVATE = 0x40000bad,
    BLOCK_SECTION = 0x0a0d0d0a,
};
enum {
    OPTION_END = 0,
    OPTION_COMMENT = 1
};
enum {
    IF_NAME = 2,
    IF_TSRESOL = 9,
    IF_FCSLEN = 13,
    IF_TSOFFSET = 14
};
enum {
    EPB_FLAGS = 2,
    EPB_DROPCOUNT = 4,
    ISB_IFDROP = 5,
    ISB_OSDROP = 7
};
enum {
    FRAMING_SIZE = 12,
    SECTION_FIELDS = 16,
    INTERFACE_FIELDS = 8,
    PACKET_FIELDS = 20,
    STATISTICS_FIELDS = 12
};
enum {
    BYTE_ORDER_MAGIC = 0x1a2b3c4d
};

/* A block's body, without its type and two lengths. */
typedef struct block {
    uint32_t type;
    bool big;
    const uint8_t *body;
    size_t size;
    uint64_t offset;
} block;

typedef struct option {
    uint16_t code;
    uint16_t size;
    const uint8_t *value;
} option;

/* An option that overruns its block ends the list; the packet before it is still good. */
static inline bool next_option(const block *in, size_t *at, option *found)
{
    if (*at + 4 > in->size)
        return false;
    const uint8_t *header = in->body + *at;
    *found = (option){ordered16(in->big, header), ordered16(in->big, header + 2), header + 4};
    if (found->code == OPTION_END || *at + 4 + found->size > in->size)
        return false;
    *at += 4 + padded4(found->size);
    return true;
}

static inline bool is_packet_block(uint32_t type)
{
    return type == BLOCK_PACKET || type == BLOCK_OBSOLETE_PACKET || type == BLOCK_SIMPLE_PACKET;
}

/* Wireshark also lists some blocks that are not packets, and gives each a frame number. */
static inline bool is_numbered_block(uint32_t type)
{
    return is_packet_block(type) || type == BLOCK_JOURNAL || type == BLOCK_SYSDIG ||
           type == BLOCK_SYSDIG_V2 || type == BLOCK_SYSDIG_V2_LARGE || type == BLOCK_CUSTOM ||
           type == BLOCK_CUSTOM_PRIVATE;
}

#endif
