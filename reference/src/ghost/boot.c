/* spec/ghost.md, "Booting". */
#include "ghost/rules.h"

void ghost_boot_drop(ghost_peer *peer, other_peer *other, ghost_reason reason, uint32_t detail)
{
    other->active = false;
    other->drop = (drop_cause){reason, detail};
    peer->needs_message = true; /* STATE-2 */
}

void ghost_boot_owe_drop(ghost_peer *peer, other_peer *other, ghost_reason reason, uint32_t detail)
{
    if (!other->listed)
        return;
    other->owed_drop = (drop_cause){reason, detail};
    peer->needs_review = true;
}

static void review(ghost_peer *peer, other_peer *other)
{
    ghost_peer_id refuser = ghost_team_refuser(peer, other);
    if (other->owed_drop.reason) /* BOOT-6, BAN-4 */
        ghost_boot_drop(peer, other, other->owed_drop.reason, other->owed_drop.detail);
    else if (ghost_catchup_must_drop(peer, other)) /* CATCHUP-4 */
        ghost_boot_drop(peer, other, GHOST_REASON_CLOCK, 0);
    else if (refuser) /* TEAM-2 */
        ghost_boot_drop(peer, other, GHOST_REASON_REFUSAL, refuser);
}

void ghost_boot_review(ghost_peer *peer)
{
    for (size_t i = 0; peer->needs_review && i < peer->player_count; i++)
        if (peer->players[i]->active)
            review(peer, peer->players[i]);
    peer->needs_review = false;
}

/* BOOT-1, BOOT-2 */
void ghost_boot_by_profile(ghost_peer *peer, uint32_t frame)
{
    for (size_t i = 0; i < peer->player_count; i++) {
        other_peer *other = peer->players[i];
        if (!other->active || player_is_bound(peer, other))
            continue;
        bool fails = other->state == GHOST_PROFILE_SLOW || other->state == GHOST_PROFILE_STALE;
        if (fails && ghost_evidence_is_hold_delay(&other->evidence, frame) &&
            ghost_sphere_is_inside(peer, other, frame, SPHERE_BOOT))
            ghost_boot_drop(peer, other, GHOST_REASON_PROFILE, 0);
    }
}

ghost_time ghost_boot_stall_limit(const ghost_peer *peer)
{
    return peer->game.mode == GHOST_MODE_PLAIN_AS ? GHOST_NEVER : peer->game.stall_limit;
}

void ghost_boot_by_wait(ghost_peer *peer)
{
    ghost_time wait = peer->now - peer->opened_at;
    bool out_of_patience = wait >= peer->settings.max_wait; /* BOOT-3, BOOT-4 */
    bool stalled = wait >= ghost_boot_stall_limit(peer);    /* BOOT-5 */
    for (size_t i = 0; (out_of_patience || stalled) && i < peer->player_count; i++) {
        other_peer *other = peer->players[i];
        if (!ghost_lockstep_awaits(peer, other, peer->frame))
            continue;
        if (out_of_patience && !player_is_bound(peer, other))
            ghost_boot_drop(peer, other, GHOST_REASON_WAIT, 0);
        else if (stalled && player_is_bound(peer, other))
            ghost_boot_drop(peer, other, GHOST_REASON_STALL, 0);
    }
}

/* BOOT-7 */
void ghost_boot_take_drop(ghost_peer *peer, const other_peer *other, const wire_grounds *drop)
{
    bool known = drop->reason <= GHOST_REASON_UNREADABLE;
    ghost_tell(peer, &(ghost_event){.kind = GHOST_EVENT_DROPPED_BY,
                                    .peer = other->id,
                                    .reason = known ? (ghost_reason)drop->reason : GHOST_REASON_UNKNOWN,
                                    .detail = drop->detail,
                                    .frame = drop->frame,
                                    .last_shared = drop->last_shared,
                                    .revealed = peer->moved_frame >= drop->frame});
}

/* BOOT-8 */
bool ghost_boot_is_booted(const other_peer *other)
{
    ghost_reason reason = other->drop.reason;
    if (reason == GHOST_REASON_PROFILE || reason == GHOST_REASON_WAIT || reason == GHOST_REASON_STALL)
        return true;
    return other->booted && !other->fit;
}
