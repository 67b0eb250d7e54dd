#include "ghost/team.h"

#include "ghost/application.h"
#include "ghost/boot.h"
#include "ghost/clock.h"
#include "ghost/evidence.h"
#include "ghost/frames.h"
#include "ghost/messages.h"
#include "ghost/peer.h"
#include "ghost/sphere.h"

enum {
    MAX_OFFERS = 32
};

/* TEAM-1 */
void ghost_team_update_bond(ghost_peer *peer, other_peer *other)
{
    bool teammate =
        other->evidence.offers_bond && !other->banned && ghost_wire_set_has(&peer->team.offers, other->id);
    if (teammate == other->teammate)
        return;
    other->teammate = teammate;
    peer->team.teammate_count = teammate ? peer->team.teammate_count + 1 : peer->team.teammate_count - 1;
    ghost_tell(peer,
               &(ghost_event){.kind = teammate ? GHOST_EVENT_BOND : GHOST_EVENT_UNBOND, .peer = other->id});
    peer->booting.needs_review = true;
    peer->messages.due_now |= teammate; /* it may not have our newest AGGRIEVED */
}

/* TEAM-3 */
void ghost_team_set_aggrieved(ghost_peer *peer, other_peer *other, bool aggrieved)
{
    if (aggrieved != other->aggrieved && peer->team.teammate_count)
        peer->messages.due_now = true;
    other->aggrieved = aggrieved;
}

/* TEAM-7. A peer that is about to open a frame lets that opening answer, even if it is a little late. */
static void answer_opening(ghost_peer *peer)
{
    const frames_in_flight *frames = &peer->frames;
    bool opens_frames = frames->last_opened && ghost_frames_can_submit(frames);
    ghost_messages_ping_by(peer, opens_frames ? frames->last_opened_at + peer->game.frame_period * 3 / 2
                                              : peer->now);
}

void ghost_team_take_message(ghost_peer *peer, other_peer *other, const wire_grounds *drop, bool opening)
{
    const ghost_evidence *evidence = &other->evidence;
    ghost_team_update_bond(peer, other);
    bool dropped_for_wait = drop && drop->reason == GHOST_REASON_WAIT;
    ghost_team_set_aggrieved(peer, other,
                             (other->aggrieved || dropped_for_wait) &&
                                 ghost_wire_set_has(&evidence->booted, peer->id));
    if (other->teammate && (evidence->booted.count || evidence->aggrieved.count))
        peer->booting.needs_review = true;
    if (other->teammate && opening)
        answer_opening(peer);
}

/* TEAM-2 */
ghost_peer_id ghost_team_refuser(const ghost_peer *peer, const other_peer *other)
{
    for (size_t i = 0; peer->team.teammate_count && !other->teammate && i < peer->players.count; i++) {
        const other_peer *mate = peer->players.at[i];
        if (mate->teammate && (ghost_wire_set_has(&mate->evidence.booted, other->id) ||
                               ghost_wire_set_has(&mate->evidence.aggrieved, other->id)))
            return mate->id;
    }
    return 0;
}

static bool sets_are_current(const other_peer *mate, const open_frame *frame)
{
    return mate->evidence.clock >= frame->number - 1 || mate->profile.echoed >= frame->previous_opening;
}

static bool opponent_is_near(const ghost_peer *peer, const open_frame *frame)
{
    for (size_t i = 0; i < peer->players.count; i++) {
        const other_peer *other = peer->players.at[i];
        if (ghost_is_active_in(other, frame->number) && !other->teammate &&
            ghost_sphere_is_inside(peer, other, frame->number, SPHERE_TEAM))
            return true;
    }
    return false;
}

static bool is_near_and_overdue(const ghost_peer *peer, const other_peer *other, const open_frame *frame)
{
    return other->teammate && !sets_are_current(other, frame) &&
           ghost_sphere_is_inside(peer, other, frame->number, SPHERE_TEAM);
}

/* TEAM-5 */
bool ghost_team_holds(const ghost_peer *peer, const open_frame *frame)
{
    for (size_t i = 0; peer->team.teammate_count && i < peer->players.count; i++)
        if (is_near_and_overdue(peer, peer->players.at[i], frame))
            return opponent_is_near(peer, frame);
    return false;
}

/* TEAM-6 */
void ghost_team_dissolve_stalled(ghost_peer *peer, const open_frame *frame)
{
    if (peer->now - frame->opened_at < ghost_stall_limit(&peer->game))
        return;
    bool held = ghost_team_holds(peer, frame);
    for (size_t i = 0; i < peer->players.count; i++) {
        other_peer *other = peer->players.at[i];
        bool dropped = other->teammate && other->drop.reason == GHOST_REASON_STALL;
        if (dropped || (held && is_near_and_overdue(peer, other, frame))) {
            ghost_wire_set_remove(&peer->team.offers, other->id);
            ghost_team_update_bond(peer, other);
            peer->messages.due_now = true;
        }
    }
    ghost_boot_review(peer);
}

/* TEAM-4 */
static bool may_change_offers(const ghost_peer *peer, const wire_set *offers)
{
    bool withdraws = false;
    bool teammate_near = false;
    for (size_t i = 0; i < peer->players.count; i++) {
        const other_peer *other = peer->players.at[i];
        if (!other->teammate)
            continue;
        withdraws |= !ghost_wire_set_has(offers, other->id);
        teammate_near |= !ghost_evidence_is_out_of_reach(&other->evidence, peer->frames.last_opened) &&
                         ghost_sphere_is_inside(peer, other, peer->frames.last_opened, SPHERE_TEAM);
    }
    return !withdraws || !teammate_near;
}

/* TEAM-1 */
ghost_result ghost_team_offer(ghost_peer *peer, const ghost_peer_id *ids, size_t count)
{
    wire_set offers = {0};
    for (size_t i = 0; i < count; i++) {
        if (!ids[i] || ids[i] > WIRE_MAX_ID || ids[i] == peer->id)
            return GHOST_ERROR_ARGUMENT;
        ghost_wire_set_add(&offers, ids[i]);
        if (offers.count > MAX_OFFERS)
            return GHOST_ERROR_TOO_LONG;
    }
    if (ghost_wire_sets_equal(&offers, &peer->team.offers))
        return GHOST_OK;
    if (!may_change_offers(peer, &offers))
        return GHOST_ERROR_TEAMMATE_NEAR;
    peer->team.offers = offers;
    for (size_t i = 0; i < peer->players.count; i++)
        ghost_team_update_bond(peer, peer->players.at[i]);
    /* It goes out now, while the spheres are as they were tested. If it cannot, the next transmit tries. */
    peer->messages.due_now = true;
    ghost_boot_review(peer);
    ghost_issue(peer);
    peer_wake_by(peer, peer->now);
    return GHOST_OK;
}
