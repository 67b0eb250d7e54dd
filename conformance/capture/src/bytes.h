/* Integers at any alignment, in an explicit byte order. */
#ifndef CAPTURE_BYTES_H
#define CAPTURE_BYTES_H

#include "common/minmax.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uint16_t big16(const uint8_t *at)
{
    return (uint16_t)(at[0] << 8 | at[1]);
}

static inline uint32_t big32(const uint8_t *at)
{
    return (uint32_t)big16(at) << 16 | big16(at + 2);
}

static inline uint16_t little16(const uint8_t *at)
{
    return (uint16_t)(at[1] << 8 | at[0]);
}

static inline uint32_t little32(const uint8_t *at)
{
    return (uint32_t)little16(at + 2) << 16 | little16(at);
}

static inline uint16_t ordered16(bool big, const uint8_t *at)
{
    return big ? big16(at) : little16(at);
}

static inline uint32_t ordered32(bool big, const uint8_t *at)
{
    return big ? big32(at) : little32(at);
}

static inline uint64_t ordered64(bool big, const uint8_t *at)
{
    return (uint64_t)ordered32(big, at + (big ? 0 : 4)) << 32 | ordered32(big, at + (big ? 4 : 0));
}

static inline size_t padded4(size_t size)
{
    return (size + 3) & ~(size_t)3;
}

#endif
