/* The peer and each member have a slot, which indexes the matrix and stays the same while others come and go.
 */
#ifndef GHOST_I3P_SLOTS_H
#define GHOST_I3P_SLOTS_H

#include "wire/matrix.h"

#include <ghost/i3p.h>

enum {
    I3P_SLOTS = WIRE_MAX_COLUMNS,
    I3P_SELF = 0,
    I3P_NO_SLOT = 0xff
};

/* What fills a slot other than I3P_SELF: see member.h. */
typedef struct i3p_member i3p_member;

/* A bit for each slot. */
typedef uint64_t i3p_slots;

static inline i3p_slots i3p_bit(unsigned slot)
{
    return (i3p_slots)1 << slot;
}

static inline bool i3p_has(i3p_slots set, unsigned slot)
{
    return set >> slot & 1;
}

/* Removes the lowest slot from a set that is not empty, and returns it. */
static inline uint8_t i3p_pop(i3p_slots *set)
{
    uint8_t slot = (uint8_t)__builtin_ctzll(*set);
    *set &= *set - 1;
    return slot;
}

#endif
