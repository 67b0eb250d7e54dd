/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The key log, MACs, signatures and certificates (spec/trust.md). */
#include "analysis/analysis.h"

#include "wire/crypto.h"

#include <sodium.h>
#include <sys/stat.h>

enum {
    KEY_LOG_POLL_US = 10000
};

typedef struct known_proof {
    uint64_t digest;
    proof verdict;
} known_proof;

static uint8_t digest_key[crypto_shorthash_KEYBYTES];
static struct {
    judge_keys *keys;
    const char *path;
    off_t size;
    int64_t polled_at;
} key_log;
static struct {
    size_t size; /* 0 if there is none */
    judge_authenticity verdict;
    uint8_t data[GHOST_MAX_DATAGRAM];
} last_mac;
static wmem_map_t *proofs;

static off_t key_log_size(void)
{
    struct stat status;
    return stat(key_log.path, &status) == 0 ? status.st_size : -1;
}

void trust_begin_capture(const char *key_log_path)
{
    if (sodium_init() < 0)
        report_failure("I3P: libsodium cannot start");
    crypto_shorthash_keygen(digest_key);
    proofs = wmem_map_new(wmem_file_scope(), g_int64_hash, g_int64_equal);
    last_mac.size = 0;
    if (!key_log_path || !*key_log_path)
        return;
    key_log.keys = judge_keys_create();
    key_log.path = wmem_strdup(wmem_file_scope(), key_log_path);
    key_log.size = key_log_size();
    error_line error = {"out of memory"};
    if (!key_log.keys || !judge_keys_load(key_log.keys, key_log.path, &error))
        report_failure("I3P key log: %s", error.text);
}

void trust_end_capture(void)
{
    if (key_log.keys)
        judge_keys_destroy(key_log.keys);
    key_log.keys = NULL;
}

void trust_follow_key_log(void)
{
    if (!key_log.keys || g_get_monotonic_time() - key_log.polled_at < KEY_LOG_POLL_US)
        return;
    key_log.polled_at = g_get_monotonic_time();
    off_t size = key_log_size();
    /* A line that is half written fails now, and is read when the file grows again. */
    if (size != key_log.size)
        judge_keys_load(key_log.keys, key_log.path, NULL);
    key_log.size = size;
    last_mac.size = 0;
}

const judge_keys *trust_keys(void)
{
    return key_log.keys;
}

uint64_t trust_digest(wire_bytes bytes)
{
    uint64_t digest;
    crypto_shorthash((unsigned char *)&digest, bytes.data, bytes.size, digest_key);
    return digest;
}

judge_authenticity trust_verify_mac(const judge_keys *keys, const uint8_t *data, size_t size)
{
    if (!keys || !size || size > sizeof last_mac.data)
        return judge_keys_verify(keys, data, size);
    if (size != last_mac.size || memcmp(data, last_mac.data, size) != 0) {
        last_mac.verdict = judge_keys_verify(keys, data, size);
        last_mac.size = size;
        memcpy(last_mac.data, data, size);
    }
    return last_mac.verdict;
}

proof trust_check_mac(const datagram *self)
{
    if (self->header.trust == GHOST_TRUST_OPEN || self->is_truncated)
        return PROOF_UNVERIFIED;
    judge_authenticity authenticity = trust_verify_mac(key_log.keys, self->bytes.data, self->bytes.size);
    if (authenticity != JUDGE_FORGED)
        return authenticity == JUDGE_AUTHENTIC ? PROOF_GOOD : PROOF_UNVERIFIED;
    finding_add(self, E_BAD_MAC, (wire_bytes){self->bytes.data + self->size - WIRE_MAC_SIZE, WIRE_MAC_SIZE},
                "Wrong MAC: the datagram is forged or damaged, or the key log is another game's");
    return PROOF_BAD;
}

/* A signature costs more than all else in a packet, and each signed body comes many times. */
static proof *verdict_on(const uint8_t key[GHOST_KEY_SIZE], uint8_t type, uint32_t game, wire_bytes body)
{
    uint64_t parts[] = {trust_digest((wire_bytes){key, GHOST_KEY_SIZE}), type, game, trust_digest(body)};
    uint64_t digest = trust_digest((wire_bytes){(const uint8_t *)parts, sizeof parts});
    known_proof *known = wmem_map_lookup(proofs, &digest);
    if (!known) {
        known = wmem_new(wmem_file_scope(), known_proof);
        *known = (known_proof){digest, PROOF_UNVERIFIED};
        wmem_map_insert(proofs, &known->digest, known);
    }
    return &known->verdict;
}

bool trust_verify_signature(const uint8_t key[GHOST_KEY_SIZE], uint8_t type, uint32_t game, wire_bytes body)
{
    proof *verdict = verdict_on(key, type, game, body);
    if (*verdict == PROOF_UNVERIFIED)
        *verdict = ghost_wire_signature_is_correct(key, type, game, body) ? PROOF_GOOD : PROOF_BAD;
    return *verdict == PROOF_GOOD;
}

static proof record_verdict(const datagram *self, const wire_item *signal, ghost_peer_id peer, proof verdict)
{
    wire_bytes signature = {signal->body.data + signal->body.size - WIRE_SIGNATURE_SIZE, WIRE_SIGNATURE_SIZE};
    signature_record *record = wmem_new(wmem_file_scope(), signature_record);
    *record = (signature_record){self->record->signatures, datagram_offset(self, signature.data), verdict};
    self->record->signatures = record;
    if (verdict == PROOF_BAD)
        finding_add(self, E_BAD_SIGNATURE, signature, "Wrong signature on a %s of peer %u",
                    ghost_wire_signal_name(signal->type), peer);
    return verdict;
}

proof trust_check_signature(const datagram *self, const wire_item *signal, ghost_peer_id signer)
{
    game_record *game = self->record->game;
    const peer_record *peer = self->header.trust == GHOST_TRUST_SIGNED ? peer_find(game, signer) : NULL;
    if (!peer || !peer->key)
        return PROOF_UNVERIFIED;
    bool is_correct = trust_verify_signature(peer->key, signal->type, self->header.game, signal->body);
    return record_verdict(self, signal, signer, is_correct ? PROOF_GOOD : PROOF_BAD);
}

void trust_check_member(const datagram *self, const wire_item *signal)
{
    game_record *game = self->record->game;
    wire_reader body = wire_reader_of(signal->body);
    wire_member member;
    if (!game->server_key || !ghost_wire_read_member(&body, self->header.trust, &member) || !member.key)
        return;
    proof *verdict = verdict_on(game->server_key, signal->type, self->header.game, signal->body);
    if (*verdict == PROOF_UNVERIFIED)
        *verdict = ghost_wire_certificate_is_correct(game->server_key, self->header.game,
                                                     game->parameters_body, &member)
                       ? PROOF_GOOD
                       : PROOF_BAD;
    peer_record *peer = peer_obtain(game, member.peer);
    if (record_verdict(self, signal, member.peer, *verdict) == PROOF_GOOD && !peer->key)
        peer->key = wmem_memdup(wmem_file_scope(), member.key, GHOST_KEY_SIZE);
}
