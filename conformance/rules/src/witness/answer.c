/* spec/membership.md, The server, and CELL-5: the answers against the requests. */
#include "witness/server.h"

static bool has_nonce_of(const passage *a, const passage *b)
{
    return !memcmp(a->datagram.handshake.nonce, b->datagram.handshake.nonce, WIRE_NONCE_SIZE);
}

bool answers(const passage *sent, uint8_t kind, const passage *request)
{
    return sent->status == WIRE_OK && sent->datagram.kind == kind && has_nonce_of(sent, request) &&
           same_address(&sent->packet.destination, &request->packet.source);
}

const passage *find_answer(const witness *w, uint8_t kind, const passage *request)
{
    const passage *sent = w->sent;
    while (sent && !answers(sent, kind, request))
        sent = sent->next;
    return sent;
}

static bool finds_member(const witness *w, const passage *sent, ghost_peer_id id, wire_member *member)
{
    wire_reader signals = signals_of(sent);
    for (wire_reader body; next_signal(&signals, WIRE_MEMBER, &body);)
        if (ghost_wire_read_member(&body, sent->datagram.header.trust, member) && member->peer == id)
            return w->subject.trust == sent->datagram.header.trust;
    return false;
}

static bool is_introduced(const witness *w, const passage *request, const client *peer)
{
    wire_member member;
    for (const passage *sent = w->sent; sent; sent = sent->next)
        if (answers(sent, WIRE_WELCOME, request) && finds_member(w, sent, peer->id, &member))
            return true;
    return false;
}

static void judge_roster(witness *w, const passage *request, const client *asker)
{
    const wire_handshake *handshake = &request->datagram.handshake;
    bool refreshes = handshake->type == WIRE_REFRESH;
    bool cells = w->subject.game.cell_size;
    const client *peer;
    if (cells && (!refreshes || !handshake->has_cell || asker->overtaken))
        return;
    for (uint32_t at = 0; (peer = id_map_next(&w->server->clients, &at));) {
        if (peer == asker || !is_surely_listed(w, peer) || peer->listed_by > request->packet.number ||
            (refreshes && ghost_wire_set_has(&handshake->known, peer->id)))
            continue;
        if (cells &&
            (!peer->has_cell || peer->cell_in_doubt || !cells_are_neighbours(peer->cell, handshake->cell.at)))
            continue;
        if (!is_introduced(w, request, peer)) {
            judge_cite(w->trace, peer->packet);
            FAULT(w, cells ? REQ_CELL_5 : REQ_BOOTSTRAP_4, request->packet.number,
                  "its answer to %u does not introduce %u, which is listed%s and not known to it", asker->id,
                  peer->id, cells ? ", in a neighbouring cell" : "");
            return;
        }
    }
    held(w, cells ? REQ_CELL_5 : REQ_BOOTSTRAP_4);
}

static void judge_welcomed(witness *w, const passage *request)
{
    const char *name = ghost_wire_signal_name(request->datagram.kind);
    const client *peer = client_of(w, request->datagram.handshake.nonce);
    if (find_answer(w, WIRE_WELCOME, request) && peer) {
        held(w, REQ_BOOTSTRAP_2);
        held(w, request->rule);
        judge_roster(w, request, peer);
    } else if (!find_answer(w, WIRE_DENY, request)) {
        FAULT(w, rule_or(request->rule, REQ_BOOTSTRAP_2), request->packet.number,
              "it does not answer a valid %s at once with a WELCOME that has its nonce", name);
    }
}

void answer_judge_request(witness *w, const passage *request)
{
    const passage *answer;
    switch (request->owed) {
    case OWES_CHALLENGE:
        answer = find_answer(w, WIRE_CHALLENGE, request);
        if (!answer)
            FAULT(w, rule_or(request->rule, REQ_BOOTSTRAP_1), request->packet.number,
                  "it does not answer a request whose cookie is not valid at once with a CHALLENGE");
        else
            held(w, request->rule);
        break;
    case OWES_DENY:
        REQUIRE(w, REQ_BOOTSTRAP_5, find_answer(w, WIRE_DENY, request), request->packet.number,
                "it does not deny %s",
                request->datagram.handshake.application == w->subject.game.application
                    ? "a new nonce while 64 peers are listed"
                    : "a JOIN for another application");
        break;
    case OWES_WELCOME:
        judge_welcomed(w, request);
        break;
    case OWES_NOTHING:
        held(w, request->rule);
        break;
    case MAY_ANSWER:
        break;
    }
}

