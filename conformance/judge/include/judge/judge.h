/* The rule engine: watches datagrams and says which requirement each one breaks.
 *
 * It does no I/O, and uses the codec but none of the reference's state machines. It reports a violation only
 * if every history that fits what it was shown has one. */
#ifndef JUDGE_JUDGE_H
#define JUDGE_JUDGE_H

#include "judge/keys.h"
#include "judge/requirements.h"
#include "judge/scripted.h"
#include "rules/findings.h"
#include "trace/input.h"

typedef struct judge judge;
typedef trace_packet judge_packet;
typedef trace_totals judge_totals;

enum {
    JUDGE_MAX_GAMES = TRACE_MAX_GAMES,
    JUDGE_MAX_PEERS = TRACE_MAX_PEERS,
    JUDGE_MAX_MIB = TRACE_MAX_MIB
};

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
/* The trace that it judges, for more listeners (trace/trace.h). */
trace *judge_trace(judge *engine);

/* Give it each comment of the capture's first packet, before that packet. True if this one says who is
 * scripted: those peers then have no violations and no reports. */
bool judge_take_comment(judge *engine, const char *text, size_t size);
/* The one party that is not scripted, or NULL if no comment has said so. */
const ghost_peer_id *judge_tested(const judge *engine);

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

judge_totals judge_get_totals(const judge *engine);
/* One line for each kind of evidence that the capture lacks. Count `index` up from 0 until this is false. */
bool judge_missing_evidence(const judge *engine, size_t index, char line[JUDGE_MESSAGE_SIZE]);

#endif
