#include "ghost/ban.h"

#include "ghost/application.h"
#include "ghost/boot.h"
#include "ghost/commitments.h"
#include "ghost/peer.h"
#include "ghost/sphere.h"
#include "ghost/team.h"

/* BAN-2 */
static ghost_ban_cause test_movement(const ghost_peer *peer, const ghost_evidence *evidence,
                                     const wire_ghost_message *message)
{
    const held_move *last = evidence_newest_move(evidence);
    if (message->frame < evidence->clock || (message->play && last && last->frame == message->frame))
        return GHOST_BAN_ORDER;
    if (!last || !message_has_move(message))
        return GHOST_BAN_NONE;
    if (message->move.counter - 1 != evidence->counter)
        return GHOST_BAN_COUNTER;
    if (!ghost_within(last->position, message->move.position, peer->game.radius))
        return GHOST_BAN_SPEED;
    return GHOST_BAN_NONE;
}

/* What the steps of a pipelined message so far would leave of the evidence. */
typedef struct move_chain {
    uint32_t frame, counter; /* of the last move; the frame is 0 with none */
    ghost_point position;
    size_t revealed; /* of the pending commitments */
} move_chain;

static ghost_ban_cause extend_chain(const ghost_peer *peer, move_chain *chain, uint32_t frame,
                                    const wire_move *move)
{
    if (chain->frame && move->counter != chain->counter + 1)
        return GHOST_BAN_COUNTER;
    if (chain->frame && !ghost_within(chain->position, move->position, peer->game.radius))
        return GHOST_BAN_SPEED;
    *chain = (move_chain){frame, move->counter, move->position, chain->revealed};
    return GHOST_BAN_NONE;
}

static ghost_ban_cause test_reveal(const ghost_peer *peer, const other_peer *other, move_chain *chain,
                                   const wire_reveal *reveal)
{
    const pending_commitments *pending = &other->evidence.commitments;
    if (evidence_reveal_is_early(&other->evidence, reveal))
        return GHOST_BAN_NONE;
    if (chain->revealed == pending->count)
        return GHOST_BAN_ABANDONED;
    const pending_commitment *commitment = ghost_commitments_at(pending, chain->revealed++);
    if (commitment->frame != reveal->frame)
        return GHOST_BAN_ABANDONED;
    if (!ghost_commitments_match(commitment, peer->game_id, other->id, reveal))
        return GHOST_BAN_MISMATCH;
    return extend_chain(peer, chain, reveal->frame, &reveal->move);
}

static ghost_ban_cause test_opening(const ghost_peer *peer, const pending_commitments *pending,
                                    move_chain *chain, const wire_ghost_message *message)
{
    size_t hidden = pending->count - chain->revealed;
    if (hidden && (message->play == WIRE_MOVE || hidden >= peer->game.depth ||
                   ghost_commitments_at(pending, pending->count - 1U)->frame == message->frame))
        return GHOST_BAN_ABANDONED;
    if (chain->frame == message->frame)
        return GHOST_BAN_ORDER;
    return message->play == WIRE_MOVE ? extend_chain(peer, chain, message->frame, &message->move)
                                      : GHOST_BAN_NONE;
}

static bool advances_past_commitment(const pending_commitments *pending, const move_chain *chain,
                                     const wire_ghost_message *message)
{
    if (chain->revealed < pending->count)
        return ghost_commitments_at(pending, chain->revealed)->frame <= message->advanced;
    return message->play == WIRE_COMMIT && message->frame <= message->advanced;
}

/* Whether more than `depth` frames that it has played are above its ADVANCED. */
static bool holds_back_advanced(const ghost_peer *peer, const ghost_evidence *evidence,
                                const wire_ghost_message *message)
{
    return evidence->played && evidence->played[peer->game.depth - (message->play != 0)] > message->advanced;
}

/* PIPELINE-10 */
static ghost_ban_cause test_pipelined(const ghost_peer *peer, const other_peer *other,
                                      const wire_ghost_message *message)
{
    const ghost_evidence *evidence = &other->evidence;
    const held_move *newest = evidence_newest_move(evidence);
    move_chain chain =
        newest ? (move_chain){newest->frame, evidence->counter, newest->position, 0} : (move_chain){0};
    ghost_ban_cause cause = message->frame < evidence->clock ? GHOST_BAN_ORDER : GHOST_BAN_NONE;
    for (size_t i = 0; !cause && i < message->reveal_count; i++)
        cause = test_reveal(peer, other, &chain, &message->reveals[i]);
    if (!cause && message->play)
        cause = test_opening(peer, &evidence->commitments, &chain, message);
    if (!cause && advances_past_commitment(&evidence->commitments, &chain, message))
        cause = GHOST_BAN_ABANDONED;
    if (!cause && holds_back_advanced(peer, evidence, message))
        cause = GHOST_BAN_ABANDONED;
    return cause;
}

/* BAN-3: nothing else is a cause. */
ghost_ban_cause ghost_ban_test(const ghost_peer *peer, const other_peer *other,
                               const wire_ghost_message *message)
{
    if (peer->pipelined)
        return test_pipelined(peer, other, message);
    ghost_ban_cause cause =
        ghost_commitments_test(&other->evidence.commitments, peer->game_id, other->id, message);
    return cause ? cause : test_movement(peer, &other->evidence, message);
}

/* BAN-4 */
void ghost_ban(ghost_peer *peer, other_peer *other, ghost_ban_cause cause)
{
    peer->bans.bits[other->id / 8] |= (uint8_t)(1U << other->id % 8);
    other->banned = true;
    other->unechoed_since = GHOST_NEVER;
    ghost_tell(peer, &(ghost_event){.kind = GHOST_EVENT_BAN, .peer = other->id, .detail = cause});
    ghost_boot_owe_drop(peer, other, GHOST_REASON_BAN, cause);
    ghost_team_update_bond(peer, other);
}

bool ghost_bans_has(const ban_list *bans, ghost_peer_id id)
{
    return bans->bits[id / 8] >> id % 8 & 1;
}
