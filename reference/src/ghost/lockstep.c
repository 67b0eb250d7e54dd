/* spec/ghost.md, "Playing a frame" and "Lockstep": opening, revealing and advancing. */
#include "common/memory.h"
#include "ghost/rules.h"
#include "i3p/upper.h"

enum {
    RETRY_DELAY = 1000 /* after I3P's queue was full, or memory was short */
};

typedef struct awaited_peers {
    bool any, unanswered, hold_delay;
} awaited_peers;

bool ghost_lockstep_awaits(const ghost_peer *peer, const other_peer *other, uint32_t frame)
{
    return other->active && !ghost_evidence_is_done(&other->evidence, frame) &&
           ghost_sphere_is_inside(peer, other, frame, SPHERE_MEETS);
}

static awaited_peers find_awaited(const ghost_peer *peer, uint32_t frame)
{
    awaited_peers awaited = {0};
    for (size_t i = 0; i < peer->player_count; i++) {
        const other_peer *other = peer->players[i];
        if (!ghost_lockstep_awaits(peer, other, frame))
            continue;
        awaited.any = true;
        awaited.unanswered |= !ghost_evidence_has_answered(&other->evidence, frame);
        awaited.hold_delay |= ghost_evidence_is_hold_delay(&other->evidence, frame);
    }
    return awaited;
}

static void note_move_issued(ghost_peer *peer)
{
    peer->phase = PHASE_MOVED;
    peer->moved_frame = peer->frame;
    ghost_cell_follow_move(peer, peer->position, peer->frame);
}

static void note_opened(ghost_peer *peer, uint32_t frame)
{
    peer->stats.frames_skipped += peer->frame ? frame - peer->frame - 1 : 0;
    peer->frame = frame;
    peer->before = peer->position;
    peer->position = peer->move.position;
    peer->opened_at = peer->now;
    peer->previous_opening_number = peer->opening_number;
    peer->opening_number = peer->newest_number;
    peer->phase = PHASE_COMMITTED;
    for (size_t i = 0; i < peer->player_count; i++)
        ghost_show_moves(peer, peer->players[i], frame - 1);
}

static bool open_frame(ghost_peer *peer)
{
    for (size_t i = 0; i < peer->player_count; i++)
        peer->players[i]->state = ghost_profile_judge(peer, peer->players[i], peer->now);
    uint32_t frame = peer->frame ? ghost_catchup_choose_frame(peer) : ghost_respawn_first_frame(peer);
    ghost_respawn_the_fit(peer, frame);
    ghost_boot_by_profile(peer, frame);

    bool commits = find_awaited(peer, frame).unanswered; /* LOCKSTEP-1 */
    if (commits)
        ghost_fill_random(&peer->random, peer->salt, sizeof peer->salt); /* LOCKSTEP-7 */
    if (!ghost_issue(peer, commits ? WIRE_COMMIT : WIRE_MOVE, frame))
        return false;
    note_opened(peer, frame);
    if (commits)
        peer->stats.commitments++;
    else
        note_move_issued(peer);
    return true;
}

/* LOCKSTEP-5 */
static bool advance(ghost_peer *peer)
{
    ghost_move moves[GHOST_MAX_MEMBERS];
    ghost_event event = {.kind = GHOST_EVENT_ADVANCED,
                         .frame = peer->frame,
                         .wait = peer->now - peer->opened_at,
                         .moves = moves};
    if (!ghost_event_queue_reserve(&peer->events, &peer->allocator))
        return false;
    for (size_t i = 0; i < peer->player_count; i++) {
        other_peer *other = peer->players[i];
        const held_move *move = other->active ? ghost_evidence_move_for(&other->evidence, peer->frame) : NULL;
        if (!move)
            continue;
        ghost_export_move(other, move, &moves[event.move_count++]);
        other->last_shared = peer->frame;
        other->shown = other->shown > peer->frame ? other->shown : peer->frame;
    }
    ghost_tell(peer, &event);
    peer->phase = PHASE_IDLE;
    peer->last_wait = event.wait;
    peer->stats.frames_played++;
    if (event.wait > peer->stats.longest_wait)
        peer->stats.longest_wait = event.wait;
    return true;
}

static bool continue_frame(ghost_peer *peer)
{
    ghost_boot_by_wait(peer);
    ghost_team_dissolve_stalled(peer);
    awaited_peers awaited = find_awaited(peer, peer->frame);
    if (peer->phase == PHASE_COMMITTED && !awaited.unanswered) { /* LOCKSTEP-2, LOCKSTEP-3 */
        if (!ghost_issue(peer, WIRE_REVEAL, peer->frame))        /* LOCKSTEP-6 */
            return false;
        note_move_issued(peer);
    }
    if (peer->needs_message && !ghost_issue(peer, 0, peer->frame))
        return false;
    if (peer->phase == PHASE_MOVED && !awaited.any && !ghost_team_holds(peer)) /* LOCKSTEP-4 */
        return advance(peer);

    peer->wait_account = awaited.any ? &peer->stats.proximity_time : &peer->stats.team_time;
    if (awaited.hold_delay)
        peer->wait_account = &peer->stats.hold_time;
    peer->accounted_at = peer->now;
    return true;
}

/* RESPAWN-4, CATCHUP-3 */
static ghost_time earliest_opening(const ghost_peer *peer)
{
    if (!peer->ready)
        return peer->joined_at + ONE_SECOND;
    return ghost_catchup_time_for(&peer->game, peer_current_frame(peer)) - peer->game_offset;
}

static bool do_what_is_due(ghost_peer *peer)
{
    if (!peer->ready && ghost_respawn_is_ready(peer, peer->now)) {
        peer->ready = true;
        ghost_tell(peer, &(ghost_event){.kind = GHOST_EVENT_READY});
    }
    ghost_boot_review(peer);
    if (peer->phase == PHASE_SUBMITTED && peer->now >= earliest_opening(peer)) {
        /* STATE-2: these changes are not the opening's, and may have another frame. */
        if (peer->needs_message && !ghost_issue(peer, 0, peer->frame))
            return false;
        if (!open_frame(peer))
            return false;
    }
    if (peer_is_waiting(peer) && !continue_frame(peer))
        return false;
    while (peer->needs_message || peer->now >= min_of(peer->ping_at, peer->echo_at))
        if (!ghost_issue(peer, 0, peer->frame))
            return false;
    return true;
}

static ghost_time next_wake(const ghost_peer *peer)
{
    ghost_time wake = min_of(peer->ping_at, peer->echo_at);
    if (!peer->ready || peer->phase == PHASE_SUBMITTED)
        wake = min_of(wake, earliest_opening(peer));
    if (!peer_is_waiting(peer))
        return wake;
    const ghost_time limits[] = {peer->settings.max_wait, ghost_boot_stall_limit(peer)};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        if (limits[i] != GHOST_NEVER && peer->opened_at + limits[i] > peer->now)
            wake = min_of(wake, peer->opened_at + limits[i]);
    return wake;
}

void ghost_lockstep_run(ghost_peer *peer)
{
    if (peer->wait_account)
        *peer->wait_account += peer->now - peer->accounted_at;
    peer->wait_account = NULL;
    peer->wake_at = do_what_is_due(peer) ? next_wake(peer) : peer->now + RETRY_DELAY;
    if (peer->urgent != peer_is_waiting(peer)) { /* FORWARD-7 */
        peer->urgent = !peer->urgent;
        ghost_i3p_set_urgent(peer->network, peer->now, peer->urgent);
    }
}
