/* Builds a small trace of Ghost messages, with no datagrams, and keeps what the rules find of peer 1.
 *
 * A draft comes filled in lawfully, and a test changes what it is about. Peer 1 consumes each message at
 * once. The game has the standard's parameters (l 1000, b 2000, frames of 16 ms), and a profile is one
 * sample. */
#ifndef RULES_TESTS_GHOST_GAME_H
#define RULES_TESTS_GHOST_GAME_H

#include "rules/rules.h"
#include "test_main.h"
#include "wire/ghost_message.h"

#define MS ((ghost_time)1000)
#define THRESHOLD (25 * MS)
#define MAX_WAIT (25 * MS)
#define REVEAL_WAIT (50 * MS)
#define GAME 7

/* Each test runs as a lawful trace and as one that breaks its rule; seen in a capture, and in a run. */
extern bool breaks;
/* Of the game; change them before the first message. */
extern ghost_game *parameters;

void add_test(Suite *suite, const TTest *test);
/* For a rule that only a run decides. */
void add_run_test(Suite *suite, const TTest *test);

/* `variant` is the test's _i. Game time is then 1 s, and peers 1 to `peers` follow each other. */
void begin(int variant, ghost_peer_id peers);
/* The same for a pipelined game, whose drafts flight.h makes. */
void begin_with(int variant, ghost_peer_id peers, const ghost_game *chosen);
void pass(ghost_time duration);
/* The trace ends. If it `breaks`, its first violation is of this rule; if not it has none, and the rule held.
 */
void expect(requirement_id rule);

/* Each makes the draft. A position is on the x axis. */
wire_ghost_message *ping(ghost_peer_id peer);
wire_ghost_message *move(ghost_peer_id peer, uint32_t frame, int32_t x);
wire_ghost_message *commit(ghost_peer_id peer, uint32_t frame, int32_t x);
wire_ghost_message *reveal(ghost_peer_id peer);
/* Each adds to the draft, and changes its sets to match. */
wire_grounds *respawn(ghost_peer_id other);
wire_grounds *drop(ghost_peer_id other, ghost_reason reason);
/* Issues the draft. The application is told of peer 1's drops and respawns. */
void issue(void);
void issue_untold(void);
/* Issues a draft that earns a ban, and so has no other effect. */
void issue_cheat(void);
/* Issues the draft with an empty field of that type at its end. */
void issue_with_field(uint8_t type);

/* The sample that peer 1 takes from that peer's later messages; at first 10 ms. */
void set_round_trip(ghost_peer_id peer, ghost_time round_trip);
/* The salt of later commitments, which is otherwise new each time. */
void repeat_salt(void);

/* What only a run shows. In a capture these do nothing. */
void tell(ghost_event event);
void command(trace_command asked);
void remove_member(ghost_peer_id other, ghost_reason reason);
/* Peer 1's frame advances, and the application is given the moves of its active peers, or none. */
void advance(void);
void advance_with_no_moves(void);

/* Peer 1 pings, and peer 2 answers with its move for frame 1, at `x`. */
void hear_from_2(int32_t x);
/* From 0 and 4000, peers 1 and 2 have played frame 1, with 2 active. */
void play_apart(void);
/* They have gone on to 1000 and 3000 in frame 2, so that their spheres meet in frame 3. */
void play_close(void);

#endif
