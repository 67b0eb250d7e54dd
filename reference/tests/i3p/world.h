/* Real I3P peers and a real server on the simulated network. Every event is checked as it is read: messages
 * come once, in order and unaltered, and whatever is missed is reported as a gap. */
#ifndef GHOST_TEST_I3P_WORLD_H
#define GHOST_TEST_I3P_WORLD_H

#include "sim/network.h"
#include "support/prng.h"
#include "test_main.h"

#include <ghost/bootstrap.h>
#include <ghost/i3p.h>

#include <inttypes.h>

enum {
    MS = 1000,
    SECOND = 1000000,
    WORLD_MAX_NODES = 70,
    WORLD_MAX_IDS = 100,
    WORLD_KEY_LOG_SIZE = 2048
};

typedef struct world world;

typedef struct world_heap {
    size_t live, peak;
    uint64_t calls, refusals;
    uint64_t refuse_from, refuse_to; /* these calls fail, counted from 1 */
    double refuse_chance;
    prng random;
} world_heap;

/* What a peer has been told of one origin. */
typedef struct world_track {
    bool member, following;
    uint32_t next;
    uint32_t admissions, delivered, missed;
    ghost_reason removed_for;
    uint64_t removed_at, longest_delay;
} world_track;

typedef struct world_node {
    world *world;
    unsigned number;
    ghost_i3p_settings settings; /* change them before world_start */
    ghost_i3p *peer;
    ghost_endpoint endpoint;
    ghost_peer_id id;
    ghost_event_kind ending; /* DENIED, JOIN_FAILED or LEFT */
    ghost_time clock_offset;
    uint16_t port;
    prng random;
    world_heap heap;
    uint64_t talk_every, talk_at;
    uint64_t stalled_until; /* it neither runs nor receives before then */
    uint32_t broadcasts, refusals;
    world_track tracks[WORLD_MAX_IDS];
    char key_log[WORLD_KEY_LOG_SIZE];
} world_node;

typedef struct world_options {
    unsigned peers;
    uint64_t seed;
    ghost_trust trust;
    const ghost_game *game; /* NULL for the defaults */
    ghost_time game_age;    /* at the start */
    size_t payload_size;    /* 0 for all sizes */
} world_options;

struct world {
    world_options options;
    sim_network *network;
    ghost_bootstrap *server;
    world_node nodes[WORLD_MAX_NODES]; /* 0 is the server */
    uint64_t digest;                   /* of every datagram sent and every event */
    /* Called before a peer gets each datagram. */
    void (*meddle)(world_node *node, const sim_datagram *datagram);
    void *context;
};

#define WORLD_REQUIRE(w, condition)                                                                          \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            ck_abort_msg("seed %" PRIu64 " at %" PRIu64 " us: %s", (w)->options.seed,                        \
                         sim_network_now((w)->network), #condition);                                         \
    } while (0)

/* Only the server runs. All links take 10 ms. */
world *world_create(world_options options);
/* Fails the test if a peer has leaked. */
void world_destroy(world *w);
/* False if the peer had no memory to start. */
bool world_start(world *w, unsigned number);
/* Starts every peer, and runs until they have had ample time to follow each other. */
void world_start_all(world *w);
void world_crash(world *w, unsigned number);
void world_run(world *w, uint64_t duration);
ghost_time world_clock(const world_node *node);
ghost_address world_address(const world *w, unsigned number);
/* Call it after using a peer directly. */
void world_serve(world_node *node);

ghost_result world_broadcast(world_node *node);
/* Every peer broadcasts at this interval; 0 stops them. */
void world_talk(world *w, uint64_t every);

#define WORLD_ALL UINT32_MAX
/* From now on, in both directions. Either end may be WORLD_ALL. */
void world_set_link(world *w, unsigned a, unsigned b, unsigned aspects, sim_conditions conditions);
void world_cut(world *w, unsigned a, unsigned b, bool down);
void world_set_delay(world *w, unsigned a, unsigned b, uint64_t delay);
void world_set_loss(world *w, double loss);

world_track *world_track_of(world *w, unsigned receiver, unsigned origin);
ghost_i3p_stats world_stats(const world *w, unsigned number);
ghost_link_stats world_link_stats(const world *w, unsigned number, unsigned other);
/* Every running peer follows every other, has reached its last message, and has no other member. */
void world_require_complete(world *w);
/* No peer has had a gap. */
void world_require_no_gaps(world *w);

/* GHOST_SEEDS=COUNT or FIRST-LAST replaces seeds 1 to `usual`. */
void world_add_seeded_test(TCase *tests, const TTest *test, int usual);

#endif
