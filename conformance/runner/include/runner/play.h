/* Plays a case to an implementation, and judges what it does. */
#ifndef RUNNER_PLAY_H
#define RUNNER_PLAY_H

#include "runner/implementation.h"

typedef enum play_verdict {
    PLAY_PASS,
    PLAY_FAIL,
    PLAY_UNSUPPORTED,
    PLAY_ERROR, /* it could not be judged */
    PLAY_VERDICT_COUNT
} play_verdict;

extern const char *const play_verdict_names[];

enum {
    PLAY_MAX_FAILURES = 4, /* of one requirement; more are only counted */
    PLAY_FAILURE_PACKETS = 1 + JUDGE_MAX_EVIDENCE
};

/* Times are the case's. Packet number n of the exchange is items[n - 1]. */
typedef struct play_packet {
    ghost_time time;
    bool outbound; /* from the implementation */
    ghost_address source, destination;
    wire_bytes bytes;
} play_packet;

/* A command to the implementation, or an event from it. */
typedef struct play_note {
    ghost_time time;
    uint64_t packets_before;
    const char *text;  /* "do move 1,2,0" or "event drop peer=2 reason=wait frame=7" */
    ghost_event event; /* of kind 0 for a command or its rejection; without its data and moves */
} play_note;

typedef struct play_failure {
    requirement_id requirement;
    ghost_time time;
    bool from_rules;                        /* or from an expectation of the case */
    const char *message;                    /* what was expected and seen; terminal-safe */
    uint64_t packets[PLAY_FAILURE_PACKETS]; /* the proof, then what bears on it; each may be 0 */
} play_failure;

typedef struct play_result {
    play_verdict verdict;
    error_line reason;           /* why it is unsupported or an error; may be set on a failure too */
    bool situation_missed;       /* the error is that the implementation never got where the case needs it */
    bool situation_avoided;      /* it is unsupported because the implementation lawfully stayed out of it */
    const char *log;             /* the end of the implementation's standard error, terminal-safe; or NULL */
    LIST(play_failure) failures; /* those from the rules first */
    uint64_t failures_left_out;
    LIST(play_packet) exchange;
    ghost_peer_id tested; /* the implementation's id in the exchange */
    LIST(play_note) notes;
    judge_tally tallies[REQUIREMENT_COUNT];
    arena memory;
} play_result;

/* A decision that is taken out of the implementation's replies from some time on, to see that a case needs
 * it. */
typedef struct play_withheld {
    ghost_event_kind kind; /* 0 for none */
    ghost_peer_id peer;    /* 0 for any */
    ghost_peer_id to;      /* if set, the decision is to forward the messages of `peer` to this member */
    ghost_time from;
} play_withheld;

/* All zeros is virtual time. */
typedef struct play_settings {
    bool udp;
    bool stop_at_violation;
    play_withheld withheld;
} play_settings;

/* Always fills `result`, which is then to be freed. */
void case_play(const test_case *test, implementation *tested, const play_settings *settings,
               play_result *result);
void play_result_free(play_result *result);

/* The number of the packet that proves it, or else of the last one before it. 0 if there are none. */
uint64_t play_failure_place(const play_result *result, const play_failure *failure);
/* A pcapng of the exchange, with the failures, commands and events as packet comments. */
bool play_write_exchange(const play_result *result, const char *title, const char *path, error_line *error);
/* Such as "2 -> 1  #7, message 2:5 (commit, frame 12), status of 2". Returns `out`. */
char *play_describe_packet(const play_packet *packet, char *out, size_t capacity);

#endif
