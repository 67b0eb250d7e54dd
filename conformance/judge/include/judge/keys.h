/* The keys of a key log (spec/trust.md). */
#ifndef JUDGE_KEYS_H
#define JUDGE_KEYS_H

#include "support/error.h"

#include <ghost/common.h>

typedef struct judge_keys judge_keys;

/* NULL if memory ran out. */
judge_keys *judge_keys_create(void);
void judge_keys_destroy(judge_keys *keys);

/* Game 0 stands for any. False if memory ran out. Keys may be added while a judge uses the set. */
bool judge_keys_add_game(judge_keys *keys, uint32_t game, const uint8_t key[GHOST_KEY_SIZE]);
bool judge_keys_add_link(judge_keys *keys, uint32_t game, ghost_peer_id a, ghost_peer_id b,
                         const uint8_t key[GHOST_KEY_SIZE]);
bool judge_keys_load(judge_keys *keys, const char *path, error_line *error);

typedef enum judge_authenticity {
    JUDGE_UNVERIFIED, /* no key for it */
    JUDGE_AUTHENTIC,
    JUDGE_FORGED
} judge_authenticity;

/* Tests the MAC of one whole datagram of a keyed or signed game. `keys` may be NULL. */
judge_authenticity judge_keys_verify(const judge_keys *keys, const uint8_t *datagram, size_t size);

#endif
