/* Seeded random numbers (SplitMix64) for simulations and tests. Never use them for keys. */
#ifndef SUPPORT_PRNG_H
#define SUPPORT_PRNG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct prng {
    uint64_t state;
} prng;

prng prng_seeded(uint64_t seed);
/* One of many independent generators from a seed, so that one user's draws do not shift another's. */
prng prng_stream(uint64_t seed, uint64_t stream);

uint64_t prng_next(prng *random);
/* From 0 to bound - 1, without bias; 0 if `bound` is 0. */
uint64_t prng_below(prng *random, uint64_t bound);
/* From `low` to `high`, both included. */
int64_t prng_range(prng *random, int64_t low, int64_t high);
/* At least 0 and below 1. */
double prng_uniform(prng *random);
bool prng_chance(prng *random, double probability);
double prng_exponential(prng *random, double mean);
void prng_fill(prng *random, void *bytes, size_t size);

#endif
