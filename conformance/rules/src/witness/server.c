/* spec/membership.md, The server: what each request is owed. */
#include "witness/server.h"

#include <sodium.h>

bool server_begin(witness *w)
{
    w->self->game->parameters = w->subject.game;
    w->self->game->has_parameters = true;
    w->server = trace_allocate(w->trace, sizeof *w->server);
    return w->server;
}

void server_release(witness *w)
{
    id_map_clear(w->trace, &w->server->by_id, false);
    id_map_clear(w->trace, &w->server->clients, true);
    id_map_clear(w->trace, &w->server->cookies, true);
    trace_release(w->trace, w->server);
}

static uint32_t nonce_name(const uint8_t nonce[WIRE_NONCE_SIZE])
{
    return (uint32_t)bytes_digest((wire_bytes){nonce, WIRE_NONCE_SIZE});
}

client *client_of(const witness *w, const uint8_t nonce[WIRE_NONCE_SIZE])
{
    return id_map_get(&w->server->clients, nonce_name(nonce));
}

uint32_t cookie_name(const wire_handshake *handshake, const ghost_address *address)
{
    uint8_t bytes[WIRE_COOKIE_SIZE + WIRE_NONCE_SIZE + sizeof address->ip + 2];
    wire_writer writer = wire_writer_of(bytes, sizeof bytes);
    wire_write_bytes(&writer, handshake->cookie, WIRE_COOKIE_SIZE);
    wire_write_bytes(&writer, handshake->nonce, WIRE_NONCE_SIZE);
    wire_write_bytes(&writer, address->ip, sizeof address->ip);
    wire_write_u16(&writer, address->port);
    return (uint32_t)bytes_digest((wire_bytes){bytes, sizeof bytes});
}

static void owe(passage *request, owed_answer owed, requirement_id rule)
{
    request->owed = owed;
    request->rule = rule;
}

static void list(witness *w, client *peer, const passage *request)
{
    const wire_handshake *handshake = &request->datagram.handshake;
    uint32_t number = request->datagram.header.number;
    bool in_order = !number || number > peer->window.highest;
    if (!is_surely_listed(w, peer))
        peer->listed_by = request->packet.number;
    peer->heard_at = w->now;
    peer->packet = request->packet.number;
    peer->overtaken = !in_order;
    if (in_order)
        peer->address = request->packet.source;
    if (!number)
        return;
    window_accept(&peer->window, number);
    peer->has_refreshed = true;
    if (in_order && handshake->has_cell && (!peer->has_cell || !same_point(peer->cell, handshake->cell.at))) {
        peer->has_cell = peer->cell_in_doubt = true;
        peer->cell = handshake->cell.at;
    }
    if (handshake->leaving && !peer->has_left) {
        peer->has_left = true;
        peer->left_at = w->now;
    }
}

static void take_refresh(witness *w, passage *request, client *peer)
{
    if (!peer || peer->id != request->datagram.header.sender) {
        owe(request, OWES_NOTHING, REQ_BOOTSTRAP_3);
    } else if (!window_allows(&peer->window, request->datagram.header.number)) {
        owe(request, OWES_NOTHING, REQ_LINK_4);
    } else {
        bool late = request->datagram.header.number < peer->window.highest;
        list(w, peer, request);
        owe(request, peer->has_left ? MAY_ANSWER : OWES_WELCOME, late ? REQ_LINK_4 : request->rule);
    }
}

