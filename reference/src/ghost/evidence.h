/* What a peer holds of another's Ghost messages (spec/ghost.md, "What a peer knows"). */
#ifndef GHOST_GHOST_EVIDENCE_H
#define GHOST_GHOST_EVIDENCE_H

#include "ghost/commitments.h"
#include "ghost/digest_log.h"

enum {
    EVIDENCE_REACH = 256, /* with more moves to come than this, a peer is out of reach */
    EVIDENCE_MAX_MOVES = EVIDENCE_REACH + 1
};

typedef struct held_move {
    uint32_t frame;
    ghost_point position;
    uint8_t data_size;
    uint8_t data[GHOST_MAX_MOVE_DATA];
} held_move;

typedef struct ghost_evidence {
    bool has_message; /* false while the evidence is empty */
    bool plays_with_us, offers_bond;
    uint32_t clock;
    uint32_t counter;           /* of the newest move */
    uint32_t number, timestamp; /* of the newest message, to be echoed */
    ghost_time consumed_at;     /* likewise */
    held_move *moves;           /* a ring, oldest first */
    uint16_t capacity, first, count;
    pending_commitments commitments;
    wire_set booted, aggrieved;

    /* In a pipelined game. */
    uint32_t first_play; /* the frame of its first COMMIT or MOVE, or 0 */
    uint32_t *played;    /* the frames of its newest depth + 1, newest first; 0 where there is none */
    size_t played_size;  /* in bytes */
    digest_log *digests;
    bool diverged; /* the last comparison of digests found a difference */
} ghost_evidence;

static inline const held_move *evidence_move(const ghost_evidence *evidence, size_t index)
{
    size_t slot = evidence->first + index;
    return &evidence->moves[slot < evidence->capacity ? slot : slot - evidence->capacity];
}

/* NULL if there is no move. */
static inline const held_move *evidence_newest_move(const ghost_evidence *evidence)
{
    return evidence->count ? evidence_move(evidence, evidence->count - 1U) : NULL;
}

/* Such a REVEAL opens a commitment from before the evidence began. */
static inline bool evidence_reveal_is_early(const ghost_evidence *evidence, const wire_reveal *reveal)
{
    return !evidence->first_play || reveal->frame < evidence->first_play;
}

/* Makes the room that a pipelined message needs. False if there is no memory. */
bool ghost_evidence_reserve(ghost_evidence *evidence, const ghost_allocator *allocator, size_t depth,
                            const wire_ghost_message *message);
/* How many moves the message would add. */
size_t ghost_evidence_moves_in(const ghost_evidence *evidence, const wire_ghost_message *message);
void ghost_evidence_empty(ghost_evidence *evidence);
void ghost_evidence_release(ghost_evidence *evidence, const ghost_allocator *allocator);
/* Forgets the moves before the basis for `frame`. */
void ghost_evidence_prune(ghost_evidence *evidence, uint32_t frame);
/* False if there is no memory for a move. The evidence must then be emptied. */
bool ghost_evidence_add(ghost_evidence *evidence, const ghost_allocator *allocator,
                        const wire_ghost_message *message, ghost_peer_id own_id);

/* The move at the centre of the sphere for `frame`, or NULL. */
const held_move *ghost_evidence_basis(const ghost_evidence *evidence, uint32_t frame);
/* NULL if there is none for exactly this frame. */
const held_move *ghost_evidence_move_for(const ghost_evidence *evidence, uint32_t frame);
bool ghost_evidence_is_done(const ghost_evidence *evidence, uint32_t frame);
bool ghost_evidence_has_answered(const ghost_evidence *evidence, uint32_t frame);
bool ghost_evidence_is_hold_delay(const ghost_evidence *evidence, uint32_t frame, uint32_t depth);
/* The moves for that frame and later ones. */
size_t ghost_evidence_moves_from(const ghost_evidence *evidence, uint32_t frame);
bool ghost_evidence_is_out_of_reach(const ghost_evidence *evidence, uint32_t frame);

#endif
