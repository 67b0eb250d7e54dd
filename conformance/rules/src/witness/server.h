/* What a bootstrap server must know, given all that has reached it. Written from the standard. */
#ifndef JUDGE_WITNESS_SERVER_H
#define JUDGE_WITNESS_SERVER_H

#include "witness/step.h"

typedef struct client {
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
} client;

typedef struct server_model {
    id_map clients; /* by a digest of the nonce */
    id_map by_id;
    id_map cookies; /* by a digest of cookie, nonce and address */
} server_model;

client *client_of(const witness *w, const uint8_t nonce[WIRE_NONCE_SIZE]);
uint32_t cookie_name(const wire_handshake *handshake, const ghost_address *address);

/* At exactly member_timeout the standard allows both. */
static inline bool is_surely_listed(const witness *w, const client *peer)
{
    return !peer->has_left && w->now - peer->heard_at < w->subject.game.member_timeout;
}

static inline bool may_be_listed(const witness *w, const client *peer)
{
    return (!peer->has_left || peer->left_at == w->now) &&
           w->now - peer->heard_at <= w->subject.game.member_timeout;
}

/* Whether `sent` is of this kind, and has the request's nonce and address. */
bool answers(const passage *sent, uint8_t kind, const passage *request);
const passage *find_answer(const witness *w, uint8_t kind, const passage *request);

void answer_judge_request(witness *w, const passage *request);
void answer_judge_sent(witness *w, const passage *sent);

#endif
