/* The subject as a bootstrap server: what each request is owed (spec/membership.md). */
#include "trace/server.h"
#include "run/model.h"
#include <sodium.h>

bool server_begin(trace_run *run)
{
    run->self->game->parameters = run->subject.game;
    run->self->game->has_parameters = true;
    run->self->game->is_pipelined = ghost_game_is_pipelined(&run->subject.game);
    run->server = trace_allocate(run->trace, sizeof *run->server);
    return run->server;
}

void server_release(trace_run *run)
{
    id_map_clear(run->trace, &run->server->by_id, false);
    id_map_clear(run->trace, &run->server->clients, true);
    id_map_clear(run->trace, &run->server->cookies, true);
    trace_release(run->trace, run->server);
}

server_client *server_find_client(const trace_run *run, const uint8_t nonce[WIRE_NONCE_SIZE])
{
    return id_map_get_named(&run->server->clients, nonce_name(nonce));
}

/* A cookie is valid for one nonce at one address. */
typedef struct given_cookie {
    uint8_t bytes[WIRE_COOKIE_SIZE + WIRE_NONCE_SIZE + sizeof((ghost_address){0}).ip + sizeof(uint16_t)];
} given_cookie;

static wire_bytes name_cookie(given_cookie *name, const wire_handshake *handshake,
                              const ghost_address *address)
{
    wire_writer writer = wire_writer_of(name->bytes, sizeof name->bytes);
    wire_write_bytes(&writer, handshake->cookie, WIRE_COOKIE_SIZE);
    wire_write_bytes(&writer, handshake->nonce, WIRE_NONCE_SIZE);
    wire_write_bytes(&writer, address->ip, sizeof address->ip);
    wire_write_u16(&writer, address->port);
    return (wire_bytes){name->bytes, sizeof name->bytes};
}

bool server_answers(const step_datagram *sent, uint8_t kind, const step_datagram *request)
{
    return sent->status == WIRE_OK && sent->kind == kind &&
           !memcmp(sent->handshake.nonce, request->handshake.nonce, WIRE_NONCE_SIZE) &&
           same_address(&sent->packet.destination, &request->packet.source);
}

const step_datagram *server_find_answer(const trace_run *run, uint8_t kind, const step_datagram *request)
{
    const step_datagram *sent = run->sent;
    while (sent && !server_answers(sent, kind, request))
        sent = sent->next;
    return sent;
}

static void owe(step_datagram *request, owed_answer owed, trace_cause cause)
{
    request->owed = owed;
    request->cause = cause;
}

static void list(trace_run *run, server_client *peer, const step_datagram *request)
{
    const wire_handshake *handshake = &request->handshake;
    uint32_t number = request->header.number;
    bool in_order = !number || number > peer->window.highest;
    if (!server_surely_lists(run, peer))
        peer->listed_by = request->packet.number;
    peer->heard_at = run->now;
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
        peer->left_at = run->now;
    }
}

static void take_refresh(trace_run *run, step_datagram *request, server_client *peer)
{
    if (!peer || peer->id != request->header.sender) {
        owe(request, OWES_NOTHING, CAUSE_NONCE);
    } else if (!window_allows(&peer->window, request->header.number)) {
        owe(request, OWES_NOTHING, CAUSE_DATAGRAM_NUMBER);
    } else {
        bool late = request->header.number < peer->window.highest;
        list(run, peer, request);
        owe(request, peer->has_left ? MAY_ANSWER : OWES_WELCOME,
            late ? CAUSE_DATAGRAM_NUMBER : request->cause);
    }
}

