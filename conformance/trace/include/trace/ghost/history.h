/* One origin's recent messages, each opened once and reduced to the evidence after it. Any may be missing. */
#ifndef TRACE_GHOST_HISTORY_H
#define TRACE_GHOST_HISTORY_H

#include "trace/ghost/commitments.h"
#include "trace/trace.h"

/* Shared by a run of messages that have the same ones. NULL stands for all empty. */
typedef struct peer_sets {
    unsigned references;
    uint32_t since; /* the first message of the run */
    wire_set team, booted, aggrieved;
    wire_set active;    /* in a pipelined game */
    wire_set timed_out; /* dropped for `wait` in this very message */
} peer_sets;

/* What a peer holds of an origin (spec/ghost.md, "What a peer knows"), apart from the older moves. */
typedef struct evidence {
    uint32_t newest; /* the newest readable message; 0 if the evidence is empty */
    uint32_t timestamp, clock;
    uint32_t last_move; /* a counter; 0 if there is none, or it is not known */
    bool moves_known, is_pipelined;
    commitment pending;     /* in a plain game */
    commitment_queue queue; /* in a pipelined one */
    peer_sets *sets;
} evidence;

typedef struct played_move {
    uint32_t counter, number, frame;
    ghost_point position;
    uint64_t data; /* a digest, which only history_consume takes */
} played_move;

typedef enum message_kind {
    MESSAGE_READABLE,
    MESSAGE_UNREADABLE,
    MESSAGE_NOT_GHOST
} message_kind;

typedef struct past_message {
    uint32_t number;
    uint8_t kind, play, move_count, echo_count;
    uint8_t cheat; /* the ghost_ban_cause that it earns from a peer that has all before it */
    bool tested;   /* all that the tests for a ban need was known */
    bool extended; /* it has a field that this version does not define */
    uint32_t first_echo;
    commitment_hash hash; /* in a plain game: its COMMIT, or what its REVEAL hashes to */
    uint64_t packet;
    evidence after;
} past_message;

typedef struct past_echo {
    ghost_peer_id peer;
    uint32_t number;
    uint32_t base; /* the echoed timestamp plus the time held */
} past_echo;

typedef struct ghost_history {
    trace_peer *origin;
    uint32_t newest, newest_counter, echoes_added;
    uint32_t mask;    /* there are mask + 1 messages, twice as many moves and four times as many echoes */
    bool has_cheated; /* the origin has cheated, so its counters no longer order its moves */
    ghost_ban_cause first_cheat;
    past_message *messages;
    played_move *moves;
    past_echo *echoes;
    commitment_log *commitments; /* from the first pipelined message on, unless memory is tight */
} ghost_history;

/* `depth` is a power of two; less is taken if memory is tight. */
bool history_init(ghost_history *past, trace_peer *origin, uint32_t depth);
void history_release(ghost_history *past);

static inline const past_message *history_message(const ghost_history *past, uint32_t number)
{
    const past_message *slot = &past->messages[number & past->mask];
    return number && slot->number == number ? slot : NULL;
}

static inline const played_move *history_move(const ghost_history *past, uint32_t counter)
{
    const played_move *slot = &past->moves[counter & (2 * past->mask + 1)];
    return counter && slot->counter == counter ? slot : NULL;
}

/* Adds what the traffic shows, in any order. `ghost` is NULL unless the message is a readable Ghost one. NULL
 * if it is too old to keep. */
const past_message *history_observe(ghost_history *past, const trace_message *message,
                                    const wire_ghost_message *ghost);
/* Adds the next readable message of a peer that holds exactly `before`. One that cheats adds no move. */
const past_message *history_consume(ghost_history *past, const evidence *before, const trace_message *message,
                                    const wire_ghost_message *ghost);

/* Whether the message echoes `peer`, and with YES the echo. */
fact history_echo(const ghost_history *past, const past_message *message, ghost_peer_id peer,
                  past_echo *echo);

/* Finds the newest of moves `first` to `last` that is for a frame before `frame`. */
fact history_move_before(const ghost_history *past, uint32_t first, uint32_t last, uint32_t frame,
                         const played_move **found);

/* The move that gives the origin's own position before `frame`, as of its message `number`: the newest for
 * an earlier frame, or else its first. NULL if that is not known. */
const played_move *history_position_before(const ghost_history *past, uint32_t number, uint32_t frame);
/* The same, where the origin may have moves that are hidden or not captured: at most `steps` lie between. */
const played_move *history_position_near(const ghost_history *past, uint32_t frame, uint32_t *steps);

peer_sets *sets_share(peer_sets *sets);
void sets_release(trace *traffic, peer_sets *sets);
bool sets_offer(const peer_sets *sets, ghost_peer_id peer);
bool sets_refuse(const peer_sets *sets, ghost_peer_id peer);

static inline uint64_t distance_squared(ghost_point a, ghost_point b)
{
    int64_t x = (int64_t)a.x - b.x;
    int64_t y = (int64_t)a.y - b.y;
    int64_t z = (int64_t)a.z - b.z;
    return (uint64_t)(x * x) + (uint64_t)(y * y) + (uint64_t)(z * z);
}

static inline bool is_same_place(ghost_point a, ghost_point b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static inline bool is_within(uint64_t squared, uint64_t radius)
{
    return radius >= UINT64_C(1) << 31 || squared <= radius * radius;
}

#endif
