#include "case/seal.h"

#include <stdlib.h>

struct sealer_keys {
    ghost_peer_id owner;
    bool other, has_link_key;
    wire_key_pair pair;
    uint8_t link_key[GHOST_KEY_SIZE];
};

void case_game_key(uint8_t key[GHOST_KEY_SIZE])
{
    for (size_t i = 0; i < GHOST_KEY_SIZE; i++)
        key[i] = (uint8_t)i;
}

void seal_key_pair(ghost_peer_id owner, bool other, wire_key_pair *pair)
{
    uint8_t seed[GHOST_KEY_SIZE] = "ghost-conform test key";
    seed[GHOST_KEY_SIZE - 3] = other;
    wire_store_u16(seed + GHOST_KEY_SIZE - 2, owner);
    ghost_wire_key_pair(seed, pair);
}

void sealer_free(sealer *seal)
{
    free(seal->keys.items);
}

void sealer_learn_subject(sealer *seal, const uint8_t key[GHOST_KEY_SIZE])
{
    if (!seal->has_subject_key)
        memcpy(seal->subject_key, key, GHOST_KEY_SIZE);
    seal->has_subject_key = true;
}

/* Valid until the next call. */
static struct sealer_keys *keys_of(sealer *seal, ghost_peer_id owner, bool other)
{
    for (size_t i = 0; i < seal->keys.count; i++)
        if (seal->keys.items[i].owner == owner && seal->keys.items[i].other == other)
            return &seal->keys.items[i];
    struct sealer_keys *keys = list_add(&seal->keys);
    if (keys) {
        *keys = (struct sealer_keys){.owner = owner, .other = other};
        seal_key_pair(owner, other, &keys->pair);
    }
    return keys;
}

/* A datagram that is well-formed in another mode than the game's is sealed for that mode. */
static ghost_trust trust_of(const sealer *seal, const uint8_t *bytes, size_t size)
{
    if (size < WIRE_HEADER_SIZE + WIRE_MAC_SIZE)
        return GHOST_TRUST_OPEN;
    wire_datagram datagram;
    if ((bytes[3] & 3) == seal->trust || ghost_wire_open((wire_bytes){bytes, size}, &datagram) != WIRE_OK)
        return seal->trust;
    return datagram.header.trust;
}

static void flip_bits(uint8_t *bytes, size_t size, case_flip flip)
{
    ptrdiff_t at = flip.offset < 0 ? (ptrdiff_t)size + flip.offset : flip.offset;
    if (at >= 0 && (size_t)at < size)
        bytes[at] ^= flip.bits;
}

/* One signal that is being sealed. */
typedef struct sealing {
    uint8_t type;
    uint8_t *body;
    size_t size;
    bool other;
    bool other_server; /* a GAME before it in the datagram has the server's second key */
    wire_bytes game;   /* what a certificate vouches for */
} sealing;

static bool seal_game(sealer *seal, sealing *signal, bool welcomes)
{
    wire_reader reader = wire_reader_of((wire_bytes){signal->body, signal->size});
    wire_game game;
    const struct sealer_keys *server = keys_of(seal, WIRE_SERVER, signal->other);
    if (!server || !ghost_wire_read_game(&reader, GHOST_TRUST_SIGNED, &game))
        return server != NULL;
    memcpy(signal->body + (game.server_key - signal->body), server->pair.public_key, GHOST_KEY_SIZE);
    signal->other_server = signal->other;
    if (welcomes || signal->other)
        signal->game = (wire_bytes){signal->body, signal->size};
    if (!seal->game_size && !signal->other) {
        memcpy(seal->game_body, signal->body, signal->size);
        seal->game_size = signal->size;
    }
    return true;
}

static bool seal_member(sealer *seal, const sealing *signal, case_flip alter_key)
{
    ghost_peer_id peer = wire_load_u16(signal->body);
    uint8_t *key = signal->body + signal->size - WIRE_SIGNATURE_SIZE - GHOST_KEY_SIZE;
    const struct sealer_keys *keys = keys_of(seal, peer, signal->other);
    if (!keys)
        return false;
    bool is_subject = peer == seal->subject && seal->has_subject_key && !signal->other;
    memcpy(key, is_subject ? seal->subject_key : keys->pair.public_key, GHOST_KEY_SIZE);
    flip_bits(key, GHOST_KEY_SIZE, alter_key);
    keys = keys_of(seal, WIRE_SERVER, signal->other_server);
    if (keys)
        ghost_wire_certify(&keys->pair, seal->game, signal->game, peer, key, key + GHOST_KEY_SIZE);
    return keys != NULL;
}

static bool seal_signature(sealer *seal, const sealing *signal)
{
    const struct sealer_keys *keys = keys_of(seal, wire_load_u16(signal->body), signal->other);
    size_t covered = signal->size - WIRE_SIGNATURE_SIZE;
    if (keys)
        ghost_wire_sign(&keys->pair, signal->type, seal->game, (wire_bytes){signal->body, covered},
                        signal->body + covered);
    return keys != NULL;
}

