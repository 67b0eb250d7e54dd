/* The hosted game: a server and two bots in one process, each with a socket. */
#ifndef INTEROP_ARENA_H
#define INTEROP_ARENA_H

#include "interop/interop.h"
#include "support/pcapng_writer.h"
#include "wire/datagram.h"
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

typedef struct arena_state arena_state;

typedef struct actor {
    arena_state *arena;
    role part;
    ghost_udp *udp;
    ghost_endpoint endpoint;
    ghost_peer *peer; /* a bot is this, or with I3P alone the next */
    ghost_i3p *i3p;
    ghost_peer_id id;
    bool is_placed, is_waiting, has_left;
    ghost_point position;
    ghost_time next_move, next_chat;
} actor;

/* What the client's datagrams have shown. */
typedef struct sighting {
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
    unsigned forwards, reveals, wait_boots, profile_boots;
} sighting;

struct arena_state {
    const interop_settings *settings;
    interop_outcome *outcome;
    ghost_bootstrap *server;
    actor actors[ROLE_COUNT];
    pcapng_writer *capture;
    int64_t wall_offset;
    ghost_time began;

    sighting client;
    interop_scene scene; /* SCENE_COUNT once all are over */
    ghost_time scene_began, provoked_at;
    uint32_t entry_at_cut;
};

/* bot.c */
bool bot_start(actor *bot, error_line *error);
/* Reads its events, and moves or chats if that is due. Returns when it next has something to do. */
ghost_time bot_act(actor *bot);
void bot_leave(actor *bot);

/* scenes.c */
void scenes_watch(arena_state *arena, const actor *receiver, wire_bytes bytes);
/* Ends the scene if it has done its work, or is overdue. */
void scenes_direct(arena_state *arena);
void scenes_abandon(arena_state *arena, const char *why);
/* How long a bot's datagram to this peer is held, or GHOST_NEVER. */
ghost_time scenes_delay(const arena_state *arena, role sender, ghost_peer_id recipient);
bool scenes_rival_is_near(const arena_state *arena);
bool scenes_rival_stands_still(const arena_state *arena);

#endif
