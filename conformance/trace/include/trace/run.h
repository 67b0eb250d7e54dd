/* A run of one implementation, the subject. Each step of the adapter protocol is kept whole until it is
 * settled: where the standard leaves the subject a choice, the trace looks ahead to the step's datagrams and
 * events to see which it made. */
#ifndef TRACE_RUN_H
#define TRACE_RUN_H

#include "trace/link.h"

/* What the server owes a request. */
typedef enum owed_answer {
    OWES_NOTHING,
    OWES_CHALLENGE,
    OWES_WELCOME,
    OWES_DENY,
    MAY_ANSWER
} owed_answer;

/* Why nothing more is read of a datagram that the subject sends. */
typedef enum sent_flaw {
    SENT_SOUND,
    SENT_AFTER_DENY,
    SENT_BEFORE_WELCOME,
    SENT_MALFORMED,
    SENT_IN_WRONG_MODE,
    SENT_UNDER_WRONG_ID
} sent_flaw;

/* What is kept of an opened datagram until its step ends. wire_each_signal works on it. */
typedef struct step_datagram {
    struct step_datagram *next;
    trace_packet packet;
    wire_bytes bytes;
    wire_status status;
    wire_header header;
    uint8_t kind; /* 0 if it is malformed or foreign */
    wire_matrix matrix;
    wire_handshake handshake;
    wire_signal *signals;
    size_t signal_count;

    /* An arrival. */
    bool accepted;
    trace_cause cause;
    owed_answer owed;
    bool given_new_id;
    const struct server_client *id_holder; /* with `given_new_id`: one that has it already, or NULL */

    /* One that is sent. */
    sent_flaw flaw;
    uint32_t number_before; /* of the last one sent on its link */
    uint8_t data[];
} step_datagram;

typedef struct given_command {
    struct given_command *next;
    trace_command command;
    uint8_t bytes[];
} given_command;

typedef struct reported_event {
    struct reported_event *next;
    ghost_event event;
    bool matched;
    ghost_move moves[]; /* and then the data */
} reported_event;

typedef struct trace_run {
    trace *trace;
    trace_subject subject;
    trace_peer *self;
    ghost_time local, offset;
    ghost_time now; /* local + offset: game time, once there is one */
    uint64_t newest_packet;
    step_datagram *arrived, **arrived_end, *sent, **sent_end;
    given_command *commands, **commands_end;
    reported_event *events, **events_end;
    id_map sent_numbers; /* by recipient */
    struct subject_peer *peer;
    struct subject_server *server;
} trace_run;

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

static inline bool step_has_signal(const step_datagram *datagram, uint8_t type)
{
    wire_each_signal(signal, datagram)
        if (signal->type == type)
            return true;
    return false;
}

/* The first event of that kind about that peer which the trace has not yet matched, or NULL. */
reported_event *run_find_event(const trace_run *run, ghost_event_kind kind, ghost_peer_id peer);
reported_event *run_find_event_of_kind(const trace_run *run, ghost_event_kind kind);

/* The datagram numbers that have been accepted on a link. */
typedef struct replay_window {
    uint32_t highest;
    uint64_t seen; /* bit i is highest - i */
} replay_window;

#endif
