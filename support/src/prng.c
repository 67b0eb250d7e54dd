#include "support/prng.h"

#include <math.h>

prng prng_seeded(uint64_t seed)
{
    return (prng){seed};
}

prng prng_stream(uint64_t seed, uint64_t stream)
{
    prng base = {seed};
    prng mixed = {prng_next(&base) ^ stream};
    return (prng){prng_next(&mixed)};
}

uint64_t prng_next(prng *random)
{
    uint64_t value = random->state += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

uint64_t prng_below(prng *random, uint64_t bound)
{
    if (bound == 0)
        return 0;
    uint64_t biased = (0 - bound) % bound;
    uint64_t value = prng_next(random);
    while (value < biased)
        value = prng_next(random);
    return value % bound;
}

int64_t prng_range(prng *random, int64_t low, int64_t high)
{
    uint64_t span = (uint64_t)high - (uint64_t)low + 1;
    return (int64_t)((uint64_t)low + (span ? prng_below(random, span) : prng_next(random)));
}

double prng_uniform(prng *random)
{
    return (double)(prng_next(random) >> 11) * 0x1p-53;
}

bool prng_chance(prng *random, double probability)
{
    return prng_uniform(random) < probability;
}

double prng_exponential(prng *random, double mean)
{
    return -mean * log1p(-prng_uniform(random));
}

void prng_fill(prng *random, void *bytes, size_t size)
{
    uint8_t *out = bytes;
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++) {
        bits = i % 8 ? bits >> 8 : prng_next(random);
        out[i] = (uint8_t)bits;
    }
}
