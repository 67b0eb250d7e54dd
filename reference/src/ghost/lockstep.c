#include "ghost/lockstep.h"

#include "common/memory.h"
#include "common/minmax.h"
#include "ghost/application.h"
#include "ghost/boot.h"
#include "ghost/catchup.h"
#include "ghost/cell.h"
#include "ghost/clock.h"
#include "ghost/events.h"
#include "ghost/evidence.h"
#include "ghost/frames.h"
#include "ghost/messages.h"
#include "ghost/peer.h"
#include "ghost/profile.h"
#include "ghost/respawn.h"
#include "ghost/reveals.h"
#include "ghost/sphere.h"
#include "ghost/team.h"
#include "i3p/upper.h"

enum {
    RETRY_DELAY = 1000, /* after I3P's queue was full, or memory was short */
    COARSEST_TIMER = 20000
};

typedef struct awaited_peers {
    bool any, unanswered, hold_delay;
} awaited_peers;

static awaited_peers find_awaited(const ghost_peer *peer, uint32_t frame)
{
    awaited_peers awaited = {0};
    for (size_t i = 0; i < peer->players.count; i++) {
        const other_peer *other = peer->players.at[i];
        if (!ghost_is_awaited(peer, other, frame))
            continue;
        awaited.any = true;
        awaited.unanswered |= !ghost_evidence_has_answered(&other->evidence, frame);
        awaited.hold_delay |= ghost_evidence_is_hold_delay(&other->evidence, frame, peer->game.depth);
    }
    return awaited;
}

static void note_move_issued(ghost_peer *peer, open_frame *frame)
{
    ghost_frames_note_move_issued(&peer->frames, frame);
    ghost_cell_follow_move(peer, frame->move.position, frame->number);
}

/* The moves before the oldest frame in flight, which no frame will play. */
static void show_passed_moves(ghost_peer *peer)
{
    for (size_t i = 0; ghost_frames_any_open(&peer->frames) && i < peer->players.count; i++)
        ghost_show_moves(peer, peer->players.at[i], ghost_frames_current(&peer->frames) - 1);
}

/* CATCHUP-5. A period counts from when the move was due, or a timer that is always late would slow the game.
 */
static void schedule_next_move(ghost_peer *peer)
{
    ghost_time due = peer->frames.last_opened ? min_of(peer->lockstep.move_due, peer->now) : peer->now;
    peer->lockstep.move_due = max_of(due, peer->now - COARSEST_TIMER) + peer->game.frame_period;
}

static open_frame *note_opened(ghost_peer *peer, uint32_t frame)
{
    schedule_next_move(peer);
    uint32_t last = peer->frames.last_opened;
    peer->stats.frames_skipped += last ? frame - last - 1 : 0;
    open_frame *opened = ghost_frames_open(&peer->frames, frame, peer->now, peer->messages.newest_number);
    show_passed_moves(peer);
    if (peer->pipelined) /* PIPELINE-9 */
        ghost_phase_note_opening(peer, frame > last + 1);
    if (peer->pipelined) /* PIPELINE-5 */
        ghost_tell(peer, &(ghost_event){.kind = GHOST_EVENT_OPENED, .frame = frame});
    return opened;
}

static bool open_next_frame(ghost_peer *peer)
{
    for (size_t i = 0; i < peer->players.count; i++)
        peer->players.at[i]->profile_state = ghost_profile_judge(peer, peer->players.at[i], peer->now);
    uint32_t frame =
        peer->frames.last_opened ? ghost_catchup_choose_frame(peer) : ghost_respawn_first_frame(peer);
    ghost_respawn_the_fit(peer, frame);
    ghost_boot_by_profile(peer, frame);

    own_move *move = &peer->frames.submitted;
    bool commits = find_awaited(peer, frame).unanswered; /* LOCKSTEP-1 */
    size_t reveals = ghost_reveals_count_ready(peer);
    commits |= ghost_frames_first_hidden(&peer->frames) + reveals < peer->frames.count; /* PIPELINE-8 */
    if (commits)
        ghost_fill_random(&peer->random, move->salt, sizeof move->salt); /* LOCKSTEP-7 */
    if (!ghost_issue_with_reveals(peer, commits ? WIRE_COMMIT : WIRE_MOVE, frame, move, reveals))
        return false;
    open_frame *opened = note_opened(peer, frame);
    if (commits)
        peer->stats.commitments++;
    else
        note_move_issued(peer, opened);
    return true;
}

