/* One Ghost peer, the subject, among scripted peers: I3P peers whose Ghost messages a test writes. The
 * network has no delay, the radius is 1,000, and all play is on the x axis. */
#ifndef TESTS_GHOST_FIXTURE_H
#define TESTS_GHOST_FIXTURE_H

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
} scripted_peer;

typedef struct {
    ghost_game game; /* these three may be changed before fixture_start */
    ghost_settings settings;
    ghost_i3p_settings network;
    counting_allocator memory;
    ghost_time now;
    ghost_peer *subject;
    ghost_peer_id id;
    scripted_peer others[GHOST_MAX_MEMBERS];
    size_t other_count;
    size_t message_count; /* of the subject's */
} ghost_fixture;

extern ghost_fixture fixture;
#define A (&fixture.others[0])
#define B (&fixture.others[1])

/* A test case whose tests each get a fresh fixture. */
TCase *fixture_case(Suite *suite, const char *name);
/* Everyone joins, and the scripted peers have yet to say anything. */
void fixture_start(size_t others);
/* The same, and then each scripted peer has a fast profile and has moved far away in frame 1. */
void fixture_start_warm(size_t others);
/* The same, and then the subject has played frame 1 at 0 with all active, and their events are taken. */
void fixture_start_playing(size_t others);
void fixture_run(ghost_time span);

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
ghost_player player_of(const scripted_peer *other);

void scripted_send(scripted_peer *other, const void *payload, size_t size);
/* `play` is 0 for a ping. A COMMIT is to the move that a REVEAL with the same arguments shows. */
void scripted_say(scripted_peer *other, uint8_t play, uint32_t frame, int32_t x);
/* Fills the subject's profile of the scripted peer with `count` samples. */
void scripted_sample(scripted_peer *other, ghost_time round_trip, int count);
/* Walks one step a frame to `x`, while the subject plays the same frames at 0 and the others stand. */
void scripted_walk(scripted_peer *other, int32_t x);

#endif