static void take_newcomer(trace_run *run, step_datagram *request)
{
    size_t surely = 0;
    size_t maybe = 0;
    server_client *peer;
    for (uint32_t at = 0; !run->subject.game.cell_size && (peer = id_map_next(&run->server->clients, &at));) {
        surely += server_surely_lists(run, peer);
        maybe += !peer->has_left && server_may_list(run, peer);
    }
    const step_datagram *welcome = server_find_answer(run, WIRE_WELCOME, request);
    bool no_id_left = run->server->by_id.count >= WIRE_MAX_ID;
    if (surely >= WIRE_MAX_COLUMNS || ((maybe >= WIRE_MAX_COLUMNS || no_id_left) && !welcome)) {
        owe(request, OWES_DENY, CAUSE_DENIAL);
        return;
    }
    request->owed = OWES_WELCOME;
    if (!welcome)
        return;
    ghost_peer_id id = welcome->header.recipient;
    const server_client *holder = id_map_get(&run->server->by_id, id);
    const wire_handshake *join = &request->handshake;
    request->given_new_id = true;
    request->id_holder = holder;
    peer = id_map_obtain_named(run->trace, &run->server->clients, nonce_name(join->nonce), sizeof *peer);
    if (!peer || (!holder && !id_map_put(run->trace, &run->server->by_id, id, peer)))
        return;
    *peer = (server_client){.id = id, .heard_at = TRACE_LONG_AGO, .address = request->packet.source};
    memcpy(peer->nonce, join->nonce, WIRE_NONCE_SIZE);
    if (join->key)
        memcpy(peer->key, join->key, GHOST_KEY_SIZE);
    list(run, peer, request);
}

static bool has_unusable_key(const wire_handshake *request)
{
    uint8_t mapped[crypto_scalarmult_curve25519_BYTES];
    return request->type == WIRE_JOIN && request->key &&
           crypto_sign_ed25519_pk_to_curve25519(mapped, request->key) != 0;
}

static void take_join(trace_run *run, step_datagram *request, server_client *peer)
{
    const wire_handshake *join = &request->handshake;
    bool bad_key =
        has_unusable_key(join) || (peer && join->key && memcmp(peer->key, join->key, GHOST_KEY_SIZE) != 0);
    bool late = peer && peer->has_refreshed;
    bool lacks_level = run->self->game->is_pipelined && !step_has_signal(request, WIRE_PIPELINE);
    if (join->application != run->subject.game.application || lacks_level) {
        /* The standard does not say whether a drop or a denial comes first. */
        owe(request, bad_key || late ? MAY_ANSWER : OWES_DENY, CAUSE_DENIAL);
    } else if (bad_key || late) {
        owe(request, OWES_NOTHING, bad_key ? CAUSE_JOIN_KEY : CAUSE_NONCE);
    } else if (peer) {
        list(run, peer, request);
        request->owed = OWES_WELCOME;
    } else {
        take_newcomer(run, request);
    }
}

static void take_request(trace_run *run, step_datagram *request)
{

    trace_cause cause = check_format(run, request);
    if (cause == CAUSE_NONE && (request->header.recipient != WIRE_SERVER ||
                                (request->header.game && request->header.game != run->subject.game_id)))
        cause = CAUSE_MISDIRECTED;
    if (cause == CAUSE_NONE && mac_is_wrong(run, request))
        cause = CAUSE_WRONG_MAC;
    if (cause != CAUSE_NONE) {
        owe(request, OWES_NOTHING, cause);
        return;
    }
    request->cause = has_extension(request) ? CAUSE_EXTENSION : CAUSE_NONE;
    server_client *peer = server_find_client(run, request->handshake.nonce);
    given_cookie cookie;
    if (!id_map_get_named(&run->server->cookies,
                          name_cookie(&cookie, &request->handshake, &request->packet.source)))
        request->owed = has_unusable_key(&request->handshake) ? MAY_ANSWER : OWES_CHALLENGE;
    else if (request->kind == WIRE_REFRESH)
        take_refresh(run, request, peer);
    else
        take_join(run, request, peer);
}

void server_settle(trace_run *run)
{
    server_client *peer;
    for (uint32_t at = 0; (run->arrived || run->sent) && (peer = id_map_next(&run->server->clients, &at));) {
        peer->address_before = peer->address;
        peer->cell_in_doubt = false;
    }
    for (step_datagram *request = run->arrived; request; request = request->next) {
        run->trace->packet = request->packet.number;
        take_request(run, request);
        TRACE_TELL(run->trace, arrived, run, request);
    }
    for (step_datagram *sent = run->sent; sent && !run->trace->failure[0]; sent = sent->next) {
        sent_take(run, sent);
        given_cookie cookie;
        if (!sent->flaw && sent->kind == WIRE_CHALLENGE)
            id_map_obtain_named(run->trace, &run->server->cookies,
                                name_cookie(&cookie, &sent->handshake, &sent->packet.destination),
                                sizeof cookie);
    }
    run->trace->packet = run->newest_packet;
    TRACE_TELL(run->trace, review, run, true);
}
