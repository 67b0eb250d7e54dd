/* Puts the test keys, and the signatures and MAC under them, into a finished datagram. */
#ifndef RUNNER_CASE_SEAL_H
#define RUNNER_CASE_SEAL_H

#include "runner/case.h"
#include "wire/crypto.h"

/* Set the first four, and leave the rest zero. */
typedef struct sealer {
    ghost_trust trust;
    uint32_t game;
    ghost_peer_id subject;
    judge_keys *log; /* gets each link key; may be NULL */

    bool has_subject_key;
    uint8_t subject_key[GHOST_KEY_SIZE];
    size_t game_size; /* the body of the first GAME, which certificates vouch for */
    uint8_t game_body[CASE_MAX_DATAGRAM];
    LIST(struct sealer_keys) keys;
} sealer;

void sealer_free(sealer *seal);
/* The tested peer's public key. Only the first counts. */
void sealer_learn_subject(sealer *seal, const uint8_t key[GHOST_KEY_SIZE]);
void seal_key_pair(ghost_peer_id owner, bool other, wire_key_pair *pair);

/* They work in place, also on a malformed datagram. False if memory ran out. */
bool seal_signals(sealer *seal, uint8_t *bytes, size_t size, const case_binding *binding);
bool seal_mac(sealer *seal, uint8_t *bytes, size_t size, const case_binding *binding);
/* Both, with `alter` and `corrupt`. A capture holds the datagram without those, so that it can be bound. */
bool seal_for_play(sealer *seal, uint8_t *bytes, size_t size, const case_binding *binding);

static inline bool signal_is_in(uint64_t mask, size_t index)
{
    return index < 64 && mask >> index & 1;
}

#endif
