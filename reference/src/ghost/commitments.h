/* Another peer's pending commitments (spec/ghost.md, "What a peer knows"), oldest first. */
#ifndef GHOST_GHOST_COMMITMENTS_H
#define GHOST_GHOST_COMMITMENTS_H

#include "wire/ghost_message.h"

typedef struct pending_commitment {
    uint32_t frame;
    uint8_t hash[WIRE_COMMITMENT_SIZE];
} pending_commitment;

/* All zeros is empty, with room for one. */
typedef struct pending_commitments {
    uint8_t count;
    pending_commitment single;
    pending_commitment *many; /* the game's depth of them, in place of `single`; the holder owns them */
} pending_commitments;

static inline const pending_commitment *ghost_commitments_at(const pending_commitments *pending, size_t index)
{
    return pending->many ? &pending->many[index] : &pending->single;
}

/* A move that is shown, openly or as the reveal of a commitment. */
static inline bool message_has_move(const wire_ghost_message *message)
{
    return message->play == WIRE_MOVE || message->play == WIRE_REVEAL;
}

/* NULL if none is pending for that frame. */
const pending_commitment *ghost_commitments_find(const pending_commitments *pending, uint32_t frame);
/* Whether the next message of `origin` abandons the oldest commitment, or does not match it. */
ghost_ban_cause ghost_commitments_test(const pending_commitments *pending, uint32_t game_id,
                                       ghost_peer_id origin, const wire_ghost_message *message);
bool ghost_commitments_match(const pending_commitment *commitment, uint32_t game_id, ghost_peer_id origin,
                             const wire_reveal *reveal);
void ghost_commitments_end_oldest(pending_commitments *pending);
/* A commitment joins the queue, and a move ends the oldest. The message has passed the tests. */
void ghost_commitments_take(pending_commitments *pending, const wire_ghost_message *message);

#endif
