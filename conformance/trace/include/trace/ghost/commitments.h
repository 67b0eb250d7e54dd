/* A peer's pending commitments, and what a message's MOVE, COMMIT or REVEAL does to them. */
#ifndef TRACE_GHOST_COMMITMENTS_H
#define TRACE_GHOST_COMMITMENTS_H

#include "trace/fact.h"
#include "wire/ghost_message.h"

#include <string.h>

enum {
    MOST_PENDING = 1,
    SALTS_KEPT = 32
};

typedef struct commitment_hash {
    uint8_t bytes[WIRE_COMMITMENT_SIZE];
} commitment_hash;

typedef struct commitment {
    commitment_hash hash;
    uint32_t frame;
    fact is_pending;
} commitment;

typedef struct pending_commitments {
    commitment oldest_first[MOST_PENDING];
} pending_commitments;

/* The salts of a peer's newest reveals. */
typedef struct recent_salts {
    uint8_t newest[SALTS_KEPT][WIRE_SALT_SIZE];
    /* That of the last reveal whose count was a power of two, which finds a cycle of any length. */
    uint8_t older[WIRE_SALT_SIZE];
    size_t seen;
} recent_salts;

#define PENDING_UNKNOWN ((pending_commitments){{{.is_pending = MAYBE}}})

static inline bool same_hash(const commitment_hash *a, const commitment_hash *b)
{
    return !memcmp(a->bytes, b->bytes, sizeof a->bytes);
}

static inline bool play_has_move(uint8_t play)
{
    return play == WIRE_MOVE || play == WIRE_REVEAL;
}

static inline bool play_can_open(uint8_t play)
{
    return play == WIRE_MOVE || play == WIRE_COMMIT;
}

/* The one that the next REVEAL must open. */
static inline const commitment *oldest_pending(const pending_commitments *pending)
{
    return &pending->oldest_first[0];
}

static inline fact is_pending_for(const pending_commitments *pending, uint32_t frame)
{
    const commitment *oldest = oldest_pending(pending);
    return oldest->is_pending == YES ? known(oldest->frame == frame) : oldest->is_pending;
}

static inline bool breaks_commitment(ghost_ban_cause cause)
{
    return cause == GHOST_BAN_ABANDONED || cause == GHOST_BAN_MISMATCH;
}

/* The message's COMMIT, or what its REVEAL hashes to; otherwise zeros. */
commitment_hash commitment_hash_of(uint32_t game, ghost_peer_id origin, const wire_ghost_message *ghost);
/* What a message shows by itself to be pending after it. */
pending_commitments pending_shown_by(uint8_t play, uint32_t frame, const commitment_hash *hash);
/* Completes that, for a message of that frame, from what was pending before it. */
void pending_inherit(pending_commitments *after, const pending_commitments *before, uint32_t frame);
/* The tests `abandoned` and `mismatch`. */
ghost_ban_cause pending_test(const pending_commitments *before, uint8_t play, uint32_t frame,
                             const commitment_hash *hash);
/* Keeps the salt of the message's REVEAL, and says whether it is new. MAYBE for the first, or with none. */
fact salts_add(recent_salts *salts, const wire_ghost_message *ghost);

#endif
