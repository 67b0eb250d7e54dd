/* The search for the cause of one symptom, in the last seconds of its game. */
#ifndef EXPLAIN_INQUIRY_H
#define EXPLAIN_INQUIRY_H

#include "explain/incidents.h"
#include "trace/ghost/words.h"
#include "trace/trace.h"

enum {
    MILLISECOND = 1000,
    LOOK_BACK = 6 * SECOND,
    SAME_TIME = 2 * MILLISECOND,
    LONG_WAIT_FRAMES = 4
};

typedef struct timed_violation {
    ghost_time time; /* when it was proved */
    judge_violation violation;
} timed_violation;

typedef LIST(timed_violation) timed_violations;

/* Why did `waiter` lack the messages of `peer`, from one time to another? */
typedef struct inquiry {
    const recent_game *game;
    const timed_violations *violations;
    ghost_peer_id waiter, peer;
    ghost_time from, to;
    ghost_time limit; /* a round trip above this is too slow */
    ghost_time since; /* set with a finding: when that trouble began */
    diagnosis *found;
    uint32_t frame;        /* in a pipelined game, the one that was held up; or 0 */
    ghost_time usual_trip; /* of the two, if `limit` allows for it; or 0 */
} inquiry;

/* cause.c. Call it once the traffic of the seconds after has been seen. */
void cause_diagnose(const capture_survey *survey, const recent_game *game, const timed_violations *violations,
                    symptom *effect);
/* Always true. */
bool conclude(inquiry *ask, explain_cause cause, ghost_peer_id culprit, const char *format, ...)
    PRINTF_LIKE(4, 5);
void conclude_also(inquiry *ask, const char *format, ...) PRINTF_LIKE(2, 3);

/* Each question below is true, with the finding set, if that is the answer. */

/* violations.c */
bool drop_broke_a_rule(inquiry *ask, uint64_t packet);
bool delivery_broke_a_rule(inquiry *ask);
bool peer_broke_a_rule(inquiry *ask);
/* One by the peer, within a second or so of the span; or NULL. */
const judge_violation *violation_by_peer(const inquiry *ask, requirement_id rule);
bool is_permission_to_drop(requirement_id rule);
bool names_peer(const char *text, ghost_peer_id peer);

/* absence.c */
bool either_was_frozen(inquiry *ask);
bool peer_fell_silent(inquiry *ask);

/* lateness.c */
bool peer_withheld_its_reveal(inquiry *ask);
/* For at least this share of the span, it could have moved and did not. */
bool peer_was_idle(inquiry *ask, double share);
bool peer_was_held_up(inquiry *ask);

/* frames.c: one frame of a peer, as its messages show it. */
typedef struct played_frame {
    const recent_message *opening, *move, *next_opening; /* the last two may be NULL */
    bool has_wait;
    ghost_time advanced; /* with `has_wait` */
    bool is_whole;       /* no message is missing up to the next opening */
} played_frame;

/* The last frame that was opened by that time, or else the first. Its `opening` is NULL if there is none. */
played_frame frame_at(const recent_peer *peer, ghost_time time);
played_frame frame_after(const recent_peer *peer, const played_frame *frame);
const recent_message *opening_of(const recent_peer *peer, uint32_t frame);
/* The first for that frame or a later one, or NULL. */
const recent_message *opening_from(const recent_peer *peer, uint32_t frame);
/* Whose message or drop ended the wait that ended at that time; 0 if unknown. */
ghost_peer_id awaited_until(const recent_peer *peer, ghost_time advanced, bool *was_dropped);
ghost_time max_wait_of(const recent_game *game, ghost_peer_id id);

static inline bool is_opening(const recent_message *message)
{
    return message->kind == WIRE_MOVE || message->kind == WIRE_COMMIT;
}

/* network.c */
/* Dead, narrow or lossy, or too slow for the limit by itself. */
bool path_was_bad(inquiry *ask);
/* Slow or lossy enough to matter, where nothing else did. */
bool path_was_poor(inquiry *ask);
/* Adds what was measured to a finding that names no cause. */
void describe_path(inquiry *ask);
/* Narrows the span to the slowest message that either of the two echoed in it. */
void focus_on_slowest_echo(inquiry *ask);

static inline double in_ms(int64_t microseconds)
{
    return (double)microseconds / 1e3;
}

#endif