/* LOCKSTEP-5 */
static bool advance(ghost_peer *peer, const open_frame *frame)
{
    ghost_move moves[GHOST_MAX_MEMBERS];
    ghost_event event = {.kind = GHOST_EVENT_ADVANCED,
                         .frame = frame->number,
                         .wait = peer->now - frame->opened_at,
                         .moves = moves};
    if (!ghost_event_queue_reserve(&peer->events, &peer->allocator))
        return false;
    for (size_t i = 0; i < peer->players.count; i++) {
        other_peer *other = peer->players.at[i];
        const held_move *move = ghost_is_active_in(other, frame->number)
                                    ? ghost_evidence_move_for(&other->evidence, frame->number)
                                    : NULL;
        if (!move)
            continue;
        ghost_export_move(other, move, &moves[event.move_count++]);
        other->last_shared = frame->number;
        other->shown = (uint32_t)max_of(other->shown, frame->number);
    }
    ghost_tell(peer, &event);
    ghost_frames_advance(&peer->frames, peer->now);
    show_passed_moves(peer);
    peer->stats.frames_played++;
    peer->stats.longest_wait = max_of(peer->stats.longest_wait, event.wait);
    return true;
}

static bool continue_frame(ghost_peer *peer, open_frame *frame)
{
    ghost_boot_by_wait(peer);
    ghost_team_dissolve_stalled(peer, frame);
    if (!ghost_reveals_issue_due(peer))
        return false;
    awaited_peers awaited = find_awaited(peer, frame->number);
    if (!peer->pipelined && !frame->move_issued && !awaited.unanswered) {      /* LOCKSTEP-2, LOCKSTEP-3 */
        if (!ghost_issue_play(peer, WIRE_REVEAL, frame->number, &frame->move)) /* LOCKSTEP-6 */
            return false;
        note_move_issued(peer, frame);
    }
    if (peer->messages.due_now && !ghost_issue(peer))
        return false;
    if (frame->move_issued && !awaited.any && !ghost_team_holds(peer, frame)) /* LOCKSTEP-4 */
        return advance(peer, frame);

    peer->lockstep.wait_account = awaited.any ? &peer->stats.proximity_time : &peer->stats.team_time;
    if (awaited.hold_delay)
        peer->lockstep.wait_account = &peer->stats.hold_time;
    peer->lockstep.accounted_at = peer->now;
    return true;
}

/* RESPAWN-4, CATCHUP-3 */
static ghost_time earliest_opening(const ghost_peer *peer)
{
    if (!peer->joining.ready)
        return ghost_respawn_ready_by(peer);
    return ghost_clock_next_opening(peer);
}

static bool do_what_is_due(ghost_peer *peer)
{
    if (!peer->joining.ready && ghost_respawn_is_ready(peer, peer->now)) {
        peer->joining.ready = true;
        ghost_tell(peer, &(ghost_event){.kind = GHOST_EVENT_READY});
    }
    ghost_boot_review(peer);
    if (peer->frames.has_submitted && peer->now >= earliest_opening(peer)) {
        /* STATE-2: these changes are not the opening's, and may have another frame. */
        if (peer->messages.due_now && !ghost_issue(peer))
            return false;
        if (!open_next_frame(peer))
            return false;
    }
    for (size_t before = SIZE_MAX; peer->frames.count && peer->frames.count < before;) { /* PIPELINE-6 */
        before = peer->frames.count;
        if (!continue_frame(peer, ghost_frames_oldest(&peer->frames)))
            return false;
    }
    while (peer->messages.due_now || peer->now >= min_of(peer->messages.ping_at, peer->echoes.due_at))
        if (!ghost_issue(peer))
            return false;
    return true;
}

static ghost_time next_wake(ghost_peer *peer)
{
    ghost_time wake = min_of(peer->messages.ping_at, peer->echoes.due_at);
    if (!peer->joining.ready || peer->frames.has_submitted)
        wake = min_of(wake, earliest_opening(peer));
    return min_of(wake, min_of(peer->reveals.due_at, ghost_boot_next_limit(peer)));
}

void ghost_lockstep_run(ghost_peer *peer)
{
    if (peer->lockstep.wait_account)
        *peer->lockstep.wait_account += peer->now - peer->lockstep.accounted_at;
    peer->lockstep.wait_account = NULL;
    ghost_warnings_review(peer);
    peer->wake_at = do_what_is_due(peer) ? next_wake(peer) : peer->now + RETRY_DELAY;
    if (peer->lockstep.urgent != ghost_frames_are_full(&peer->frames)) { /* FORWARD-7 */
        peer->lockstep.urgent = !peer->lockstep.urgent;
        ghost_i3p_set_urgent(peer->network, peer->now, peer->lockstep.urgent);
    }
}
