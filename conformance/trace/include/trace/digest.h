/* A digest stands for bytes that are not kept, and is only compared. Its key is random and never shown, so
 * whatever two texts a peer chooses, their digests agree with a chance of at most 2^-63. */
#ifndef TRACE_DIGEST_H
#define TRACE_DIGEST_H

#include "wire/bytes.h"

enum {
    DIGEST_BLOCK_SIZE = 16,
    DIGEST_BLOCKS = GHOST_MAX_DATAGRAM / DIGEST_BLOCK_SIZE + 1
};

typedef struct digest_key {
    uint64_t blocks[DIGEST_BLOCKS][2];
    uint64_t finish[4][2];
    uint8_t siphash[16];
} digest_key;

/* libsodium must be ready. */
void digest_key_draw(digest_key *key);
uint64_t digest_bytes(const digest_key *key, wire_bytes bytes);

#endif
