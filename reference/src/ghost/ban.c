/* spec/ghost.md, "Bans". */
#include "ghost/rules.h"

static bool reveal_matches(const ghost_peer *peer, const other_peer *other, const wire_ghost_message *message)
{
    uint8_t commitment[WIRE_COMMITMENT_SIZE];
    ghost_wire_commitment(peer->game_id, other->id, message->frame, message->salt, &message->move,
                          commitment);
    return memcmp(commitment, other->evidence.commitment, sizeof commitment) == 0;
}

/* BAN-1 */
static ghost_ban_cause test_commitment(const ghost_peer *peer, const other_peer *other,
                                       const wire_ghost_message *message)
{
    if (!other->evidence.has_commitment)
        return GHOST_BAN_NONE;
    if (message->frame != other->evidence.clock || message->play == WIRE_COMMIT || message->play == WIRE_MOVE)
        return GHOST_BAN_ABANDONED;
    if (message->play == WIRE_REVEAL && !reveal_matches(peer, other, message))
        return GHOST_BAN_MISMATCH;
    return GHOST_BAN_NONE;
}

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

/* BAN-3: nothing else is a cause. */
ghost_ban_cause ghost_ban_test(const ghost_peer *peer, const other_peer *other,
                               const wire_ghost_message *message)
{
    ghost_ban_cause cause = test_commitment(peer, other, message);
    return cause ? cause : test_movement(peer, &other->evidence, message);
}

/* BAN-4 */
void ghost_ban(ghost_peer *peer, other_peer *other, ghost_ban_cause cause)
{
    peer->bans[other->id / 8] |= (uint8_t)(1U << other->id % 8);
    other->banned = true;
    other->unechoed_since = GHOST_NEVER;
    ghost_tell(peer, &(ghost_event){.kind = GHOST_EVENT_BAN, .peer = other->id, .detail = cause});
    ghost_boot_owe_drop(peer, other, GHOST_REASON_BAN, cause);
    ghost_team_update_bond(peer, other);
}

bool ghost_ban_is_recorded(const ghost_peer *peer, ghost_peer_id id)
{
    return peer->bans[id / 8] >> id % 8 & 1;
}
