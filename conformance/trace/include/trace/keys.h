/* The keys of a key log (spec/trust.md). */
#ifndef TRACE_KEYS_H
#define TRACE_KEYS_H

#include "support/error.h"
#include "wire/datagram.h"

typedef struct trace_keys trace_keys;

/* NULL if memory ran out. */
trace_keys *trace_keys_create(void);
void trace_keys_destroy(trace_keys *keys);

/* Game 0 stands for any. False if memory ran out. Keys may be added while a trace uses the set. */
bool trace_keys_add_game(trace_keys *keys, uint32_t game, const uint8_t key[GHOST_KEY_SIZE]);
bool trace_keys_add_link(trace_keys *keys, uint32_t game, ghost_peer_id a, ghost_peer_id b,
                         const uint8_t key[GHOST_KEY_SIZE]);
bool trace_keys_load(trace_keys *keys, const char *path, error_line *error);

typedef enum trace_authenticity {
    TRACE_UNVERIFIED, /* no key for it */
    TRACE_AUTHENTIC,
    TRACE_FORGED
} trace_authenticity;

/* Tests the MAC of one whole datagram of a keyed or signed game. `keys` may be NULL. */
trace_authenticity trace_keys_verify(const trace_keys *keys, const uint8_t *datagram, size_t size);
/* The same for one whose header has been read. */
trace_authenticity trace_keys_test(const trace_keys *keys, const wire_header *header, wire_bytes bytes);

#endif
