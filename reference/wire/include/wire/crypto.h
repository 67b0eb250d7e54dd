/* The bytes that go into each MAC, signature and link key (spec/trust.md). Call ghost_crypto_ready first. */
#ifndef GHOST_WIRE_CRYPTO_H
#define GHOST_WIRE_CRYPTO_H

#include "wire/datagram.h"

typedef struct wire_key_pair {
    uint8_t public_key[GHOST_KEY_SIZE];
    uint8_t secret_key[2 * GHOST_KEY_SIZE];
} wire_key_pair;

void ghost_wire_key_pair(const uint8_t seed[GHOST_KEY_SIZE], wire_key_pair *pair);

void ghost_wire_mac(const uint8_t key[GHOST_KEY_SIZE], wire_bytes covered, uint8_t mac[WIRE_MAC_SIZE]);
/* `datagram` ends with its MAC. */
bool ghost_wire_mac_is_correct(const uint8_t key[GHOST_KEY_SIZE], wire_bytes datagram);

/* KEYED-2: whether an opened datagram has the MAC that its trust mode calls for, which in an open game is
 * none. */
bool ghost_wire_is_authentic(const wire_datagram *datagram, const uint8_t key[GHOST_KEY_SIZE]);

/* For a MESSAGE or STATUS. `covered` is the body up to the signature, at most a datagram long. */
void ghost_wire_sign(const wire_key_pair *pair, uint8_t type, uint32_t game, wire_bytes covered,
                     uint8_t signature[WIRE_SIGNATURE_SIZE]);
/* SIGNED-1: fills in the signature at the end of a whole MESSAGE or STATUS. */
void ghost_wire_seal_signal(const wire_key_pair *pair, uint32_t game, uint8_t *signal, size_t size);
/* `body` ends with its signature. */
bool ghost_wire_signature_is_correct(const uint8_t public_key[GHOST_KEY_SIZE], uint8_t type, uint32_t game,
                                     wire_bytes body);

/* `game_body` is the body of the GAME signal. */
void ghost_wire_certify(const wire_key_pair *server, uint32_t game, wire_bytes game_body, ghost_peer_id peer,
                        const uint8_t public_key[GHOST_KEY_SIZE], uint8_t certificate[WIRE_SIGNATURE_SIZE]);
bool ghost_wire_certificate_is_correct(const uint8_t server_key[GHOST_KEY_SIZE], uint32_t game,
                                       wire_bytes game_body, const wire_member *member);

/* False if the other's key is not a usable point. */
bool ghost_wire_link_key(const uint8_t game_key[GHOST_KEY_SIZE], uint32_t game, ghost_peer_id own_id,
                         const wire_key_pair *own, ghost_peer_id other_id,
                         const uint8_t other_key[GHOST_KEY_SIZE], uint8_t link_key[GHOST_KEY_SIZE]);

/* Lines of the key log; the first also gives the version line. They do nothing if there is no log. */
void ghost_wire_log_game_key(const ghost_key_log *log, uint32_t game, const uint8_t key[GHOST_KEY_SIZE]);
void ghost_wire_log_link_key(const ghost_key_log *log, uint32_t game, ghost_peer_id a, ghost_peer_id b,
                             const uint8_t key[GHOST_KEY_SIZE]);

#endif