static void take_newcomer(witness *w, passage *request)
{
    size_t surely = 0;
    size_t maybe = 0;
    client *peer;
    for (uint32_t at = 0; !w->subject.game.cell_size && (peer = id_map_next(&w->server->clients, &at));) {
        surely += is_surely_listed(w, peer);
        maybe += !peer->has_left && may_be_listed(w, peer);
    }
    const passage *welcome = find_answer(w, WIRE_WELCOME, request);
    bool no_id_left = w->server->by_id.count >= WIRE_MAX_ID;
    if (surely >= WIRE_MAX_COLUMNS || ((maybe >= WIRE_MAX_COLUMNS || no_id_left) && !welcome)) {
        owe(request, OWES_DENY, REQ_BOOTSTRAP_5);
        return;
    }
    request->owed = OWES_WELCOME;
    if (!welcome)
        return;
    ghost_peer_id id = welcome->datagram.header.recipient;
    const client *holder = id_map_get(&w->server->by_id, id);
    const wire_handshake *join = &request->datagram.handshake;
    REQUIRE(w, REQ_BOOTSTRAP_3, !holder, holder->packet, "it gives a new nonce id %u, which has been used",
            id);
    peer = id_map_obtain(w->trace, &w->server->clients, nonce_name(join->nonce), sizeof *peer);
    if (!peer || (!holder && !id_map_put(w->trace, &w->server->by_id, id, peer)))
        return;
    *peer = (client){.id = id, .heard_at = TRACE_LONG_AGO, .address = request->packet.source};
    memcpy(peer->nonce, join->nonce, WIRE_NONCE_SIZE);
    if (join->key)
        memcpy(peer->key, join->key, GHOST_KEY_SIZE);
    list(w, peer, request);
}

static bool has_unusable_key(const wire_handshake *request)
{
    uint8_t mapped[crypto_scalarmult_curve25519_BYTES];
    return request->type == WIRE_JOIN && request->key &&
           crypto_sign_ed25519_pk_to_curve25519(mapped, request->key) != 0;
}

static void take_join(witness *w, passage *request, client *peer)
{
    const wire_handshake *join = &request->datagram.handshake;
    bool bad_key =
        has_unusable_key(join) || (peer && join->key && memcmp(peer->key, join->key, GHOST_KEY_SIZE) != 0);
    bool late = peer && peer->has_refreshed;
    if (join->application != w->subject.game.application) {
        /* The standard does not say whether a drop or a denial comes first. */
        owe(request, bad_key || late ? MAY_ANSWER : OWES_DENY, REQ_BOOTSTRAP_5);
    } else if (bad_key || late) {
        owe(request, OWES_NOTHING, bad_key ? REQ_SIGNED_1 : REQ_BOOTSTRAP_3);
    } else if (peer) {
        list(w, peer, request);
        request->owed = OWES_WELCOME;
    } else {
        take_newcomer(w, request);
    }
}

static void take_request(witness *w, passage *request)
{
    const wire_datagram *datagram = &request->datagram;
    requirement_id rule = gate_format(w, request);
    if (rule == NO_RULE && (datagram->header.recipient != WIRE_SERVER ||
                            (datagram->header.game && datagram->header.game != w->subject.game_id)))
        rule = REQ_WIRE_3;
    if (rule == NO_RULE && gate_mac_is_wrong(w, request))
        rule = REQ_KEYED_2;
    if (rule != NO_RULE) {
        owe(request, OWES_NOTHING, rule);
        return;
    }
    request->rule = has_extension(request) ? REQ_WIRE_5 : NO_RULE;
    client *peer = client_of(w, datagram->handshake.nonce);
    if (!id_map_get(&w->server->cookies, cookie_name(&datagram->handshake, &request->packet.source)))
        request->owed = has_unusable_key(&datagram->handshake) ? MAY_ANSWER : OWES_CHALLENGE;
    else if (datagram->kind == WIRE_REFRESH)
        take_refresh(w, request, peer);
    else
        take_join(w, request, peer);
}

void server_settle(witness *w)
{
    client *peer;
    for (uint32_t at = 0; (w->arrived || w->sent) && (peer = id_map_next(&w->server->clients, &at));) {
        peer->address_before = peer->address;
        peer->cell_in_doubt = false;
    }
    for (passage *request = w->arrived; request; request = request->next) {
        w->trace->packet = request->packet.number;
        take_request(w, request);
    }
    for (passage *sent = w->sent; sent && !w->trace->failure[0]; sent = sent->next) {
        w->trace->packet = sent->packet.number;
        if (gate_judge_sent(w, sent))
            answer_judge_sent(w, sent);
    }
    w->trace->packet = w->newest_packet;
    for (const passage *request = w->arrived; request; request = request->next)
        answer_judge_request(w, request);
}
