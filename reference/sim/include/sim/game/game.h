/* Plays a plan: a real bootstrap server and real peers, moved by bots, on the simulated network. */
#ifndef GHOST_SIM_GAME_GAME_H
#define GHOST_SIM_GAME_GAME_H

#include "sim/game/plan.h"

#include "support/list.h"
#include "support/prng.h"
#include "wire/ghost_message.h"

#include <ghost/bootstrap.h>

enum {
    SIM_MAX_OBSERVERS = 4
};

typedef struct sim_game sim_game;

typedef struct {
    sim_cheat kind;
    uint32_t frame; /* in which it acted, or 0 */
    ghost_peer_id victim;
    uint64_t until_us; /* it sits still until then */
    bool has_reveal;   /* the victim's, below, has yet to be copied */
    wire_move move;
    uint8_t data[GHOST_MAX_MOVE_DATA], salt[WIRE_SALT_SIZE];
} sim_cheating;

/* A datagram in the socket of a frozen peer. */
typedef struct {
    unsigned from;
    size_t size;
    uint8_t data[GHOST_MAX_DATAGRAM];
} sim_unread;

/* A move that a bot has submitted. */
typedef struct {
    uint32_t frame; /* once it is told */
    uint32_t counter;
    ghost_point before, position;
    uint64_t submitted_us;
} sim_move;

/* One run of a peer's process. A restart makes a new player on the same node. */
typedef struct {
    sim_game *game;
    size_t index;
    unsigned node;
    ghost_peer_id id; /* 0 until it has joined */
    ghost_peer *peer; /* NULL in a game of I3P alone, and once it has stopped */
    ghost_i3p *i3p;   /* for I3P alone */
    ghost_endpoint endpoint;
    bool running, leaving, arrivals, placed, move_pending;
    ghost_time clock_origin; /* its clock at virtual time 0 */
    prng motion, secrets;
    ghost_point position, velocity; /* of its newest move */
    uint32_t moves, chats;
    uint32_t first_frame, last_frame; /* that it advanced, or 0 */
    uint64_t move_at_us, chat_at_us;
    sim_move submitted;  /* the newest */
    sim_move *in_flight; /* its host's: in a pipelined game, oldest first */
    size_t flight_count;
    uint64_t roster; /* the game's, when it last made its offers */
    sim_cheating cheat;
    uint64_t frozen_until_us;
    LIST(sim_unread) unread;
    size_t memory;
    uint64_t allocations;
} sim_player;

/* Any function may be NULL. */
typedef struct {
    void *context;
    void (*event)(void *context, const sim_player *player, const ghost_event *event);
    /* An event of I3P's, before Ghost takes it in. `message` is NULL unless it brings a Ghost message. */
    void (*delivered)(void *context, const sim_player *player, const ghost_event *event,
                      const wire_ghost_message *message);
} sim_observer;

typedef struct {
    bool ipv6;
    ghost_key_log key_log;
    double allocation_failures; /* the chance that a player's allocation fails */
} sim_game_options;

typedef struct {
    sim_player *player; /* the newest, or NULL */
    const sim_action *team, *pace;
    uint64_t paused_until_us, hoards_until_us;
    sim_move in_flight[GHOST_MAX_DEPTH];
} sim_host;

struct sim_game {
    const sim_plan *plan;
    uint64_t seed;
    sim_game_options options;
    sim_network *network;
    ghost_bootstrap *server;
    ghost_endpoint server_endpoint;
    prng secrets, failures;
    uint8_t game_key[GHOST_KEY_SIZE];
    sim_host *hosts; /* indexed by node */
    sim_player *players;
    sim_player **by_id; /* below `id_limit`; NULL for one that nobody has been told */
    size_t id_limit;
    size_t player_count;
    LIST(sim_player *) recent; /* in order, less those that stopped in a frame that is past */
    size_t next_action;
    uint64_t tie_us; /* the last time at which several datagrams arrived */
    uint64_t roster; /* rises when a player or team changes */
    sim_observer observers[SIM_MAX_OBSERVERS];
    size_t observer_count;
    bool pipelined, started, out_of_memory;
};

/* The plan must outlive the game. `options` may be NULL. NULL if memory ran out. */
sim_game *sim_game_create(const sim_plan *plan, uint64_t seed, const sim_game_options *options);
/* NULL is allowed. */
void sim_game_destroy(sim_game *game);
/* Call it before the game runs. */
void sim_game_observe(sim_game *game, const sim_observer *observer);
/* The most players that the plan can make. */
size_t sim_plan_max_players(const sim_plan *plan);

sim_status sim_game_run(sim_game *game, uint64_t until_us);
/* When the game ends at the latest. */
uint64_t sim_game_end_us(const sim_game *game);
bool sim_game_is_over(const sim_game *game);
/* A frame that every running player left behind long ago, or 0. Nothing more happens up to it. */
uint32_t sim_game_past_frame(const sim_game *game);
/* NULL if no player has had that id. */
sim_player *sim_game_player(const sim_game *game, ghost_peer_id id);

static inline uint64_t sim_game_now(const sim_game *game)
{
    return sim_network_now(game->network);
}

static inline ghost_time sim_player_clock(const sim_player *player)
{
    return player->clock_origin + (ghost_time)sim_game_now(player->game);
}

static inline const ghost_i3p *sim_player_network(const sim_player *player)
{
    return player->peer ? ghost_network(player->peer) : player->i3p;
}

/* Its move for a frame that is being opened, is in flight or is advancing. */
const sim_move *sim_player_move(const sim_player *player, uint32_t frame);
/* Its oldest move whose frame has yet to advance, or NULL. */
const sim_move *sim_player_oldest_move(const sim_player *player);
/* Whether two players are near enough for their moves to interact. */
bool sim_are_close(const sim_plan *plan, ghost_point a, ghost_point b);

/* For the game's own files. */
ghost_random sim_random_from(prng *generator);
void sim_game_transmit(sim_game *game, unsigned node, const ghost_endpoint *endpoint, ghost_time now);
void sim_player_start(sim_game *game, unsigned node);
void sim_player_leave(sim_player *player);
void sim_player_stop(sim_player *player);

void sim_bot_start(sim_player *player);
ghost_point sim_bot_cell(const sim_player *player);
void sim_bot_take_event(sim_player *player, const ghost_event *event);
/* Moves and chats if it is time. True if it did. */
bool sim_bot_act(sim_player *player);
uint64_t sim_bot_deadline(const sim_player *player);

void sim_keep_unread(sim_player *player, const sim_datagram *datagram);
void sim_take_unread(sim_player *player);
/* Sends the datagram without its messages. */
void sim_send_hoarding(sim_game *game, unsigned node, unsigned to, const ghost_datagram *datagram);

/* False if the cheat puts the move off. */
bool sim_cheat_before_move(sim_player *player);
void sim_cheat_before_transmit(sim_player *player);
void sim_cheat_take_message(sim_player *player, ghost_peer_id origin, const wire_ghost_message *message);

#endif
