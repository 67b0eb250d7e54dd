/* One Ghost peer, the subject, among puppets: I3P peers whose Ghost messages a test writes. The network has
 * no delay, the radius is 1,000, and all play is on the x axis. */
#ifndef TESTS_GHOST_STAGE_H
#define TESTS_GHOST_STAGE_H

#include "counting_allocator.h"
#include "test_main.h"
#include "wire/ghost_message.h"

#include <ghost/ghost.h>

enum {
    MS = 1000,
    FAST = 10 * MS,
    SLOW = 40 * MS,
    NO_ECHO = -1,
    FAR = 20000
};

typedef struct {
    ghost_i3p *i3p;
    ghost_peer_id id;
    ghost_time round_trip;   /* that its echoes make the subject measure, or NO_ECHO */
    wire_ghost_message next; /* its frame, move and sets last from one message to the next; grounds do not */
    uint32_t echo_number, echo_timestamp;
    ghost_time echo_arrival;
} puppet;

typedef struct {
    ghost_game game; /* these three may be changed before stage_open */
    ghost_settings settings;
    ghost_i3p_settings network;
    counting_allocator memory;
    ghost_time now;
    ghost_peer *subject;
    ghost_peer_id id;
    puppet puppets[GHOST_MAX_MEMBERS];
    size_t puppet_count;
    size_t message_count; /* of the subject's */
} ghost_stage;

extern ghost_stage stage;
#define A (&stage.puppets[0])
#define B (&stage.puppets[1])

/* A test case whose tests each get a fresh stage. */
TCase *stage_case(Suite *suite, const char *name);
/* Everyone joins, and the puppets have yet to say anything. */
void stage_open(size_t puppets);
/* The same, and then each puppet has a fast profile and has moved far away in frame 1. */
void stage_open_warm(size_t puppets);
/* The same, and then the subject has played frame 1 at 0 with all active, and their events are taken. */
void stage_open_playing(size_t puppets);
void stage_run(ghost_time span);

/* The subject submits a move. */
void play(int32_t x);
/* Takes the subject's oldest event of this kind, or gives NULL. `moves` has the first move alone. */
const ghost_event *told(ghost_event_kind kind);
/* The same, but there must be one. */
const ghost_event *must_be_told(ghost_event_kind kind);
void forget_events(void);
/* The subject's message so many before its newest. Valid until the next call. */
const wire_ghost_message *issued(size_t back);
size_t issued_size(size_t back);
ghost_player player_of(const puppet *other);

void puppet_send(puppet *other, const void *payload, size_t size);
/* `play` is 0 for a ping. A COMMIT is to the move that a REVEAL with the same arguments shows. */
void puppet_say(puppet *other, uint8_t play, uint32_t frame, int32_t x);
/* Fills the subject's profile of the puppet with `count` samples. */
void puppet_sample(puppet *other, ghost_time round_trip, int count);
/* Walks one step a frame to `x`, while the subject plays the same frames at 0 and the others stand. */
void puppet_walk(puppet *other, int32_t x);

#endif
