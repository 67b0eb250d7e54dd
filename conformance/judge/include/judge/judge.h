/* The rule engine: watches datagrams and says which requirement each one breaks.
 *
 * It does no I/O, and uses the codec but none of the reference's state machines. It reports a violation only
 * if every history that fits what it was shown has one. */
#ifndef JUDGE_JUDGE_H
#define JUDGE_JUDGE_H

#include "judge/keys.h"
#include "judge/requirements.h"
#include "wire/datagram.h"

typedef struct judge judge;

/* One UDP payload from a capture. It may hold several datagrams glued together, be cut short, be a copy of
 * one seen before, or not be Ghost/I3P at all. */
typedef struct judge_packet {
    uint64_t number; /* Wireshark's frame number */
    int64_t time_ns; /* the capture's clock: for display, never for a verdict */
    ghost_address source, destination;
    const uint8_t *payload;
    size_t captured_size, size;
} judge_packet;

enum {
    JUDGE_MESSAGE_SIZE = 512,
    JUDGE_MAX_EVIDENCE = 4,
    JUDGE_MAX_GAMES = 1024,
    JUDGE_MAX_PEERS = 4096, /* in all games together */
    JUDGE_MAX_MIB = 56
};

typedef struct judge_violation {
    requirement_id requirement;
    uint64_t packet; /* the first that proves it */
    uint32_t game;
    ghost_peer_id peer;                    /* who is at fault; 0 is the server */
    char message[JUDGE_MESSAGE_SIZE];      /* what was expected and seen, with the numbers; plain ASCII */
    uint64_t evidence[JUDGE_MAX_EVIDENCE]; /* earlier packets that bear on it, or 0 */
} judge_violation;

typedef enum judge_event_kind {
    JUDGE_JOINED,
    JUDGE_LEFT,
    JUDGE_REMOVED,
    JUDGE_GAP,
    JUDGE_RELAYING, /* `peer` starts to forward the messages of `subject` */
    JUDGE_DROP,
    JUDGE_RESPAWN,
    JUDGE_BAN,
    JUDGE_SKIP,
    JUDGE_BOND,
    JUDGE_UNBOND,
    JUDGE_REFUSE,
    JUDGE_UNREFUSE
} judge_event_kind;

/* A decision that `peer` made about `subject`. Each is reported once, however many copies show it. */
typedef struct judge_event {
    judge_event_kind kind;
    uint64_t packet;
    uint32_t game;
    ghost_peer_id peer, subject;
    ghost_time game_time;
    uint32_t frame;
    uint32_t reason;                  /* a ghost_reason; for JUDGE_BAN a ghost_ban_cause */
    char message[JUDGE_MESSAGE_SIZE]; /* the story with its numbers; plain ASCII */
} judge_event;

/* The callbacks run during the call that shows the evidence. Either may be NULL. */
typedef struct judge_settings {
    void *context;
    void (*on_violation)(void *context, const judge_violation *violation);
    void (*on_event)(void *context, const judge_event *event);
    const judge_keys *keys; /* may be NULL; must outlive the judge */
    /* A caller that verifies the same traffic itself can answer from memory, in place of judge_keys_verify
     * and ghost_wire_signature_is_correct. Either may be NULL. */
    judge_authenticity (*verify_mac)(const judge_keys *keys, const uint8_t *datagram, size_t size);
    bool (*verify_signature)(const uint8_t key[GHOST_KEY_SIZE], uint8_t type, uint32_t game, wire_bytes body);
} judge_settings;

/* NULL if memory ran out. */
judge *judge_create(const judge_settings *settings);
void judge_destroy(judge *engine);

/* False once a limit is passed or memory has run out; judge_failure says which. */
bool judge_observe(judge *engine, const judge_packet *packet);
const char *judge_failure(const judge *engine);
/* The size of the first of the datagrams that offload may have glued into one payload. */
size_t judge_first_datagram_size(const uint8_t *data, size_t captured, size_t size);

typedef enum judge_outcome {
    JUDGE_NOT_EXERCISED,
    JUDGE_UNDECIDABLE,
    JUDGE_HELD,
    JUDGE_VIOLATED
} judge_outcome;

/* How often a requirement's situation arose for one peer, and how that ended. */
typedef struct judge_tally {
    uint64_t held, violated, undecidable;
} judge_tally;

typedef struct judge_peer_report {
    uint32_t game;
    ghost_peer_id peer;
    ghost_trust trust;
    ghost_address address;      /* the newest that it sent from */
    uint64_t datagrams;         /* distinct ones that it sent */
    const judge_tally *tallies; /* REQUIREMENT_COUNT of them */
} judge_peer_report;

judge_outcome judge_outcome_of(const judge_tally *tally);
/* False if no capture can show that the requirement held; some of those can still be seen violated. */
bool judge_capture_can_confirm(requirement_id rule);
/* Count `index` up from 0 until this returns false. In the order of game and id. */
bool judge_get_peer(judge *engine, size_t index, judge_peer_report *report);

typedef struct judge_totals {
    uint64_t datagrams; /* distinct Ghost/I3P ones */
    uint64_t copies, truncated, malformed, unauthentic, unverified;
    uint64_t missing; /* holes in the links' numbers */
    size_t games;
} judge_totals;

judge_totals judge_get_totals(const judge *engine);
/* One line for each kind of evidence that the capture lacks. Count `index` up from 0 until this is false. */
bool judge_missing_evidence(const judge *engine, size_t index, char line[JUDGE_MESSAGE_SIZE]);

#endif