/* The last request that `sent` answers and that allows it, and how many there are. */
static const passage *find_request(const witness *w, const passage *sent, owed_answer owed, size_t *count)
{
    const passage *found = NULL;
    *count = 0;
    for (const passage *request = w->arrived; request; request = request->next) {
        if ((request->owed == owed || request->owed == MAY_ANSWER) &&
            answers(sent, sent->datagram.kind, request)) {
            found = request;
            ++*count;
        }
    }
    return found;
}

/* A request from where `sent` goes that must have no such answer, or NULL. */
static const passage *find_culprit(const witness *w, const passage *sent)
{
    const passage *request = w->arrived;
    while (request && !same_address(&request->packet.source, &sent->packet.destination))
        request = request->next;
    return request;
}

static void report_unasked(witness *w, const passage *sent, requirement_id otherwise)
{
    const passage *culprit = find_culprit(w, sent);
    const char *name = ghost_wire_signal_name(sent->datagram.kind);
    if (!culprit)
        FAULT(w, otherwise, 0, "it sends a %s that no request calls for", name);
    else if (culprit->owed == OWES_NOTHING)
        FAULT(w, culprit->rule, culprit->packet.number, "it answers with %s a datagram that it must drop",
              name);
    else if (culprit->owed == OWES_CHALLENGE)
        FAULT(w, REQ_BOOTSTRAP_1, culprit->packet.number,
              "it answers a request whose cookie is not valid with a %s that is not its one CHALLENGE", name);
    else if (culprit->owed == OWES_DENY || sent->datagram.kind == WIRE_DENY)
        FAULT(w, REQ_BOOTSTRAP_5, culprit->packet.number, "it answers with %s a request that it must %s",
              name, culprit->owed == OWES_DENY ? "deny" : "welcome");
    else
        FAULT(w, REQ_BOOTSTRAP_2, culprit->packet.number, "it answers a valid request with a %s%s", name,
              has_nonce_of(sent, culprit) ? "" : " that has another nonce");
}

static void judge_challenge(witness *w, const passage *sent)
{
    size_t requests;
    const passage *request = find_request(w, sent, OWES_CHALLENGE, &requests);
    id_map_obtain(w->trace, &w->server->cookies,
                  cookie_name(&sent->datagram.handshake, &sent->packet.destination), 1);
    size_t earlier = 0;
    for (const passage *other = w->sent; request && other != sent; other = other->next)
        earlier += answers(other, WIRE_CHALLENGE, request);
    if (earlier >= requests)
        report_unasked(w, sent, REQ_BOOTSTRAP_1);
    else
        REQUIRE(w, REQ_BOOTSTRAP_1, requests > 1 || sent->datagram.bytes.size <= request->datagram.bytes.size,
                request->packet.number, "its CHALLENGE of %zu bytes is longer than the request, %zu",
                sent->datagram.bytes.size, request->datagram.bytes.size);
}

static void judge_denial(witness *w, const passage *sent)
{
    size_t requests;
    const passage *request = find_request(w, sent, OWES_DENY, &requests);
    if (!request) {
        report_unasked(w, sent, REQ_BOOTSTRAP_5);
        return;
    }
    bool right_application = request->datagram.handshake.application == w->subject.game.application;
    uint8_t reason = sent->datagram.handshake.reason;
    if (requests == 1 && right_application && reason == WIRE_DENY_APPLICATION)
        FAULT(w, REQ_BOOTSTRAP_5, request->packet.number,
              "it denies a JOIN for its own application with reason 2");
    else if (requests == 1 && !right_application && reason == WIRE_DENY_FULL &&
             w->server->by_id.count < WIRE_MAX_COLUMNS)
        FAULT(w, REQ_BOOTSTRAP_5, request->packet.number,
              "it gives reason 1, a full game, for another application");
}

