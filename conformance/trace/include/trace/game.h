/* Games, their peers, and the peers' clocks. They live as long as the trace.
 *
 * Times here are on one peer's own clock, and never wrap: the low 32 bits are its timestamp. Two times of one
 * peer can be compared and subtracted. trace_game_time says what game time one of them is. */
#ifndef TRACE_GAME_H
#define TRACE_GAME_H

#include "common/minmax.h"
#include "trace/id_map.h"
#include "trace/input.h"
#include "trace/number_set.h"

#define TRACE_LONG_AGO (INT64_MIN / 4)
#define TRACE_FAR_OFF (INT64_MAX / 4)

enum {
    /* A real process may be held up. For a deadline, use trace_plainly_late. */
    TRACE_SLACK = 20000,
    RECENT_STATUSES = 8
};

typedef struct trace_game {
    trace *trace;
    uint32_t id;
    ghost_trust trust;
    bool has_parameters; /* a capture that starts mid-game has them within a second */
    ghost_game parameters;
    bool is_pipelined; /* by those */
    void *ghost_state; /* see ghost/listener.h; NULL at first */

    id_map peers;
    ghost_time latest; /* where a new peer's clock starts */
    bool has_clock, has_epoch, authentic;
    ghost_time epoch; /* a time plus this is game time */

    /* The GAME signal. */
    uint8_t *body;
    size_t body_size;
    uint64_t body_packet;
    bool body_from_server;
    uint8_t server_key[GHOST_KEY_SIZE];
    id_map nonces; /* a nonce_holder for each peer that was welcomed */
} trace_game;

typedef struct status_seen {
    uint32_t serial;
    ghost_peer_id sender;
    bool disputed;
    uint64_t digest, packet;
} status_seen;

typedef struct trace_peer {
    trace_game *game;
    ghost_peer_id id;
    bool is_subject;     /* of a run */
    bool has_parameters; /* the next three are known: from a STATUS, or for the subject from its reset */
    bool plays_ghost, supports_teams;
    wire_ghost_parameters ghost;
    ghost_time joined_at; /* the subject's first WELCOME; TRACE_LONG_AGO for any other peer */
    /* The subject: when it was told to leave. In a capture: 2 s before its first leaving STATUS seen, since
     * it may have been told that early. Otherwise TRACE_FAR_OFF. */
    ghost_time leaving_at;
    void *ghost_state; /* see ghost/listener.h; NULL at first */

    uint64_t datagrams;             /* distinct ones that it sent */
    uint64_t cut, unknown_critical; /* of those, the ones of which only the header could be judged */
    ghost_address address;          /* the newest that it sent from */
    ghost_time clock, epoch;
    bool has_clock, has_epoch;
    /* It has contradicted itself, so its rows prove nothing about another peer. */
    bool unreliable;
    bool reuses_numbers; /* it has sent two different datagrams under one */

    id_map links;     /* those that it sends on, by recipient */
    id_map cut_links; /* the same, as the datagrams that are cut short show them */
    struct peer_history *history;
    number_set messages;
    uint32_t rows_forgotten; /* links may still hold their serials, so a new history goes on from here */

    status_seen statuses[RECENT_STATUSES];
    uint64_t parameters_packet, game_digest, game_packet;

    bool has_key, has_nonce;
    bool has_two_keys; /* the server's fault, after which a signature may be under the other */
    uint8_t key[GHOST_KEY_SIZE], nonce[WIRE_NONCE_SIZE];
    uint64_t certificate_digest, nonce_packet;

    void *notes; /* see trace_notes */
} trace_peer;

typedef struct nonce_holder {
    uint8_t nonce[WIRE_NONCE_SIZE];
    const trace_peer *peer;
} nonce_holder;

static inline wire_bytes nonce_name(const uint8_t nonce[WIRE_NONCE_SIZE])
{
    return (wire_bytes){nonce, WIRE_NONCE_SIZE};
}

/* What finds gives NULL if nothing of it has been seen. What obtains makes it if it is new, and gives NULL if
 * that fails the trace. */
trace_game *game_find(trace *traffic, uint32_t id, ghost_trust trust);
trace_game *game_obtain(trace *traffic, uint32_t id, ghost_trust trust);
/* The id must be new. */
trace_peer *peer_add(trace_game *game, ghost_peer_id id);

static inline trace_peer *trace_find_peer(trace_game *game, ghost_peer_id id)
{
    return id_map_get(&game->peers, id);
}

static inline trace_peer *peer_obtain(trace_game *game, ghost_peer_id id)
{
    trace_peer *peer = trace_find_peer(game, id);
    return peer ? peer : peer_add(game, id);
}

/* The time, on that peer's clock, that one of its timestamps stands for. */
ghost_time trace_unwrap(const trace_peer *peer, uint32_t timestamp);
/* False until a STATUS or WELCOME has told how often timestamps have wrapped. A run's times are game times.
 */
bool trace_game_time(const trace_peer *peer, ghost_time time, ghost_time *game_time);
void peer_learn_game_time(trace_peer *peer, ghost_time game_time);
/* Whether the peer sent datagrams at two different times more than TRACE_SLACK after `deadline`, and no later
 * than `undone_at`, a time at which it still had not done what was due. In a run: undone_at >= deadline. */
bool trace_plainly_late(const trace_peer *peer, ghost_time deadline, ghost_time undone_at);

/* What a peer's own rows in a capture prove of its entry for an origin at one time. A row of that very time
 * proves nothing, since the peer may have acted before or after it. Only about the last 16 changes are
 * remembered. */
typedef struct trace_entry_bounds {
    uint32_t at_least; /* 0 if no earlier row is known */
    uint32_t at_most;  /* UINT32_MAX if no later row is known */
    /* One row version before and after, with the origin followed: it was a followed member all the while. */
    bool followed;
    ghost_time followed_since; /* with `followed`: it has been so at least since then */
    uint64_t earlier_packet, later_packet;
} trace_entry_bounds;

trace_entry_bounds trace_entry_at(trace_peer *peer, ghost_peer_id origin, ghost_time time);

#endif
