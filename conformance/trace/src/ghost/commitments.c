#include "trace/ghost/commitments.h"

#include <string.h>

uint64_t commitment_digest(uint32_t game, ghost_peer_id origin, const wire_ghost_message *ghost)
{
    uint64_t digest = 0;
    uint8_t hash[WIRE_COMMITMENT_SIZE];
    if (ghost->play == WIRE_COMMIT) {
        memcpy(&digest, ghost->commitment, sizeof digest);
    } else if (ghost->play == WIRE_REVEAL) {
        ghost_wire_commitment(game, origin, ghost->frame, ghost->salt, &ghost->move, hash);
        memcpy(&digest, hash, sizeof digest);
    }
    return digest;
}

pending_commitments pending_shown_by(uint8_t play, uint32_t frame, uint64_t digest)
{
    return (pending_commitments){{{digest, frame, known_if(play, play == WIRE_COMMIT)}}};
}

void pending_inherit(pending_commitments *after, const pending_commitments *before, uint32_t frame)
{
    if (oldest_pending(after)->is_pending != MAYBE)
        return;
    *after = *before;
    /* A message for another frame fails `abandoned` once, and not with each message after it. */
    after->oldest_first[0].frame = frame;
}

ghost_ban_cause pending_test(const pending_commitments *before, uint8_t play, uint32_t frame, uint64_t digest)
{
    const commitment *oldest = oldest_pending(before);
    if (oldest->is_pending != YES)
        return GHOST_BAN_NONE;
    if (frame != oldest->frame || play_can_open(play))
        return GHOST_BAN_ABANDONED;
    return play == WIRE_REVEAL && digest != oldest->digest ? GHOST_BAN_MISMATCH : GHOST_BAN_NONE;
}

fact salts_add(recent_salts *salts, const wire_ghost_message *ghost)
{
    if (ghost->play != WIRE_REVEAL)
        return MAYBE;
    uint64_t halves[2];
    memcpy(halves, ghost->salt, sizeof halves);
    uint64_t folded = halves[0] * UINT64_C(0x9e3779b97f4a7c15) + halves[1];
    fact is_new = known_if(salts->seen, true);
    for (size_t i = 0; i < SALTS_KEPT && i < salts->seen; i++)
        is_new = both(is_new, known(salts->folded[i] != folded));
    salts->folded[salts->seen++ % SALTS_KEPT] = folded;
    return is_new;
}
