/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the grounds in a DROP, RESPAWN or VIEW come to, in the terms of spec/ghost.md. */
#ifndef GHOST_DISSECTOR_GROUNDS_H
#define GHOST_DISSECTOR_GROUNDS_H

#include "analysis/records.h"

typedef struct standing {
    uint32_t frame; /* that the grounds are for */
    uint32_t mean, sd;
    profile_state profile;
    const wire_ghost_parameters *limits; /* the origin's, or NULL */
    const ghost_game *game;              /* or NULL */
    const message_record *consumed, *basis;
    delay_kind delay;
    uint64_t sphere; /* 0 if there is none, or it is not known */
    zone zone;
    uint32_t distance; /* if the zone is known */
} standing;

/* `message` holds the grounds, and is readable. */
standing grounds_weigh(const datagram_record *now, const message_record *message,
                       const wire_grounds *grounds);
bool grounds_are_boot(const wire_grounds *grounds);

/* The texts last as long as `scope`. */

/* "slow: mean 21.0 + sd 6.2 ms > threshold 25.0 ms" */
const char *grounds_profile_text(wmem_allocator_t *scope, const standing *facts, const wire_grounds *grounds);
/* For a DROP or RESPAWN, "2 boots 3 (profile 27.2 > 25.0 ms)" */
const char *grounds_headline(wmem_allocator_t *scope, ghost_peer_id origin, const standing *facts,
                             const wire_grounds *grounds);
/* For a DROP or RESPAWN, a sentence with all the numbers. */
const char *grounds_story(wmem_allocator_t *scope, ghost_peer_id origin, const standing *facts,
                          const wire_grounds *grounds);

#endif
