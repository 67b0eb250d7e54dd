/* What the server does with a JOIN or a REFRESH (spec/membership.md). */
#include "bootstrap/server.h"

#include "common/address.h"
#include "wire/local.h"

#include <sodium.h>

void ghost_server_cookie(const ghost_bootstrap *server, const ghost_address *address,
                         const uint8_t nonce[WIRE_NONCE_SIZE], uint8_t cookie[WIRE_COOKIE_SIZE])
{
    uint8_t text[sizeof address->ip + sizeof address->port + WIRE_NONCE_SIZE];
    wire_writer writer = wire_writer_of(text, sizeof text);
    wire_write_bytes(&writer, address->ip, sizeof address->ip);
    wire_write_u16(&writer, address->port);
    wire_write_bytes(&writer, nonce, WIRE_NONCE_SIZE);
    crypto_generichash(cookie, WIRE_COOKIE_SIZE, text, writer.size, server->cookie_key, GHOST_KEY_SIZE);
}

static bool cookie_is_valid(const ghost_bootstrap *server, const server_answer *answer)
{
    uint8_t cookie[WIRE_COOKIE_SIZE];
    ghost_server_cookie(server, &answer->to, answer->request.nonce, cookie);
    return sodium_memcmp(cookie, answer->request.cookie, sizeof cookie) == 0;
}

/* WIRE-3 */
static bool is_for_this_server(const ghost_bootstrap *server, const wire_header *header)
{
    return header->recipient == WIRE_SERVER && header->trust == server->trust &&
           (header->game == server->game_id || header->game == 0);
}

