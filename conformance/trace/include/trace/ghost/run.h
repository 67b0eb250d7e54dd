/* In a run: an exact model of what the subject knows, taken through its timeline one instant at a time.
 *
 * The subject may act after any message of an instant. So each member has a list of the states that it passes
 * through, and a cursor that moves on only as far as the subject's own messages show. */
#ifndef TRACE_GHOST_RUN_H
#define TRACE_GHOST_RUN_H

#include "trace/ghost/digests.h"
#include "trace/ghost/records.h"
#include "trace/ghost/statement.h"
#include "trace/ghost/timeline.h"

typedef struct run_member {
    other_peer base;
    ghost_history past;
    knowledge live;    /* after all that has been taken in */
    knowledge unknown; /* stands in while it is uncertain */
    knowledge *states; /* in this instant; the first is how it began */
    unsigned *arisen;  /* for each state, the REASON_BITs that led to it */
    size_t count, capacity;
    size_t cursor, cursor_at_move;
    size_t on_time; /* the last state that comes from a message of the instant's first step */
    span uncertain; /* through these times it is not known what the subject has consumed */
    bool is_heard;  /* RESPAWN-4 */
    uint32_t last_shared;
    unsigned reasons; /* since it became active, up to the cursor */
    bool was_removed; /* since the subject's last message, up to the cursor */
    uint32_t echoed, unechoed;
    ghost_time unechoed_since;
    bool bond_told, ban_told;
    bool may_have_stalled; /* its bond ended in an instant whose messages were not seen */
    ghost_time dropped_us_at, stalled_at;
    digest_log *digests;
    bool digests_differed; /* the last two that were compared */
} run_member;

typedef struct submitted_move {
    struct submitted_move *next;
    ghost_point position;
    uint64_t data;  /* a digest */
    uint32_t frame; /* in a pipelined game, once it is opened */
} submitted_move;

typedef struct given_digest {
    struct given_digest *next;
    state_digest digest;
    ghost_time time;
    bool may_be_issued; /* in a message that was never seen */
} given_digest;

typedef struct ghost_run {
    trace_peer *subject;
    const ghost_game *game;
    run_timeline timeline;
    ghost_history past;
    issuer_state issuer;
    frames_in_flight *frames;  /* the issuer's */
    frames_in_flight at_start; /* those as the instant began */
    struct decisions_told *told;
    other_peers members;
    bool was_complete;                          /* all the messages of the instant before are known */
    bool has_acted;                             /* the application has submitted a move or an offer */
    bool may_be_ready, is_ready;                /* RESPAWN-4 */
    submitted_move *submitted, *last_submitted; /* not yet advanced, oldest first */
    size_t submitted_count;
    bool has_position;
    ghost_point position; /* of the newest move submitted */
    bool was_held_back;   /* by the frame limit */
    ghost_time issued_at;
    wire_set offers;
    ghost_time offered_at; /* the newest request that changed them */

    /* In a pipelined game. */
    span heard, heard_at_start; /* the highest frame that a member's message has made due */
    play_records records;
    digest_log *digests;
    given_digest *unissued; /* oldest first */

    void *notes; /* the listener's, from the trace's memory; released with this */
    wire_ghost_message ghost;
    statement statements[MOST_OTHERS];
    offered_peer offered[MOST_OTHERS];
} ghost_run;

static inline run_member *member_at(const ghost_run *run, size_t index)
{
    return (run_member *)run->members.items[index];
}

static inline bool is_uncertain(const run_member *other, ghost_time time)
{
    return span_has(other->uncertain, time);
}

static inline run_member *member_find(const ghost_run *run, ghost_peer_id id)
{
    return (run_member *)others_find(&run->members, id);
}

/* The submitted move that was opened as this frame, or with 0 the oldest that is not yet opened. NULL if
 * there is none. Only in a pipelined game. */
submitted_move *run_find_submitted(const ghost_run *run, uint32_t frame);
/* Bounds on the due frame, at a time of the instant at hand or just before it. */
span run_due_frame(const ghost_run *run, ghost_time time);

/* The states from the cursor on. */
const knowledge *member_states(run_member *other, ghost_time time, size_t *count);
/* What is agreed between the states from `first` on, for a peer that is offered a bond. */
offered_peer member_as_offered(const ghost_run *run, const run_member *other, size_t first, uint32_t echoed,
                               ghost_time time);

#endif
