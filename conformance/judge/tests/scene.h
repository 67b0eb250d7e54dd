/* Writes a capture one datagram at a time, and keeps what the judge makes of it. */
#ifndef JUDGE_TESTS_SCENE_H
#define JUDGE_TESTS_SCENE_H

#include "judge/judge.h"
#include "test_main.h"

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
    judge *engine;
    judge_keys *keys;
    ghost_game game;
    ghost_trust trust;
    uint8_t key[GHOST_KEY_SIZE];
    ghost_time now;
    scene_peer peers[SCENE_PEERS + 1];
    uint64_t packets;
    size_t violation_count;
    judge_violation violations[SCENE_VIOLATIONS];
} scene;

/* Besides these, each has GAME and a new STATUS unless it is `bare`. */
typedef struct letter {
    ghost_peer_id from, to;
    ghost_peer_id origin; /* of a MESSAGE, or 0 */
    uint32_t number;
    const char *payload;
    bool pings; /* the MESSAGE is a Ghost message with no move */
    bool bare, leaving, deaf;
    uint32_t gap;                    /* a gap mark for the recipient, or 0 */
    const wire_relayed_row *relayed; /* or NULL */
} letter;

extern scene the;

void scene_begin(void);
void scene_end(void);

uint32_t *entry_of(ghost_peer_id owner, ghost_peer_id origin);
/* Sends it, without the capture seeing it. */
ghost_datagram compose(letter what);
void show_bytes(const uint8_t *data, size_t captured_size, size_t size, ghost_peer_id host);
void show(const ghost_datagram *datagram);
void post(letter what);

judge_tally tally_of(ghost_peer_id peer, requirement_id rule);
bool lacks_evidence(const char *words);
/* There is a violation, and every one is of this rule by this peer. */
void assert_blamed(ghost_peer_id peer, requirement_id rule);
void assert_clean(void);

#endif