static bool same_cell(ghost_point a, ghost_point b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

/* BOOTSTRAP-2. A request that was overtaken on its way is answered, but says nothing of where the peer is. */
static void welcome(ghost_bootstrap *server, roster_peer *peer, server_answer *answer, bool is_newest)
{
    bool moved = is_newest && !ghost_address_equal(&peer->address, &answer->to);
    bool is_news = moved || !peer->listed;
    server_answer announcement = {.kind = ANSWER_ANNOUNCE,
                                  .peer = peer->id,
                                  .was_in_cell = peer->has_cell && !is_news,
                                  .old_cell = peer->cell.at};
    ghost_roster_list(&server->peers, peer, server->now);
    if (moved)
        peer->address = answer->to;
    if (is_newest)
        peer->local = answer->local;
    if (is_newest && server->game.cell_size && answer->request.has_cell) {
        is_news |= !peer->has_cell || !same_cell(peer->cell.at, answer->request.cell.at);
        ghost_roster_set_cell(&server->peers, peer, &answer->request.cell);
    }
    answer->kind = ANSWER_WELCOME;
    answer->peer = peer->id;
    ghost_server_queue_answer(server, answer);
    if (is_news) /* BOOTSTRAP-6 */
        ghost_server_queue_answer(server, &announcement);
}

/* BOOTSTRAP-5. 0 lets the peer in. */
static uint8_t reason_to_deny(const ghost_bootstrap *server, const wire_handshake *join, bool is_new)
{
    if (join->application != server->game.application)
        return WIRE_DENY_APPLICATION;
    bool crowded = !server->game.cell_size && server->peers.listed >= WIRE_MAX_COLUMNS;
    return is_new && (crowded || server->peers.ids_given == WIRE_MAX_ID) ? WIRE_DENY_FULL : 0;
}

/* SIGNED-1: one key for an id, and only a key from which link keys can be made. */
static bool key_is_acceptable(const roster_peer *peer, const uint8_t *key)
{
    uint8_t point[crypto_scalarmult_BYTES];
    if (peer)
        return memcmp(peer->key, key, GHOST_KEY_SIZE) == 0;
    return crypto_sign_ed25519_pk_to_curve25519(point, key) == 0;
}

/* PIPELINE-1 */
static bool lacks_the_level(const ghost_bootstrap *server, const wire_datagram *join)
{
    return ghost_game_is_pipelined(&server->game) && !ghost_wire_find_signal(join, WIRE_PIPELINE);
}

/* BOOTSTRAP-7 */
static ghost_address local_address(const wire_datagram *request, const ghost_address *from)
{
    const wire_signal *signal = ghost_wire_find_signal(request, WIRE_LOCAL);
    wire_local local;
    bool is_of_use = signal && ghost_wire_get_local(signal, &local) &&
                     ghost_wire_scope(&local.address) != WIRE_SCOPE_HOST &&
                     !ghost_address_equal(&local.address, from);
    return is_of_use ? local.address : (ghost_address){.port = 0};
}

static ghost_reception take_join(ghost_bootstrap *server, const wire_handshake *join, server_answer *answer)
{
    /* BOOTSTRAP-3: a nonce keeps its id, and a JOIN after a REFRESH is a late copy. */
    roster_peer *peer = ghost_roster_by_nonce(&server->peers, join->nonce);
    if (peer && peer->has_refreshed)
        return GHOST_DROPPED_REPLAYED;
    if (join->key && !key_is_acceptable(peer, join->key))
        return GHOST_DROPPED_UNAUTHENTIC;
    answer->reason = reason_to_deny(server, join, !peer);
    if (answer->lacks_level && answer->reason != WIRE_DENY_APPLICATION)
        answer->reason = WIRE_DENY_PIPELINED;
    if (answer->reason) {
        answer->kind = ANSWER_DENY;
        ghost_server_queue_answer(server, answer);
        return GHOST_ACCEPTED;
    }
    if (!peer) {
        peer = ghost_roster_add(&server->peers, join->nonce);
        if (!peer)
            return GHOST_DROPPED_NO_MEMORY;
        if (join->key) {
            memcpy(peer->key, join->key, GHOST_KEY_SIZE);
            ghost_wire_certify(&server->key_pair, server->game_id, server->game_item.body, peer->id,
                               peer->key, peer->certificate);
        }
    }
    welcome(server, peer, answer, true);
    return GHOST_ACCEPTED;
}

static ghost_reception take_refresh(ghost_bootstrap *server, const wire_header *header, server_answer *answer)
{
    roster_peer *peer = ghost_roster_by_id(&server->peers, header->sender);
    if (!peer || memcmp(peer->nonce, answer->request.nonce, WIRE_NONCE_SIZE) != 0) /* BOOTSTRAP-3 */
        return GHOST_DROPPED_MISDIRECTED;
    if (ghost_replay_window_refuses(&peer->received, header->number)) /* LINK-4 */
        return GHOST_DROPPED_REPLAYED;
    if (peer->has_left)
        return GHOST_DROPPED_UNWANTED;
    bool is_newest = ghost_replay_window_accept(&peer->received, header, server->now);
    peer->has_refreshed = true;
    if (answer->request.leaving) {
        peer->has_left = true;
        ghost_roster_unlist(&server->peers, peer);
    } else {
        welcome(server, peer, answer, is_newest);
    }
    return GHOST_ACCEPTED;
}

ghost_reception ghost_server_take_request(ghost_bootstrap *server, const ghost_address *from,
                                          wire_bytes bytes)
{
    wire_datagram datagram;
    wire_status status = ghost_wire_open(bytes, &datagram);
    if (status == WIRE_MALFORMED || status == WIRE_FOREIGN) /* WIRE-2 */
        return GHOST_DROPPED_MALFORMED;
    if (!is_for_this_server(server, &datagram.header))
        return GHOST_DROPPED_MISDIRECTED;
    if (!ghost_wire_is_authentic(&datagram, server->game_key)) /* KEYED-2 */
        return GHOST_DROPPED_UNAUTHENTIC;
    if (status == WIRE_UNKNOWN_CRITICAL) /* WIRE-4 */
        return GHOST_DROPPED_UNKNOWN_CRITICAL;
    if (!ghost_server_reserve_answers(server))
        return GHOST_DROPPED_NO_MEMORY;

    server_answer answer = {.peer = datagram.header.sender, .to = *from, .request = datagram.handshake};
    answer.local = local_address(&datagram, from);
    answer.lacks_level = lacks_the_level(server, &datagram);
    answer.request.key = NULL;               /* it points into the caller's bytes */
    if (!cookie_is_valid(server, &answer)) { /* BOOTSTRAP-1 */
        answer.kind = ANSWER_CHALLENGE;
        ghost_server_queue_answer(server, &answer);
        return GHOST_ACCEPTED;
    }
    return datagram.kind == WIRE_JOIN ? take_join(server, &datagram.handshake, &answer)
                                      : take_refresh(server, &datagram.header, &answer);
}
