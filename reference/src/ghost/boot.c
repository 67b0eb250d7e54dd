#include "ghost/boot.h"

#include "ghost/application.h"
#include "ghost/catchup.h"
#include "ghost/clock.h"
#include "ghost/evidence.h"
#include "ghost/peer.h"
#include "ghost/sphere.h"
#include "ghost/team.h"

static void decide_drop(ghost_peer *peer, other_peer *other, ghost_reason reason, uint32_t detail)
{
    other->active = false;
    other->drop = (drop_cause){reason, detail};
    peer->messages.due_now = true; /* STATE-2 */
}

void ghost_boot_owe_drop(ghost_peer *peer, other_peer *other, ghost_reason reason, uint32_t detail)
{
    if (!other->listed)
        return;
    other->owed_drop = (drop_cause){reason, detail};
    peer->booting.needs_review = true;
}

static void review(ghost_peer *peer, other_peer *other)
{
    ghost_peer_id refuser = ghost_team_refuser(peer, other);
    if (other->owed_drop.reason) /* BOOT-6, BAN-4 */
        decide_drop(peer, other, other->owed_drop.reason, other->owed_drop.detail);
    else if (ghost_catchup_must_drop(peer, other)) /* CATCHUP-4 */
        decide_drop(peer, other, GHOST_REASON_CLOCK, 0);
    else if (refuser) /* TEAM-2 */
        decide_drop(peer, other, GHOST_REASON_REFUSAL, refuser);
}

void ghost_boot_review(ghost_peer *peer)
{
    for (size_t i = 0; peer->booting.needs_review && i < peer->players.count; i++)
        if (peer->players.at[i]->active)
            review(peer, peer->players.at[i]);
    peer->booting.needs_review = false;
}

/* BOOT-1, BOOT-2 */
void ghost_boot_by_profile(ghost_peer *peer, uint32_t frame)
{
    for (size_t i = 0; i < peer->players.count; i++) {
        other_peer *other = peer->players.at[i];
        if (!other->active || ghost_is_bound(peer, other))
            continue;
        bool fails =
            other->profile_state == GHOST_PROFILE_SLOW || other->profile_state == GHOST_PROFILE_STALE;
        if (fails && ghost_evidence_is_hold_delay(&other->evidence, frame, peer->game.depth) &&
            ghost_sphere_is_inside(peer, other, frame, SPHERE_BOOT))
            decide_drop(peer, other, GHOST_REASON_PROFILE, 0);
    }
}

/* `answered` says which of the awaited peers this wait counts against. */
static void boot_awaited(ghost_peer *peer, const open_frame *frame, ghost_time wait, bool answered)
{
    bool wait_is_over = wait >= peer->settings.max_wait;   /* BOOT-3, BOOT-4 */
    bool stalled = wait >= ghost_stall_limit(&peer->game); /* BOOT-5 */
    for (size_t i = 0; (wait_is_over || stalled) && i < peer->players.count; i++) {
        other_peer *other = peer->players.at[i];
        if (!ghost_is_awaited(peer, other, frame->number))
            continue;
        if (ghost_evidence_has_answered(&other->evidence, frame->number) != answered)
            continue;
        if (wait_is_over && !ghost_is_bound(peer, other))
            decide_drop(peer, other, GHOST_REASON_WAIT, 0);
        else if (stalled && ghost_is_bound(peer, other))
            decide_drop(peer, other, GHOST_REASON_STALL, 0);
    }
}

/* How much longer a peer that has answered is waited for. 0 in a plain game. */
static ghost_time reveal_grace(const ghost_peer *peer)
{
    return peer->settings.reveal_wait - peer->settings.max_wait;
}

/* PIPELINE-11, PIPELINE-12 */
void ghost_boot_by_wait(ghost_peer *peer)
{
    for (size_t i = 0; i < peer->frames.count; i++) {
        const open_frame *frame = ghost_frames_at(&peer->frames, i);
        ghost_time wait = peer->now - frame->opened_at;
        boot_awaited(peer, frame, wait, false);
        boot_awaited(peer, frame, wait - reveal_grace(peer), true);
    }
}

ghost_time ghost_boot_next_limit(const ghost_peer *peer)
{
    ghost_time grace = reveal_grace(peer);
    ghost_time stall = ghost_stall_limit(&peer->game);
    const ghost_time limits[] = {peer->settings.max_wait, peer->settings.max_wait + grace, stall,
                                 stall == GHOST_NEVER ? stall : stall + grace};
    ghost_time next = GHOST_NEVER;
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        for (size_t j = 0; limits[i] != GHOST_NEVER && j < peer->frames.count; j++) {
            ghost_time at = ghost_frames_view(&peer->frames, j)->opened_at + limits[i];
            if (at > peer->now) {
                next = min_of(next, at);
                break;
            }
        }
    }
    return next;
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
                                    .revealed = peer->frames.last_moved >= drop->frame});
}

/* BOOT-8 */
bool ghost_boot_is_booted(const other_peer *other)
{
    ghost_reason reason = other->drop.reason;
    if (reason == GHOST_REASON_PROFILE || reason == GHOST_REASON_WAIT || reason == GHOST_REASON_STALL)
        return true;
    return other->booted && !other->fit;
}
