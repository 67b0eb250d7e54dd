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

/* BAN-3: nothing else is a cause. */
ghost_ban_cause ghost_ban_test(const ghost_peer *peer, const other_peer *other,
                               const wire_ghost_message *message)
{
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
