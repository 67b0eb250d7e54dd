/* The last seconds of traffic around one peer, as any host's capture shows them.
 *
 * Peers report on each other in heard bits, LINKS and Ghost echoes, so even a bystander learns of a link that
 * it is not on. Times are timestamps; those of two peers differ by no more than a path's delay. */
#ifndef CONFORM_WHY_TRAFFIC_H
#define CONFORM_WHY_TRAFFIC_H

#include "capture/capture.h"
#include "judge/keys.h"
#include "wire/datagram.h"
#include "wire/ghost_message.h"

enum {
    WHY_SLOT_BITS = 17,
    WHY_SLOT = 1 << WHY_SLOT_BITS, /* microseconds */
    WHY_SLOTS = 128,
    WHY_MESSAGES = 4096,
    WHY_MAX_LINKS = 8192,
    WHY_MAX_GAMES = 64
};

/* What one peer said of another in one slot of time. */
typedef struct why_slot {
    uint16_t index;
    bool is_used, heard, unheard, has_delay, has_report;
    uint8_t loss;                     /* from LINKS, in 255ths */
    uint32_t least_entry, most_entry; /* in its own rows; set with `heard` or `unheard` */
    int32_t least_delay, most_delay;  /* from issue to consumption, plus the offset of the two clocks */
} why_slot;

/* How a peer's newest message treats the one whose story is told. */
typedef enum why_standing {
    WHY_NO_STANDING,
    WHY_ACTIVE,
    WHY_GHOST,
    WHY_BOOTED,
    WHY_BANNED
} why_standing;

typedef struct why_link {
    struct why_link *next_in_chain, *next_in_game;
    uint32_t game;
    ghost_peer_id listener, speaker;
    /* Of the listener, on its link from the peer; zeros if not known. */
    wire_ghost_parameters settings;
    why_standing standing;
    uint32_t standing_number, view_number;
    wire_grounds view; /* its newest grounds of any kind */
    why_slot slots[WHY_SLOTS];
} why_link;

/* A message of the peer whose story is told. */
typedef struct why_message {
    uint32_t number, timestamp, frame;
    bool is_ghost, is_readable;
    uint8_t play;
    uint32_t wait;
    ghost_peer_id timed_out; /* a peer that it drops for `wait` or `stall` */
    wire_fault fault;
} why_message;

typedef struct why_game {
    uint32_t id;
    bool has_parameters, has_peer, has_settings, has_time;
    ghost_game parameters;
    wire_ghost_parameters settings; /* the peer's */
    uint32_t now;                   /* the newest timestamp of any peer */
    bool has_spoken;
    uint32_t spoke_at; /* the newest timestamp of the peer itself */
    uint32_t newest;
    why_link *links;
    why_message messages[WHY_MESSAGES];
} why_game;

typedef void why_drop_handler(void *context, const why_game *game, ghost_peer_id dropper,
                              const wire_grounds *drop);

typedef struct why_traffic {
    ghost_peer_id peer;
    const judge_keys *keys;
    why_drop_handler *on_drop; /* for every copy of a DROP of the peer */
    void *context;
    why_game *games[WHY_MAX_GAMES];
    size_t game_count, link_count;
    why_link *chains[1024];
    wire_datagram datagram;
    wire_ghost_message ghost;
} why_traffic;

/* False if memory ran out. Beyond the limits above, traffic is passed over. */
bool why_traffic_observe(why_traffic *traffic, const capture_udp *udp);
void why_traffic_release(why_traffic *traffic);
const why_game *why_traffic_game(const why_traffic *traffic, uint32_t id);
/* These give NULL for what was not seen, or is no longer kept. */
const why_link *why_link_of(const why_game *game, ghost_peer_id listener, ghost_peer_id speaker);
const why_slot *why_slot_at(const why_link *link, uint32_t timestamp);
const why_message *why_message_at(const why_game *game, uint32_t number);

#endif
