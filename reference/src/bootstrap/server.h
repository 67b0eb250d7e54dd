/* The server's state. requests.c decides what each request deserves, and answers.c writes it. */
#ifndef GHOST_BOOTSTRAP_SERVER_H
#define GHOST_BOOTSTRAP_SERVER_H

#include "bootstrap/roster.h"
#include "wire/crypto.h"

#include <ghost/bootstrap.h>

typedef enum answer_kind {
    ANSWER_CHALLENGE,
    ANSWER_DENY,
    ANSWER_WELCOME,
    ANSWER_ANNOUNCE /* to the others, that `peer` is at a new address or cell */
} answer_kind;

typedef struct server_answer {
    answer_kind kind;
    ghost_peer_id peer;
    uint8_t reason;   /* DENY */
    bool lacks_level; /* a JOIN for a pipelined game, with no PIPELINE signal */
    ghost_address to;
    wire_handshake request;
    ghost_address local; /* from the request's LOCAL; its port is 0 for none */
    bool was_in_cell;    /* ANNOUNCE: the neighbours of `old_cell` need not be told */
    ghost_point old_cell;
} server_answer;

typedef struct answer_queue {
    server_answer *items;
    size_t first, end, capacity;
    /* The first item, once begun, goes through this part of the roster's `found`. */
    bool begun;
    size_t next_found, found_count;
} answer_queue;

struct ghost_bootstrap {
    ghost_allocator allocator;
    ghost_time start, now;
    uint32_t game_id;
    ghost_game game;
    ghost_trust trust;
    uint8_t game_key[GHOST_KEY_SIZE], cookie_key[GHOST_KEY_SIZE];
    wire_key_pair key_pair;
    uint8_t game_signal[WIRE_MAX_GAME];
    wire_item game_item; /* within `game_signal` */
    roster peers;
    answer_queue answers;
    ghost_bootstrap_stats stats;
};

ghost_reception ghost_server_take_request(ghost_bootstrap *server, const ghost_address *from,
                                          wire_bytes bytes);
void ghost_server_cookie(const ghost_bootstrap *server, const ghost_address *address,
                         const uint8_t nonce[WIRE_NONCE_SIZE], uint8_t cookie[WIRE_COOKIE_SIZE]);

/* Makes room for all that one request can cause, so that it takes effect whole or not at all. */
bool ghost_server_reserve_answers(ghost_bootstrap *server);
void ghost_server_queue_answer(ghost_bootstrap *server, const server_answer *answer);
bool ghost_server_next_answer(ghost_bootstrap *server, ghost_datagram *datagram);

#endif