static void judge_introduction(witness *w, const wire_member *member, const client *to,
                               const passage *request)
{
    const client *peer = id_map_get(&w->server->by_id, member->peer);
    bool cells = w->subject.game.cell_size;
    requirement_id rule = cells ? REQ_CELL_5 : REQ_BOOTSTRAP_4;
    if (peer && member->key && memcmp(member->key, peer->key, GHOST_KEY_SIZE) != 0)
        FAULT(w, REQ_SIGNED_1, 0, "it certifies another key for %u than that of its first JOIN", peer->id);
    if (peer == to)
        return;
    if (!peer || !may_be_listed(w, peer))
        FAULT(w, rule, peer ? peer->packet : 0, "it introduces %u, which is not listed", member->peer);
    else if (!member->has_address || (!same_address(&member->address, &peer->address) &&
                                      !same_address(&member->address, &peer->address_before)))
        FAULT(w, rule, peer->packet, "it does not introduce %u at the address of its newest valid request",
              peer->id);
    else if (!cells || !request || peer->cell_in_doubt || !request->datagram.handshake.has_cell)
        return;
    else if (!peer->has_cell || !cells_are_neighbours(peer->cell, request->datagram.handshake.cell.at))
        FAULT(w, rule, peer->packet, "its answer to %u introduces %u, whose cell is not a neighbour", to->id,
              peer->id);
    else if (!member->has_cell || !same_point(member->cell.at, peer->cell))
        FAULT(w, rule, peer->packet, "it introduces %u without its newest cell", peer->id);
    else if (!w->arrived->next && ghost_wire_set_has(&request->datagram.handshake.known, peer->id))
        FAULT(w, rule, request->packet.number, "its answer to %u introduces %u, which the request knows",
              to->id, peer->id);
}

static void judge_parameters(witness *w, const passage *sent)
{
    wire_reader signals = signals_of(sent);
    wire_reader body;
    wire_game game;
    if (!next_signal(&signals, WIRE_GAME, &body) || !ghost_wire_read_game(&body, w->subject.trust, &game))
        return;
    for (const wire_game_field *field = ghost_wire_game_fields;
         field < ghost_wire_game_fields + WIRE_GAME_FIELDS; field++) {
        uint32_t given = ghost_wire_game_get(&game.parameters, field);
        uint32_t due = ghost_wire_game_get(&w->subject.game, field);
        if (given != due)
            FAULT(w, REQ_BOOTSTRAP_2, 0, "its GAME has %s %" PRIu32 ", not %" PRIu32, field->name, given,
                  due);
        if (field->offset == offsetof(ghost_game, mode) && due == GHOST_MODE_I3P)
            break;
    }
    if (sent->datagram.handshake.elapsed != w->now)
        FAULT(w, REQ_BOOTSTRAP_2, 0, "its WELCOME gives the game time as %" PRId64 ", not %" PRId64,
              sent->datagram.handshake.elapsed, w->now);
}

static bool any_request_is_valid(const witness *w)
{
    for (const passage *request = w->arrived; request; request = request->next)
        if (request->owed == OWES_WELCOME || request->owed == MAY_ANSWER)
            return true;
    return false;
}

static void judge_welcome(witness *w, const passage *sent)
{
    size_t requests;
    const passage *request = find_request(w, sent, OWES_WELCOME, &requests);
    const client *to = client_of(w, sent->datagram.handshake.nonce);
    /* BOOTSTRAP-6 lets it write to a peer unasked. */
    bool unasked = to &&
                   (same_address(&sent->packet.destination, &to->address) ||
                    same_address(&sent->packet.destination, &to->address_before)) &&
                   (!find_culprit(w, sent) || any_request_is_valid(w));
    if (!to || (!request && !unasked)) {
        report_unasked(w, sent, REQ_BOOTSTRAP_2);
        return;
    }
    REQUIRE(w, REQ_BOOTSTRAP_3, sent->datagram.header.recipient == to->id, to->packet,
            "it gives id %u to a nonce that has id %u", sent->datagram.header.recipient, to->id);
    judge_parameters(w, sent);
    wire_member member;
    if (w->subject.trust == GHOST_TRUST_SIGNED && request && request->datagram.kind == WIRE_JOIN &&
        !w->arrived->next)
        REQUIRE(w, REQ_SIGNED_1, finds_member(w, sent, to->id, &member), request->packet.number,
                "a WELCOME that answers a JOIN lacks the MEMBER of the joiner, %u", to->id);
    bool exact =
        requests == 1 && request->datagram.kind == WIRE_REFRESH && !to->overtaken && !w->arrived->next;
    wire_reader signals = signals_of(sent);
    for (wire_reader body; next_signal(&signals, WIRE_MEMBER, &body);)
        if (ghost_wire_read_member(&body, w->subject.trust, &member))
            judge_introduction(w, &member, to, exact ? request : NULL);
}

void answer_judge_sent(witness *w, const passage *sent)
{
    if (sent->datagram.kind == WIRE_CHALLENGE)
        judge_challenge(w, sent);
    else if (sent->datagram.kind == WIRE_DENY)
        judge_denial(w, sent);
    else if (sent->datagram.kind == WIRE_WELCOME)
        judge_welcome(w, sent);
    else
        FAULT(w, REQ_WIRE_1, 0, "it sends a JOIN, which only a peer may");
}
