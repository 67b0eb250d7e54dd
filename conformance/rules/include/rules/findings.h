/* What the rules find: violations, decisions of peers, and tallies. */
#ifndef RULES_FINDINGS_H
#define RULES_FINDINGS_H

#include "rules/requirements.h"

#include <ghost/common.h>

enum {
    JUDGE_MESSAGE_SIZE = 512,
    JUDGE_MAX_EVIDENCE = 4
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
    JUDGE_UNREFUSE,
    JUDGE_DIVERGED /* the digests of `peer` and `subject` differ, first for `frame` */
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

/* How often a requirement's situation arose for one peer, and how that ended. */
typedef struct judge_tally {
    uint64_t held, violated, undecidable;
} judge_tally;

#endif
