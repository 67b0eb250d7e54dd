#include "ghost/reveals.h"

#include "ghost/peer.h"
#include "ghost/sphere.h"

enum {
    LATE_AFTER = 28000,      /* more than the usual age */
    LONGEST_DELAY = 18000,   /* PIPELINE-7, with some to spare for a late wake-up */
    APPLICATION_SLACK = 4000 /* by which a move may come after it is due */
};

static bool is_answered(const ghost_peer *peer, uint32_t frame)
{
    for (size_t i = 0; i < peer->players.count; i++) {
        const other_peer *other = peer->players.at[i];
        if (!ghost_evidence_has_answered(&other->evidence, frame) && ghost_is_awaited(peer, other, frame))
            return false;
    }
    return true;
}

/* LOCKSTEP-2, PIPELINE-6 */
size_t ghost_reveals_count_ready(const ghost_peer *peer)
{
    const frames_in_flight *frames = &peer->frames;
    size_t first = ghost_frames_first_hidden(frames);
    size_t end = first;
    while (peer->pipelined && end < frames->count &&
           is_answered(peer, ghost_frames_view(frames, end)->number))
        end++;
    return end - first;
}

/* A datagram of its own costs about as much as the reveal. That is worth it on a short link, where the delay
 * would be most of the wait, and for a frame that loss has already made late. */
static ghost_time choose_time(ghost_peer *peer, const open_frame *frame)
{
    reveal_schedule *schedule = &peer->reveals;
    ghost_time age = peer->now - frame->opened_at;
    schedule->usual_age = schedule->usual_age ? schedule->usual_age + (age - schedule->usual_age) / 16 : age;
    ghost_time delay = ghost_phase_expected_opening(peer) - peer->now;
    bool shares = !ghost_frames_are_full(&peer->frames) && delay <= min_of(age, LONGEST_DELAY) &&
                  age + delay <= schedule->usual_age + LATE_AFTER;
    return shares ? peer->now + min_of(delay + APPLICATION_SLACK, LONGEST_DELAY) : peer->now;
}

/* PIPELINE-7 */
bool ghost_reveals_issue_due(ghost_peer *peer)
{
    size_t ready = ghost_reveals_count_ready(peer);
    if (!ready) {
        peer->reveals.due_at = GHOST_NEVER;
        return true;
    }
    if (peer->reveals.due_at == GHOST_NEVER)
        peer->reveals.due_at =
            choose_time(peer, ghost_frames_view(&peer->frames, ghost_frames_first_hidden(&peer->frames)));
    if (peer->now < peer->reveals.due_at && !peer->messages.due_now)
        return true;
    return ghost_issue_with_reveals(peer, 0, peer->frames.last_opened, NULL, ready);
}
