/* What the subject of a run must know as a bootstrap server, given all that has reached it. */
#ifndef TRACE_SERVER_H
#define TRACE_SERVER_H

#include "trace/run.h"

typedef struct server_client {
    uint8_t nonce[WIRE_NONCE_SIZE];
    ghost_peer_id id;
    uint8_t key[GHOST_KEY_SIZE];
    bool has_refreshed, has_left;
    ghost_time heard_at, left_at;
    uint64_t listed_by, packet; /* the requests that listed it, and that came last */
    replay_window window;
    ghost_address address, address_before; /* the latter before this step */
    bool overtaken;                        /* its last request was not its newest */
    bool has_cell, cell_in_doubt;          /* it changed in this step */
    ghost_point cell;
} server_client;

typedef struct subject_server {
    id_map clients; /* named by the nonce */
    id_map by_id;
    id_map cookies; /* named by cookie, nonce and address */
} subject_server;

server_client *server_find_client(const trace_run *run, const uint8_t nonce[WIRE_NONCE_SIZE]);

/* At exactly member_timeout the standard allows both. */
static inline bool server_surely_lists(const trace_run *run, const server_client *peer)
{
    return !peer->has_left && run->now - peer->heard_at < run->subject.game.member_timeout;
}

static inline bool server_may_list(const trace_run *run, const server_client *peer)
{
    return (!peer->has_left || peer->left_at == run->now) &&
           run->now - peer->heard_at <= run->subject.game.member_timeout;
}

/* Whether `sent` is of this kind, and has the request's nonce and address. */
bool server_answers(const step_datagram *sent, uint8_t kind, const step_datagram *request);
const step_datagram *server_find_answer(const trace_run *run, uint8_t kind, const step_datagram *request);

#endif
