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

static fact add_salt(recent_salts *salts, const uint8_t *salt, size_t size)
{
    fact is_new = known_if(salts->seen, memcmp(salts->older, salt, size) != 0);
    for (size_t i = 0; i < SALTS_KEPT && i < salts->seen; i++)
        if (salts->newest[i][0] == salt[0] && !memcmp(salts->newest[i], salt, size))
            is_new = NO;
    if (!(salts->seen & (salts->seen + 1)))
        memcpy(salts->older, salt, size);
    memcpy(salts->newest[salts->seen++ % SALTS_KEPT], salt, size);
    return is_new;
}

fact salts_add(recent_salts *salts, const wire_ghost_message *ghost)
{
    if (ghost->play == WIRE_REVEAL)
        return add_salt(salts, ghost->salt, WIRE_SALT_SIZE);
    fact are_new = known_if(ghost->reveal_count, true);
    for (size_t i = 0; i < ghost->reveal_count; i++)
        are_new = both(are_new, add_salt(salts, ghost->reveals[i].salt, WIRE_PIPELINED_SALT_SIZE));
    return are_new;
}

static logged_commitment *entry_at(commitment_log *log, uint32_t index)
{
    return &log->ring[(log->first + index) % COMMITMENTS_KEPT];
}

static uint32_t count_before(commitment_log *log, uint64_t frame)
{
    uint32_t low = 0;
    for (uint32_t high = log->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (entry_at(log, middle)->frame < frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void log_add(commitment_log *log, const logged_commitment *added)
{
    uint32_t place = count_before(log, added->frame);
    /* What lies beyond is from evidence that has since been emptied. */
    if (log->is_whole)
        log->count = place;
    if (place < log->count && entry_at(log, place)->frame == added->frame)
        return;
    if (log->count == COMMITMENTS_KEPT) {
        if (!place--)
            return;
        log->first++;
        log->count--;
    }
    for (uint32_t i = log->count++; i > place; i--)
        *entry_at(log, i) = *entry_at(log, i - 1);
    *entry_at(log, place) = *added;
}

logged_commitment *log_from(commitment_log *log, uint32_t frame)
{
    uint32_t place = log ? count_before(log, frame) : 0;
    return log && place < log->count ? entry_at(log, place) : NULL;
}

fact log_confirms(commitment_log *log, uint32_t game, ghost_peer_id origin, const wire_reveal *reveal)
{
    const logged_commitment *made = log_from(log, reveal->frame);
    if (!made || made->frame != reveal->frame)
        return MAYBE;
    uint8_t hash[WIRE_PIPELINED_COMMITMENT_SIZE];
    ghost_wire_pipelined_commitment(game, origin, reveal, hash);
    return known(!memcmp(hash, made->hash, sizeof hash));
}

fact queue_has(commitment_log *log, const commitment_queue *queue, uint32_t clock, uint32_t frame)
{
    if (frame <= queue->ended || frame > clock || is_early(queue, frame))
        return NO;
    const logged_commitment *next = log_from(log, frame);
    if (next && next->frame == frame)
        return known_if(queue->is_exact, true);
    return known_if(log && (log->is_whole || (next && next->clock_before < frame)), false);
}

fact queue_oldest(commitment_log *log, const commitment_queue *queue, uint32_t clock, uint32_t *frame)
{
    if (clock <= queue->ended || !queue->first_opened)
        return NO;
    const logged_commitment *next = log_from(log, queue->ended + 1);
    if (!next || next->frame > clock)
        return known_if(log && log->is_whole, false);
    *frame = next->frame;
    return known_if(queue->is_exact, true);
}

uint32_t queue_length(commitment_log *log, const commitment_queue *queue, uint32_t clock)
{
    if (!log || !queue->is_exact || !queue->first_opened || clock <= queue->ended)
        return 0;
    return count_before(log, (uint64_t)clock + 1) - count_before(log, (uint64_t)queue->ended + 1);
}