bool seal_signals(sealer *seal, uint8_t *bytes, size_t size, const case_binding *binding)
{
    if (trust_of(seal, bytes, size) != GHOST_TRUST_SIGNED)
        return true;
    wire_reader signals =
        wire_reader_of((wire_bytes){bytes + WIRE_HEADER_SIZE, size - WIRE_HEADER_SIZE - WIRE_MAC_SIZE});
    sealing signal = {.game = {seal->game_body, seal->game_size}};
    bool sealed = true;
    wire_item item;
    for (size_t index = 0; sealed && wire_next_item(&signals, &item); index++) {
        signal.type = item.type;
        signal.body = bytes + (item.body.data - bytes);
        signal.size = item.body.size;
        signal.other = signal_is_in(binding->other_key, index);
        bool is_signed = signal.size >= 2 + WIRE_SIGNATURE_SIZE && signal.size <= GHOST_MAX_DATAGRAM;
        if (item.type == WIRE_GAME)
            sealed = seal_game(seal, &signal, bytes[WIRE_HEADER_SIZE] == WIRE_WELCOME);
        else if (item.type == WIRE_MEMBER && signal.size > 2 + GHOST_KEY_SIZE + WIRE_SIGNATURE_SIZE)
            sealed = seal_member(seal, &signal, binding->alter_key);
        else if ((item.type == WIRE_MESSAGE || item.type == WIRE_STATUS) && is_signed)
            sealed = seal_signature(seal, &signal);
        if (is_signed && signal_is_in(binding->forged, index))
            signal.body[signal.size - WIRE_SIGNATURE_SIZE / 2] ^= 1;
    }
    return sealed;
}

static bool derive_link_key(const sealer *seal, const uint8_t *game_key, struct sealer_keys *keys)
{
    keys->has_link_key =
        seal->has_subject_key && ghost_wire_link_key(game_key, seal->game, keys->owner, &keys->pair,
                                                     seal->subject, seal->subject_key, keys->link_key);
    return !keys->has_link_key || keys->other || !seal->log ||
           judge_keys_add_link(seal->log, seal->game, keys->owner, seal->subject, keys->link_key);
}

bool seal_mac(sealer *seal, uint8_t *bytes, size_t size, const case_binding *binding)
{
    ghost_trust trust = trust_of(seal, bytes, size);
    if (trust == GHOST_TRUST_OPEN)
        return true;
    uint8_t game_key[GHOST_KEY_SIZE];
    case_game_key(game_key);
    const uint8_t *key = game_key;
    ghost_peer_id sender = wire_load_u16(bytes + 10);
    bool between_peers = seal->subject != WIRE_SERVER && sender != WIRE_SERVER && sender != WIRE_NOBODY;
    if (trust == GHOST_TRUST_SIGNED && between_peers && binding->mac != CASE_MAC_GAME) {
        struct sealer_keys *keys = keys_of(seal, sender, binding->mac == CASE_MAC_OTHER);
        if (!keys || (!keys->has_link_key && !derive_link_key(seal, game_key, keys)))
            return false;
        key = keys->link_key;
    }
    ghost_wire_mac(key, (wire_bytes){bytes, size - WIRE_MAC_SIZE}, bytes + size - WIRE_MAC_SIZE);
    /* In the last byte, so that comparing part of a MAC is caught. */
    bytes[size - 1] ^= binding->mac == CASE_MAC_BAD;
    return true;
}

bool seal_for_play(sealer *seal, uint8_t *bytes, size_t size, const case_binding *binding)
{
    if (!seal_signals(seal, bytes, size, binding))
        return false;
    if (binding->alter.bits)
        flip_bits(bytes, size - (trust_of(seal, bytes, size) == GHOST_TRUST_OPEN ? 0 : WIRE_MAC_SIZE),
                  binding->alter);
    if (!seal_mac(seal, bytes, size, binding))
        return false;
    flip_bits(bytes, size, binding->corrupt);
    return true;
}

bool case_seal(test_case *test)
{
    sealer seal = {.trust = test->subject.trust, .game = test->subject.game_id, .subject = test->id};
    wire_key_pair subject;
    seal_key_pair(test->id, false, &subject);
    sealer_learn_subject(&seal, subject.public_key);
    bool sealed = true;
    for (size_t i = 0; sealed && i < test->packets.count; i++) {
        case_packet *packet = &test->packets.items[i];
        uint8_t *bytes = (uint8_t *)packet->bytes.data; /* the case's own memory */
        sealed =
            packet->binding.verbatim || (seal_signals(&seal, bytes, packet->bytes.size, &packet->binding) &&
                                         seal_mac(&seal, bytes, packet->bytes.size, &packet->binding));
    }
    sealer_free(&seal);
    return sealed;
}
