/* The hosted game: a server and two bots in one process, each with a socket. */
#ifndef INTEROP_HOSTED_GAME_H
#define INTEROP_HOSTED_GAME_H

#include "interop/interop.h"
#include "runner/machine.h"
#include "support/pcapng_writer.h"
#include "trace/trace.h"
#include "wire/ghost_message.h"

#include <ghost/bootstrap.h>
#include <ghost/ghost.h>
#include <ghost/udp.h>

/* The rival is what the client has to deal with. The bystander is there to be forwarded to. */
typedef enum role {
    SERVER,
    RIVAL,
    BYSTANDER,
    ROLE_COUNT
} role;

typedef struct hosted_game hosted_game;

typedef struct node {
    hosted_game *hosted;
    role part;
    ghost_udp *udp;
    ghost_endpoint endpoint;
    ghost_peer *peer; /* a bot is this, or with I3P alone the next */
    ghost_i3p *i3p;
    ghost_peer_id id;
    bool is_placed, is_waiting, has_left;
    ghost_point position;
    ghost_time next_move, next_chat;
} node;

/* What the client's datagrams have shown. */
typedef struct client_state {
    ghost_peer_id id;
    bool has_status, is_leaving, plays_ghost, has_moved;
    wire_ghost_parameters ghost;
    ghost_time heard_at;
    uint32_t message;   /* its newest Ghost message */
    uint32_t timestamp; /* of its newest row */
    bool follows[ROLE_COUNT], has_column[ROLE_COUNT];
    uint32_t rival_entry;
    bool plays_with_rival;
    /* Since the scene began. */
    unsigned forwards, moves, reveals, wait_boots, profile_boots;
} client_state;

struct hosted_game {
    const interop_settings *settings;
    interop_outcome *outcome;
    ghost_bootstrap *server;
    node nodes[ROLE_COUNT];
    pcapng_writer *capture;
    machine_watch machine;
    int64_t wall_offset;
    ghost_time began;

    trace *traffic; /* of what the server and the bots get from outside */
    client_state client;
    interop_scene scene; /* SCENE_COUNT once all are over */
    ghost_time scene_began, provoked_at;
    uint32_t entry_at_cut;
};

/* bot.c */
bool bot_start(node *bot, error_line *error);
/* Reads its events, and moves or chats if that is due. Returns when it next has something to do. */
ghost_time bot_act(node *bot);
void bot_leave(node *bot);

/* client.c. Keeps `client` up to date with `traffic`. */
void client_listen(hosted_game *hosted);

/* scenes.c */
/* Ends the scene if it has done its work, or is overdue. */
void scenes_advance(hosted_game *hosted);
void scenes_abandon(hosted_game *hosted, const char *why);
/* How long a bot's datagram to this peer is held, or GHOST_NEVER. */
ghost_time scenes_delay(const hosted_game *hosted, role sender, ghost_peer_id recipient);
bool scenes_rival_is_near(const hosted_game *hosted);
/* How far from the client a bot is to keep. */
int64_t scenes_distance(const hosted_game *hosted, role part);
bool scenes_stands_still(const hosted_game *hosted, role part);

#endif
