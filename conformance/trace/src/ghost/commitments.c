#include "trace/ghost/commitments.h"

commitment_hash commitment_hash_of(uint32_t game, ghost_peer_id origin, const wire_ghost_message *ghost)
{
    commitment_hash hash = {0};
    if (ghost->play == WIRE_COMMIT)
        memcpy(hash.bytes, ghost->commitment, sizeof hash.bytes);
    else if (ghost->play == WIRE_REVEAL)
        ghost_wire_commitment(game, origin, ghost->frame, ghost->salt, &ghost->move, hash.bytes);
    return hash;
}

pending_commitments pending_shown_by(uint8_t play, uint32_t frame, const commitment_hash *hash)
{
    return (pending_commitments){{{*hash, frame, known_if(play, play == WIRE_COMMIT)}}};
}

void pending_inherit(pending_commitments *after, const pending_commitments *before, uint32_t frame)
{
    if (oldest_pending(after)->is_pending != MAYBE)
        return;
    *after = *before;
    /* A message for another frame fails `abandoned` once, and not with each message after it. */
    after->oldest_first[0].frame = frame;
}

ghost_ban_cause pending_test(const pending_commitments *before, uint8_t play, uint32_t frame,
                             const commitment_hash *hash)
{
    const commitment *oldest = oldest_pending(before);
    if (oldest->is_pending != YES)
        return GHOST_BAN_NONE;
    if (frame != oldest->frame || play_can_open(play))
        return GHOST_BAN_ABANDONED;
    return play == WIRE_REVEAL && !same_hash(hash, &oldest->hash) ? GHOST_BAN_MISMATCH : GHOST_BAN_NONE;
}

fact salts_add(recent_salts *salts, const wire_ghost_message *ghost)
{
    if (ghost->play != WIRE_REVEAL)
        return MAYBE;
    fact is_new = known_if(salts->seen, memcmp(salts->older, ghost->salt, WIRE_SALT_SIZE) != 0);
    for (size_t i = 0; i < SALTS_KEPT && i < salts->seen; i++)
        is_new = both(is_new, known(memcmp(salts->newest[i], ghost->salt, WIRE_SALT_SIZE) != 0));
    if (!(salts->seen & (salts->seen + 1)))
        memcpy(salts->older, ghost->salt, WIRE_SALT_SIZE);
    memcpy(salts->newest[salts->seen++ % SALTS_KEPT], ghost->salt, WIRE_SALT_SIZE);
    return is_new;
}
