/* A peer's pending commitments, and what a message's MOVE, COMMIT or REVEAL does to them. */
#ifndef TRACE_GHOST_COMMITMENTS_H
#define TRACE_GHOST_COMMITMENTS_H

#include "trace/fact.h"
#include "wire/ghost_message.h"

#include <string.h>

enum {
    COMMITMENTS_KEPT = 256,
    SALTS_KEPT = 32
};

typedef struct commitment_hash {
    uint8_t bytes[WIRE_COMMITMENT_SIZE];
} commitment_hash;

typedef struct commitment {
    commitment_hash hash;
    uint32_t frame;
    fact is_pending;
} commitment;

/* A pipelined game has a queue of them. It is a stretch of the origin's commitment_log. */
typedef struct commitment_queue {
    uint32_t ended;        /* none is pending for this frame or an earlier one */
    uint32_t first_opened; /* the frame of the evidence's first COMMIT or MOVE, or 0 */
    bool is_exact;         /* every COMMIT for a later frame than `ended` is pending */
} commitment_queue;

typedef struct logged_commitment {
    uint32_t frame, number;
    uint32_t clock_before; /* of the message before; UINT32_MAX if that is not known */
    uint8_t hash[WIRE_PIPELINED_COMMITMENT_SIZE];
} logged_commitment;

/* An origin's newest pipelined COMMITs, in the order of their frames. */
typedef struct commitment_log {
    uint32_t first, count;
    bool is_whole; /* it lacks none that can be pending */
    logged_commitment ring[COMMITMENTS_KEPT];
} commitment_log;

/* The salts of a peer's newest reveals. */
typedef struct recent_salts {
    uint8_t newest[SALTS_KEPT][WIRE_SALT_SIZE];
    /* That of the last reveal whose count was a power of two, which finds a cycle of any length. */
    uint8_t older[WIRE_SALT_SIZE];
    size_t seen;
} recent_salts;

static inline bool same_hash(const commitment_hash *a, const commitment_hash *b)
{
    return !memcmp(a->bytes, b->bytes, sizeof a->bytes);
}

static inline bool play_has_move(uint8_t play)
{
    return play == WIRE_MOVE || play == WIRE_REVEAL;
}

static inline bool play_can_open(uint8_t play)
{
    return play == WIRE_MOVE || play == WIRE_COMMIT;
}

/* Its REVEALs and its MOVE. */
static inline size_t count_moves(const wire_ghost_message *ghost)
{
    return (size_t)ghost->reveal_count + play_has_move(ghost->play);
}

/* They come in the order in which they take effect. A MOVE has no salt. */
static inline wire_reveal move_at(const wire_ghost_message *ghost, size_t index)
{
    if (index < ghost->reveal_count)
        return ghost->reveals[index];
    return (wire_reveal){ghost->frame, ghost->play == WIRE_REVEAL ? ghost->salt : NULL, ghost->move};
}

static inline bool is_early(const commitment_queue *queue, uint32_t frame)
{
    return !queue->first_opened || frame < queue->first_opened;
}

static inline bool breaks_commitment(ghost_ban_cause cause)
{
    return cause == GHOST_BAN_ABANDONED || cause == GHOST_BAN_MISMATCH;
}

/* A plain message's COMMIT, or what its REVEAL hashes to; otherwise zeros. */
commitment_hash commitment_hash_of(uint32_t game, ghost_peer_id origin, const wire_ghost_message *ghost);
/* Keeps the salts of the message's REVEALs, and says whether they are new. MAYBE for the first, or with none.
 */
fact salts_add(recent_salts *salts, const wire_ghost_message *ghost);

void log_add(commitment_log *log, const logged_commitment *added);
/* The first for that frame or a later one, or NULL. `log` may be NULL in all of these. */
logged_commitment *log_from(commitment_log *log, uint32_t frame);
/* Whether the REVEAL hashes to the COMMIT for its frame. */
fact log_confirms(commitment_log *log, uint32_t game, ghost_peer_id origin, const wire_reveal *reveal);

/* These are of the queue in evidence whose clock is `clock`. */
fact queue_has(commitment_log *log, const commitment_queue *queue, uint32_t clock, uint32_t frame);
/* Whether any is pending. With YES, `frame` is that of the oldest that the log has. */
fact queue_oldest(commitment_log *log, const commitment_queue *queue, uint32_t clock, uint32_t *frame);
/* At least this many are pending. */
uint32_t queue_length(commitment_log *log, const commitment_queue *queue, uint32_t clock);

#endif
