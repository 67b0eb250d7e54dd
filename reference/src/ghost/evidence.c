#include "ghost/evidence.h"

#include "common/memory.h"

enum {
    FIRST_CAPACITY = 8
};

bool ghost_evidence_reserve(ghost_evidence *evidence, const ghost_allocator *allocator, size_t depth,
                            const wire_ghost_message *message)
{
    if (!evidence->commitments.many)
        evidence->commitments.many = ghost_allocate(allocator, depth * sizeof(pending_commitment));
    evidence->played_size = (depth + 1) * sizeof *evidence->played;
    if (!evidence->played)
        evidence->played = ghost_allocate(allocator, evidence->played_size);
    if (message->digest_frame && !evidence->digests)
        evidence->digests = ghost_allocate(allocator, sizeof *evidence->digests);
    return evidence->commitments.many && evidence->played && (!message->digest_frame || evidence->digests);
}

size_t ghost_evidence_moves_in(const ghost_evidence *evidence, const wire_ghost_message *message)
{
    size_t count = message_has_move(message);
    for (size_t i = 0; i < message->reveal_count; i++)
        count += !evidence_reveal_is_early(evidence, &message->reveals[i]);
    return count;
}

void ghost_evidence_empty(ghost_evidence *evidence)
{
    *evidence = (ghost_evidence){.moves = evidence->moves,
                                 .capacity = evidence->capacity,
                                 .commitments.many = evidence->commitments.many,
                                 .played = evidence->played,
                                 .played_size = evidence->played_size,
                                 .digests = evidence->digests};
    if (evidence->played)
        memset(evidence->played, 0, evidence->played_size);
    if (evidence->digests)
        evidence->digests->count = evidence->digests->next = 0;
}

void ghost_evidence_release(ghost_evidence *evidence, const ghost_allocator *allocator)
{
    ghost_release(allocator, evidence->moves);
    ghost_release(allocator, evidence->commitments.many);
    ghost_release(allocator, evidence->played);
    ghost_release(allocator, evidence->digests);
    *evidence = (ghost_evidence){0};
}

static void forget_oldest(ghost_evidence *evidence)
{
    evidence->first = evidence->first + 1 == evidence->capacity ? 0 : evidence->first + 1;
    evidence->count--;
}

void ghost_evidence_prune(ghost_evidence *evidence, uint32_t frame)
{
    while (evidence->count > 1 && evidence_move(evidence, 1)->frame < frame)
        forget_oldest(evidence);
}

static bool make_room(ghost_evidence *evidence, const ghost_allocator *allocator)
{
    if (evidence->count == EVIDENCE_MAX_MOVES)
        forget_oldest(evidence);
    if (evidence->count < evidence->capacity)
        return true;
    size_t capacity = evidence->capacity ? 2U * evidence->capacity : FIRST_CAPACITY;
    if (capacity >= EVIDENCE_REACH)
        capacity = EVIDENCE_MAX_MOVES;
    held_move *moves = ghost_allocate(allocator, capacity * sizeof *moves);
    if (!moves)
        return false;
    for (size_t i = 0; i < evidence->count; i++)
        moves[i] = *evidence_move(evidence, i);
    ghost_release(allocator, evidence->moves);
    evidence->moves = moves;
    evidence->capacity = (uint16_t)capacity;
    evidence->first = 0;
    return true;
}

static void add_move(ghost_evidence *evidence, uint32_t frame, const wire_move *move)
{
    size_t slot = (size_t)evidence->first + evidence->count++;
    held_move *held = &evidence->moves[slot < evidence->capacity ? slot : slot - evidence->capacity];
    held->frame = frame;
    held->position = move->position;
    held->data_size = (uint8_t)move->data.size;
    if (move->data.size)
        memcpy(held->data, move->data.data, move->data.size);
    evidence->counter = move->counter;
}

static void copy_set(wire_set *to, const wire_set *from)
{
    to->count = from->count;
    for (size_t i = 0; i < from->count; i++)
        to->ids[i] = from->ids[i];
}

bool ghost_evidence_add(ghost_evidence *evidence, const ghost_allocator *allocator,
                        const wire_ghost_message *message, ghost_peer_id own_id)
{
    for (size_t i = 0; i < message->reveal_count; i++) {
        const wire_reveal *reveal = &message->reveals[i];
        if (evidence_reveal_is_early(evidence, reveal))
            continue;
        if (!make_room(evidence, allocator))
            return false;
        add_move(evidence, reveal->frame, &reveal->move);
        ghost_commitments_end_oldest(&evidence->commitments);
    }
    if (message->play && !evidence->first_play)
        evidence->first_play = message->frame;
    if (message->play && evidence->played) {
        memmove(evidence->played + 1, evidence->played, evidence->played_size - sizeof *evidence->played);
        evidence->played[0] = message->frame;
    }
    if (message_has_move(message)) {
        if (!make_room(evidence, allocator))
            return false;
        add_move(evidence, message->frame, &message->move);
    }
    ghost_commitments_take(&evidence->commitments, message);
    evidence->has_message = true;
    evidence->clock = message->frame;
    evidence->timestamp = message->timestamp;
    evidence->plays_with_us = ghost_wire_set_has(&message->active, own_id);
    evidence->offers_bond = ghost_wire_set_has(&message->team, own_id);
    copy_set(&evidence->booted, &message->booted);
    copy_set(&evidence->aggrieved, &message->aggrieved);
    return true;
}

static size_t moves_before(const ghost_evidence *evidence, uint32_t frame)
{
    size_t count = 0;
    while (count < evidence->count && evidence_move(evidence, count)->frame < frame)
        count++;
    return count;
}

const held_move *ghost_evidence_basis(const ghost_evidence *evidence, uint32_t frame)
{
    size_t before = moves_before(evidence, frame);
    return evidence->count ? evidence_move(evidence, before ? before - 1 : 0) : NULL;
}

const held_move *ghost_evidence_move_for(const ghost_evidence *evidence, uint32_t frame)
{
    size_t index = moves_before(evidence, frame);
    const held_move *move = index < evidence->count ? evidence_move(evidence, index) : NULL;
    return move && move->frame == frame ? move : NULL;
}

bool ghost_evidence_is_done(const ghost_evidence *evidence, uint32_t frame)
{
    const held_move *newest = evidence_newest_move(evidence);
    return (newest && newest->frame >= frame) ||
           (evidence->clock > frame && !ghost_commitments_find(&evidence->commitments, frame));
}

bool ghost_evidence_has_answered(const ghost_evidence *evidence, uint32_t frame)
{
    return ghost_evidence_is_done(evidence, frame) || ghost_commitments_find(&evidence->commitments, frame);
}

bool ghost_evidence_is_hold_delay(const ghost_evidence *evidence, uint32_t frame, uint32_t depth)
{
    const held_move *newest = evidence_newest_move(evidence);
    return newest && !ghost_evidence_is_done(evidence, frame) && frame - newest->frame > depth;
}

size_t ghost_evidence_moves_from(const ghost_evidence *evidence, uint32_t frame)
{
    return evidence->count - moves_before(evidence, frame);
}

bool ghost_evidence_is_out_of_reach(const ghost_evidence *evidence, uint32_t frame)
{
    return evidence->count > EVIDENCE_REACH && evidence_move(evidence, 0)->frame >= frame;
}
