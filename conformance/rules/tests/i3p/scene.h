/* Writes a capture one datagram at a time, and keeps what the rules make of it. */
#ifndef RULES_TESTS_SCENE_H
#define RULES_TESTS_SCENE_H

#include "rules/rules.h"
#include "test_main.h"
#include "wire/crypto.h"

enum {
    MS = 1000,
    SCENE_PEERS = 3,
    SCENE_GAME = 0x1a2b3c4d,
    SCENE_VIOLATIONS = 64
};

/* Peers 1 to 3 follow each other. Each echoes the last datagram that it was sent. */
typedef struct scene_peer {
    wire_row row;
    uint32_t serial;
    uint32_t sent[SCENE_PEERS + 1];
    struct {
        uint32_t number, timestamp;
        ghost_time at;
    } got[SCENE_PEERS + 1];
} scene_peer;

typedef struct scene {
    trace *traffic;
    rules *judging;
    trace_keys *keys;
    ghost_game game;
    ghost_trust trust;
    uint8_t key[GHOST_KEY_SIZE];
    wire_key_pair signer; /* everybody's, in a signed game */
    ghost_time now;
    scene_peer peers[SCENE_PEERS + 1];
    uint64_t packets;
    ghost_address destination; /* of a run's packets */
    size_t violation_count;
    judge_violation violations[SCENE_VIOLATIONS];
} scene;

/* Besides these, each has GAME and a new STATUS unless it is `bare`. */
typedef struct outline {
    ghost_peer_id from, to;
    ghost_peer_id origin; /* of a MESSAGE, or 0 */
    uint32_t number;
    const char *payload;
    bool pings; /* the MESSAGE is a Ghost message with no move */
    bool bare, leaving, deaf, can_team;
    uint32_t gap;                    /* a gap mark for the recipient, or 0 */
    const wire_relayed_row *relayed; /* or NULL */
    bool starts, has_cell;           /* a start mark at 0 for the recipient; a cell in the STATUS */
    wire_cell cell;
    uint8_t unknown;           /* the type of a signal to add, or 0 */
    const wire_member *member; /* or NULL */
} outline;

extern scene the;

void scene_begin(void);
/* Peers 1 and 2 have come to echo each other under steady rows. */
void scene_begin_warm(void);
void scene_end(void);

uint32_t *entry_of(ghost_peer_id owner, ghost_peer_id origin);
/* Sends it, without the capture seeing it. */
ghost_datagram compose(outline what);
void show_bytes(const uint8_t *data, size_t captured_size, size_t size, ghost_peer_id host);
void show(const ghost_datagram *datagram);
void send_now(outline what);

/* JOIN and REFRESH go from `peer` to the server, and the rest the other way. A WELCOME has the GAME. */
ghost_datagram compose_handshake(ghost_peer_id peer, wire_handshake handshake, const wire_member *member);

/* A run in place of the capture. The subject is the server, or a peer that has sent its JOIN. */
void run_begin(bool is_server);
/* The subject has joined as peer 1, follows peer 2, and has no other member. */
void run_begin_joined(void);
void arrives(ghost_datagram datagram);
void subject_sends(ghost_datagram datagram);
void subject_reports(ghost_event event);
/* Ends the step, and begins the next after a pause. */
void settle(ghost_time pause);

/* Each case runs twice, with _i 0 and 1: lawfully, and with one fault. */
void assert_verdict(bool breaks, ghost_peer_id peer, requirement_id rule);
judge_tally tally_of(ghost_peer_id peer, requirement_id rule);
bool lacks_evidence(const char *words);
/* There is a violation, and every one is of this rule by this peer. */
void assert_blamed(ghost_peer_id peer, requirement_id rule);
void assert_clean(void);

#endif
