/* UMAC's hash NH, on 64-bit words, makes 128 bits of a text. Dietzfelbinger's multiply-add-shift makes 64 of
 * those and the size. Both are universal: each lets two inputs agree under at most 2^-64 of its keys. That is
 * enough while no digest is shown, and several times as fast as SipHash. */
#include "trace/digest.h"

#include <sodium.h>

void digest_key_draw(digest_key *key)
{
    uint8_t seed[randombytes_SEEDBYTES];
    randombytes_buf(seed, sizeof seed);
    randombytes_buf_deterministic(key, sizeof *key, seed);
}

static uint64_t siphash(const digest_key *key, wire_bytes bytes)
{
    _Static_assert(sizeof key->siphash == crypto_shorthash_KEYBYTES, "the key is for SipHash");
    uint64_t digest;
    crypto_shorthash((unsigned char *)&digest, bytes.size ? bytes.data : (const uint8_t *)"", bytes.size,
                     key->siphash);
    return digest;
}

#ifdef __SIZEOF_INT128__
__extension__ typedef unsigned __int128 uint128;

static inline uint128 hash_block(const uint64_t key[2], const uint8_t block[DIGEST_BLOCK_SIZE])
{
    uint64_t words[2];
    memcpy(words, block, sizeof words);
    return (uint128)(key[0] + words[0]) * (key[1] + words[1]);
}

static inline uint128 joined(const uint64_t halves[2])
{
    return (uint128)halves[1] << 64 | halves[0];
}

uint64_t digest_bytes(const digest_key *key, wire_bytes bytes)
{
    size_t whole = bytes.size / DIGEST_BLOCK_SIZE;
    if (whole >= DIGEST_BLOCKS)
        return siphash(key, bytes);
    /* The last block overlaps the one before, or is padded. */
    uint8_t last[DIGEST_BLOCK_SIZE] = {0};
    if (whole)
        memcpy(last, bytes.data + bytes.size - sizeof last, sizeof last);
    else if (bytes.size)
        memcpy(last, bytes.data, bytes.size);
    uint128 sum = hash_block(key->blocks[whole], last);
    for (size_t i = 0; i < whole; i++)
        sum += hash_block(key->blocks[i], bytes.data + i * DIGEST_BLOCK_SIZE);
    uint128 finished = joined(key->finish[0]) + joined(key->finish[1]) * bytes.size +
                       joined(key->finish[2]) * (uint64_t)sum +
                       joined(key->finish[3]) * (uint64_t)(sum >> 64);
    return (uint64_t)(finished >> 64);
}
#else
uint64_t digest_bytes(const digest_key *key, wire_bytes bytes)
{
    return siphash(key, bytes);
}
#endif
