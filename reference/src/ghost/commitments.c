#include "ghost/commitments.h"

const pending_commitment *ghost_commitments_find(const pending_commitments *pending, uint32_t frame)
{
    for (size_t i = 0; i < pending->count; i++)
        if (ghost_commitments_at(pending, i)->frame == frame)
            return ghost_commitments_at(pending, i);
    return NULL;
}

static bool reveal_matches(const pending_commitment *commitment, uint32_t game_id, ghost_peer_id origin,
                           const wire_ghost_message *message)
{
    uint8_t hash[WIRE_COMMITMENT_SIZE];
    ghost_wire_commitment(game_id, origin, message->frame, message->salt, &message->move, hash);
    return memcmp(hash, commitment->hash, sizeof hash) == 0;
}

/* BAN-1 */
ghost_ban_cause ghost_commitments_test(const pending_commitments *pending, uint32_t game_id,
                                       ghost_peer_id origin, const wire_ghost_message *message)
{
    if (!pending->count)
        return GHOST_BAN_NONE;
    const pending_commitment *oldest = ghost_commitments_at(pending, 0);
    if (message->frame != oldest->frame || message->play == WIRE_COMMIT || message->play == WIRE_MOVE)
        return GHOST_BAN_ABANDONED;
    if (message->play == WIRE_REVEAL && !reveal_matches(oldest, game_id, origin, message))
        return GHOST_BAN_MISMATCH;
    return GHOST_BAN_NONE;
}

bool ghost_commitments_match(const pending_commitment *commitment, uint32_t game_id, ghost_peer_id origin,
                             const wire_reveal *reveal)
{
    uint8_t hash[WIRE_PIPELINED_COMMITMENT_SIZE];
    ghost_wire_pipelined_commitment(game_id, origin, reveal, hash);
    return memcmp(hash, commitment->hash, sizeof hash) == 0;
}

void ghost_commitments_end_oldest(pending_commitments *pending)
{
    if (pending->count && --pending->count)
        memmove(pending->many, pending->many + 1, pending->count * sizeof *pending->many);
}

void ghost_commitments_take(pending_commitments *pending, const wire_ghost_message *message)
{
    if (message_has_move(message) && pending->count) {
        ghost_commitments_end_oldest(pending);
    } else if (message->play == WIRE_COMMIT) {
        if (!pending->many)
            pending->count = 0;
        pending_commitment *newest = pending->many ? &pending->many[pending->count] : &pending->single;
        pending->count++;
        newest->frame = message->frame;
        memcpy(newest->hash, message->commitment, wire_commitment_size(message->pipelined));
    }
}
