#include "wire/crypto.h"

#include <sodium.h>
#include <stdio.h>

static const char signing_label[] = "i3p signed v1";
static const char link_label[] = "i3p link v1";

typedef struct signed_text {
    size_t size;
    uint8_t data[sizeof signing_label + 5 + GHOST_MAX_DATAGRAM];
} signed_text;

static void compose(signed_text *text, uint8_t type, uint32_t game, wire_bytes covered)
{
    wire_writer writer = wire_writer_of(text->data, sizeof text->data);
    wire_write_bytes(&writer, signing_label, sizeof signing_label - 1);
    wire_write_u8(&writer, type);
    wire_write_u32(&writer, game);
    wire_write_bytes(&writer, covered.data, covered.size);
    text->size = writer.size;
}

static void compose_certified(signed_text *text, uint32_t game, wire_bytes game_body, ghost_peer_id peer,
                              const uint8_t *public_key)
{
    uint8_t covered[crypto_hash_sha256_BYTES + 2 + GHOST_KEY_SIZE];
    crypto_hash_sha256(covered, game_body.data, game_body.size);
    wire_store_u16(covered + crypto_hash_sha256_BYTES, peer);
    memcpy(covered + crypto_hash_sha256_BYTES + 2, public_key, GHOST_KEY_SIZE);
    compose(text, WIRE_MEMBER, game, (wire_bytes){covered, sizeof covered});
}

void ghost_wire_key_pair(const uint8_t seed[GHOST_KEY_SIZE], wire_key_pair *pair)
{
    crypto_sign_seed_keypair(pair->public_key, pair->secret_key, seed);
}

void ghost_wire_mac(const uint8_t key[GHOST_KEY_SIZE], wire_bytes covered, uint8_t mac[WIRE_MAC_SIZE])
{
    uint8_t whole[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256(whole, covered.data, covered.size, key);
    memcpy(mac, whole, WIRE_MAC_SIZE);
}

bool ghost_wire_mac_is_correct(const uint8_t key[GHOST_KEY_SIZE], wire_bytes datagram)
{
    if (datagram.size < WIRE_MAC_SIZE)
        return false;
    uint8_t mac[WIRE_MAC_SIZE];
    datagram.size -= WIRE_MAC_SIZE;
    ghost_wire_mac(key, datagram, mac);
    return crypto_verify_16(mac, datagram.data + datagram.size) == 0;
}

bool ghost_wire_is_authentic(const wire_datagram *datagram, const uint8_t key[GHOST_KEY_SIZE])
{
    return datagram->header.trust == GHOST_TRUST_OPEN || ghost_wire_mac_is_correct(key, datagram->bytes);
}

void ghost_wire_sign(const wire_key_pair *pair, uint8_t type, uint32_t game, wire_bytes covered,
                     uint8_t signature[WIRE_SIGNATURE_SIZE])
{
    signed_text text;
    compose(&text, type, game, covered);
    crypto_sign_detached(signature, NULL, text.data, text.size, pair->secret_key);
}

void ghost_wire_seal_signal(const wire_key_pair *pair, uint32_t game, uint8_t *signal, size_t size)
{
    wire_reader reader = wire_reader_of((wire_bytes){signal, size});
    wire_item item = {0};
    if (!wire_next_item(&reader, &item) || !item.body.data || item.body.size < WIRE_SIGNATURE_SIZE)
        return;
    wire_bytes covered = {item.body.data, item.body.size - WIRE_SIGNATURE_SIZE};
    ghost_wire_sign(pair, item.type, game, covered, signal + size - WIRE_SIGNATURE_SIZE);
}

bool ghost_wire_signature_is_correct(const uint8_t public_key[GHOST_KEY_SIZE], uint8_t type, uint32_t game,
                                     wire_bytes body)
{
    if (body.size < WIRE_SIGNATURE_SIZE || body.size > GHOST_MAX_DATAGRAM)
        return false;
    signed_text text;
    body.size -= WIRE_SIGNATURE_SIZE;
    compose(&text, type, game, body);
    return crypto_sign_verify_detached(body.data + body.size, text.data, text.size, public_key) == 0;
}

void ghost_wire_certify(const wire_key_pair *server, uint32_t game, wire_bytes game_body, ghost_peer_id peer,
                        const uint8_t public_key[GHOST_KEY_SIZE], uint8_t certificate[WIRE_SIGNATURE_SIZE])
{
    signed_text text;
    compose_certified(&text, game, game_body, peer, public_key);
    crypto_sign_detached(certificate, NULL, text.data, text.size, server->secret_key);
}

bool ghost_wire_certificate_is_correct(const uint8_t server_key[GHOST_KEY_SIZE], uint32_t game,
                                       wire_bytes game_body, const wire_member *member)
{
    if (!member->key)
        return false;
    signed_text text;
    compose_certified(&text, game, game_body, member->peer, member->key);
    return crypto_sign_verify_detached(member->certificate, text.data, text.size, server_key) == 0;
}

bool ghost_wire_link_key(const uint8_t game_key[GHOST_KEY_SIZE], uint32_t game, ghost_peer_id own_id,
                         const wire_key_pair *own, ghost_peer_id other_id,
                         const uint8_t other_key[GHOST_KEY_SIZE], uint8_t link_key[GHOST_KEY_SIZE])
{
    uint8_t scalar[crypto_scalarmult_SCALARBYTES];
    uint8_t point[crypto_scalarmult_BYTES];
    uint8_t text[sizeof link_label - 1 + 8 + crypto_scalarmult_BYTES];
    wire_writer writer = wire_writer_of(text, sizeof text);
    wire_write_bytes(&writer, link_label, sizeof link_label - 1);
    wire_write_u32(&writer, game);
    wire_write_u16(&writer, own_id < other_id ? own_id : other_id);
    wire_write_u16(&writer, own_id < other_id ? other_id : own_id);
    bool usable = crypto_sign_ed25519_sk_to_curve25519(scalar, own->secret_key) == 0 &&
                  crypto_sign_ed25519_pk_to_curve25519(point, other_key) == 0 &&
                  crypto_scalarmult(text + writer.size, scalar, point) == 0;
    if (usable)
        crypto_auth_hmacsha256(link_key, text, sizeof text, game_key);
    sodium_memzero(scalar, sizeof scalar);
    sodium_memzero(text, sizeof text);
    return usable;
}

enum {
    LOG_LINE_SIZE = 128
};

static void log_key(const ghost_key_log *log, char line[LOG_LINE_SIZE], const uint8_t *key)
{
    size_t used = strlen(line);
    sodium_bin2hex(line + used, LOG_LINE_SIZE - used, key, GHOST_KEY_SIZE);
    log->write(log->context, line);
    sodium_memzero(line, LOG_LINE_SIZE);
}

void ghost_wire_log_game_key(const ghost_key_log *log, uint32_t game, const uint8_t key[GHOST_KEY_SIZE])
{
    if (!log->write)
        return;
    char line[LOG_LINE_SIZE];
    log->write(log->context, "ghost-keys 1");
    snprintf(line, sizeof line, "game %08lx ", (unsigned long)game);
    log_key(log, line, key);
}

void ghost_wire_log_link_key(const ghost_key_log *log, uint32_t game, ghost_peer_id a, ghost_peer_id b,
                             const uint8_t key[GHOST_KEY_SIZE])
{
    if (!log->write)
        return;
    char line[LOG_LINE_SIZE];
    snprintf(line, sizeof line, "link %08lx %d %d ", (unsigned long)game, a < b ? a : b, a < b ? b : a);
    log_key(log, line, key);
}
