/* Signatures and certificates (spec/trust.md). One costs more than all else in a datagram, and each signed
 * body comes many times, so the verdicts are remembered. */
#include "state.h"
#include "wire/crypto.h"

#include <stdlib.h>

/* A remembered verdict is a digest with these in its lowest bits. A free slot is 0. */
enum {
    IS_CORRECT = 1,
    IS_USED = 2,
    FIRST_CAPACITY = 256
};

uint64_t kept_digest(const kept_trace *kept, wire_bytes bytes)
{
    return digest_bytes(&kept->digest_key, bytes);
}

static uint64_t *slot_for(uint64_t *slots, size_t capacity, uint64_t verdict)
{
    size_t at = (size_t)(verdict >> 2) & (capacity - 1);
    while (slots[at] && (slots[at] ^ verdict) > IS_CORRECT)
        at = (at + 1) & (capacity - 1);
    return &slots[at];
}

static bool make_room(kept_trace *kept)
{
    size_t before = kept->proofs.capacity;
    if (4 * kept->proofs.count < 3 * before)
        return true;
    size_t capacity = before ? 2 * before : FIRST_CAPACITY;
    if (!kept_charge(kept, (capacity - before) * sizeof(uint64_t)))
        return false;
    uint64_t *slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return kept_out_of_memory(kept);
    for (size_t i = 0; i < before; i++)
        if (kept->proofs.slots[i])
            *slot_for(slots, capacity, kept->proofs.slots[i]) = kept->proofs.slots[i];
    free(kept->proofs.slots);
    kept->proofs.slots = slots;
    kept->proofs.capacity = capacity;
    return true;
}

/* `member` is NULL unless the body is a MEMBER. */
static bool is_correct(kept_trace *kept, const uint8_t key[GHOST_KEY_SIZE], uint8_t type, uint32_t game,
                       wire_bytes body, const wire_member *member)
{
    uint64_t parts[] = {kept_digest(kept, (wire_bytes){key, GHOST_KEY_SIZE}), type, game,
                        kept_digest(kept, body)};
    uint64_t digest = kept_digest(kept, (wire_bytes){(const uint8_t *)parts, sizeof parts});
    uint64_t verdict = (digest | IS_USED) & ~(uint64_t)IS_CORRECT;
    uint64_t *slot = make_room(kept) ? slot_for(kept->proofs.slots, kept->proofs.capacity, verdict) : NULL;
    if (slot && *slot)
        return *slot & IS_CORRECT;
    bool correct =
        member
            ? ghost_wire_certificate_is_correct(key, game, kept_game_of(kept->now)->parameters_body, member)
            : ghost_wire_signature_is_correct(key, type, game, body);
    if (slot) {
        *slot = verdict | (correct ? IS_CORRECT : 0);
        kept->proofs.count++;
    }
    return correct;
}

bool kept_signature_is_correct(kept_trace *kept, const uint8_t key[GHOST_KEY_SIZE], uint8_t type,
                               uint32_t game, wire_bytes body)
{
    return is_correct(kept, key, type, game, body, NULL);
}

static bool check(kept_trace *kept, const wire_signal *signal, ghost_peer_id signer, const uint8_t *key)
{
    kept_datagram *now = kept->now;
    bool correct = is_correct(kept, key, signal->type, kept_game_of(now)->id, signal->body,
                              signal->type == WIRE_MEMBER ? &signal->member : NULL);
    kept_signature *signature = kept_allocate(kept, sizeof *signature);
    kept_rarities *rare = signature ? kept_obtain_rarities(kept, now) : NULL;
    if (rare) {
        uint32_t offset = kept_offset(kept, signal->body.data + signal->body.size - WIRE_SIGNATURE_SIZE);
        *signature = (kept_signature){rare->signatures, offset, correct ? KEPT_PROOF_GOOD : KEPT_PROOF_BAD};
        rare->signatures = signature;
    }
    const kept_listener *listener = &kept->settings.listener;
    if (!correct && listener->on_bad_signature)
        listener->on_bad_signature(listener->context, signal, signer);
    return correct;
}

bool kept_check_signature(kept_trace *kept, const wire_signal *signal, ghost_peer_id signer)
{
    const kept_peer *peer = kept_find_peer(kept_game_of(kept->now), signer);
    return !peer || !peer->key || check(kept, signal, signer, peer->key);
}

void kept_check_member(kept_trace *kept, const wire_signal *signal)
{
    const wire_member *member = &signal->member;
    const uint8_t *server_key = kept_game_of(kept->now)->server_key;
    if (!kept->settings.checks_signatures || !server_key || !member->key ||
        !check(kept, signal, member->peer, server_key))
        return;
    kept_peer *peer = kept_obtain_peer(kept, member->peer);
    if (peer && !peer->key)
        peer->key = kept_copy_bytes(kept, (wire_bytes){member->key, GHOST_KEY_SIZE});
}
