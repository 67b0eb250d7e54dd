/* One step of the adapter protocol, kept whole until it is settled. Where the standard leaves the subject a
 * choice, the model looks ahead to the step's datagrams and events to see which it made. */
#ifndef JUDGE_WITNESS_STEP_H
#define JUDGE_WITNESS_STEP_H

#include "engine.h"

#define NO_RULE REQUIREMENT_COUNT

/* What the server owes a request. */
typedef enum owed_answer {
    OWES_NOTHING,
    OWES_CHALLENGE,
    OWES_WELCOME,
    OWES_DENY,
    MAY_ANSWER
} owed_answer;

typedef struct passage {
    struct passage *next;
    trace_packet packet;
    wire_status status;
    wire_datagram datagram;
    bool accepted;
    requirement_id rule; /* for an arrival: the one that drops it, or that it puts to the test; or NO_RULE */
    owed_answer owed;
    uint8_t bytes[];
} passage;

typedef struct given_command {
    struct given_command *next;
    trace_command command;
    uint8_t bytes[];
} given_command;

typedef struct told_event {
    struct told_event *next;
    ghost_event event;
    bool matched;
    ghost_move moves[]; /* and then the data */
} told_event;

typedef struct witness {
    trace *trace;
    trace_subject subject;
    trace_peer *self;
    ghost_time local, offset;
    ghost_time now; /* local + offset: game time, once there is one */
    uint64_t newest_packet;
    passage *arrived, **arrived_end, *sent, **sent_end;
    given_command *commands, **commands_end;
    told_event *events, **events_end;
    id_map sent_numbers; /* by recipient */
    struct peer_model *peer;
    struct server_model *server;
} witness;

/* Violations by the subject. */
#define FAULT(w, rule, evidence, ...) judge_violated((w)->self, rule, evidence, __VA_ARGS__)
#define REQUIRE(w, rule, holds, evidence, ...) JUDGE_REQUIRE((w)->self, rule, holds, evidence, __VA_ARGS__)

static inline void held(witness *w, requirement_id rule)
{
    if (rule != NO_RULE)
        judge_held(w->self, rule);
}

static inline requirement_id rule_or(requirement_id rule, requirement_id otherwise)
{
    return rule == NO_RULE ? otherwise : rule;
}

static inline bool same_address(const ghost_address *a, const ghost_address *b)
{
    return a->port == b->port && !memcmp(a->ip, b->ip, sizeof a->ip);
}

static inline bool cells_are_neighbours(ghost_point a, ghost_point b)
{
    int64_t x = (int64_t)a.x - b.x;
    int64_t y = (int64_t)a.y - b.y;
    int64_t z = (int64_t)a.z - b.z;
    return x >= -1 && x <= 1 && y >= -1 && y <= 1 && z >= -1 && z <= 1;
}

static inline bool same_point(ghost_point a, ghost_point b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

/* The next signal of one type in a datagram that can be read. Start with signals_of. */
wire_reader signals_of(const passage *datagram);
bool next_signal(wire_reader *signals, uint8_t type, wire_reader *body);
/* Whether the datagram has an unknown signal or an extension (WIRE-5). */
bool has_extension(const passage *datagram);

/* The first event of that kind about that peer which the model has not yet matched, or NULL. */
told_event *told_peek(const witness *w, ghost_event_kind kind, ghost_peer_id peer);

/* LINK-4. */
typedef struct replay_window {
    uint32_t highest;
    uint64_t seen; /* bit i is highest - i */
} replay_window;

bool window_allows(const replay_window *window, uint32_t number);
void window_accept(replay_window *window, uint32_t number);

/* The rule by which any endpoint drops this datagram on sight, or NO_RULE. */
requirement_id gate_format(const witness *w, const passage *datagram);
bool gate_mac_is_wrong(const witness *w, const passage *datagram);
/* What holds for every datagram that the subject sends. False if it is too broken to judge further. */
bool gate_judge_sent(witness *w, const passage *datagram);

bool peer_begin(witness *w);
void peer_review_pause(witness *w);
void peer_settle(witness *w);
void peer_release(witness *w);

bool server_begin(witness *w);
void server_settle(witness *w);
void server_release(witness *w);

#endif
