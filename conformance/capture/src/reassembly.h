/* Puts IPv4 and IPv6 fragments together, in any order and in bounded memory. */
#ifndef CAPTURE_REASSEMBLY_H
#define CAPTURE_REASSEMBLY_H

#include "capture/capture.h"

enum {
    REASSEMBLED_MAX_SIZE = 65535,
    FRAGMENT_UNIT = 8,
    REASSEMBLY_BUCKETS = 2 * CAPTURE_MAX_REASSEMBLIES
};

/* Part of a packet: `size` bytes were sent, and the first `captured` of them are at `bytes`. */
typedef struct span {
    const uint8_t *bytes;
    size_t captured;
    size_t size;
} span;

/* Has no padding, so it can be compared and hashed as bytes. */
typedef struct fragment_key {
    uint8_t source[16];
    uint8_t destination[16];
    uint32_t id;
    uint32_t protocol; /* 0 in IPv6, where only the first fragment's counts */
} fragment_key;

typedef struct fragment {
    fragment_key key;
    int64_t time_ns;
    size_t offset;
    bool last;
    uint8_t protocol;
    span data;
} fragment;

typedef struct partial_datagram partial_datagram;

/* Starts zeroed. */
typedef struct reassembly {
    partial_datagram *slots[CAPTURE_MAX_REASSEMBLIES]; /* a ring, in order of first arrival */
    partial_datagram *buckets[REASSEMBLY_BUCKETS];
    size_t oldest;
    size_t bytes_held;
    uint64_t incomplete;
    uint64_t evicted;
    uint8_t whole[REASSEMBLED_MAX_SIZE];
} reassembly;

typedef enum reassembly_result {
    REASSEMBLY_HELD,
    REASSEMBLY_COMPLETE,
    REASSEMBLY_INVALID,
    REASSEMBLY_NO_MEMORY
} reassembly_result;

/* On completion, `piece->data` and `piece->protocol` become the whole datagram's, until the next call. */
reassembly_result reassembly_add(reassembly *table, fragment *piece);
void reassembly_release(reassembly *table);

#endif
