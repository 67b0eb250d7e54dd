/* spec/membership.md, The server. A capture cannot show which requests arrived, so it decides only what the
 * server's answers prove among themselves. */
#include "i3p.h"
#include "trace/bounds.h"
#include "trace/server.h"

static bool has_nonce_of(const step_datagram *a, const step_datagram *b)
{
    return !memcmp(a->handshake.nonce, b->handshake.nonce, WIRE_NONCE_SIZE);
}

static const wire_member *find_member(const trace_run *run, const step_datagram *sent, ghost_peer_id id)
{
    wire_each_signal(signal, sent)
        if (signal->type == WIRE_MEMBER && signal->member.peer == id &&
            sent->header.trust == run->subject.trust)
            return &signal->member;
    return NULL;
}

static bool is_introduced(const trace_run *run, const step_datagram *request, const server_client *peer)
{

    for (const step_datagram *sent = run->sent; sent; sent = sent->next)
        if (server_answers(sent, WIRE_WELCOME, request) && find_member(run, sent, peer->id))
            return true;
    return false;
}

/* BOOTSTRAP-4 and CELL-5: who must be introduced. */
static void judge_roster(trace_run *run, const step_datagram *request, const server_client *asker)
{
    const wire_handshake *handshake = &request->handshake;
    bool refreshes = handshake->type == WIRE_REFRESH;
    bool cells = run->subject.game.cell_size;
    const server_client *peer;
    if (cells && (!refreshes || !handshake->has_cell || asker->overtaken))
        return;
    for (uint32_t at = 0; (peer = id_map_next(&run->server->clients, &at));) {
        if (peer == asker || !server_surely_lists(run, peer) || peer->listed_by > request->packet.number ||
            (refreshes && ghost_wire_set_has(&handshake->known, peer->id)))
            continue;
        if (cells &&
            (!peer->has_cell || peer->cell_in_doubt || !cells_are_neighbours(peer->cell, handshake->cell.at)))
            continue;
        if (!is_introduced(run, request, peer)) {
            judge_cite(run->trace, peer->packet);
            judge_violated(run->self, cells ? REQ_CELL_5 : REQ_BOOTSTRAP_4, request->packet.number,
                           "its answer to %u does not introduce %u, which is listed%s and not known to it",
                           asker->id, peer->id, cells ? ", in a neighbouring cell" : "");
            return;
        }
    }
    judge_held(run->self, cells ? REQ_CELL_5 : REQ_BOOTSTRAP_4);
}

/* BOOTSTRAP-2. */
static void judge_welcomed(trace_run *run, const step_datagram *request)
{
    const char *name = ghost_wire_signal_name(request->kind);
    const server_client *peer = server_find_client(run, request->handshake.nonce);
    if (server_find_answer(run, WIRE_WELCOME, request) && peer) {
        judge_held(run->self, REQ_BOOTSTRAP_2);
        note_tested(run, request->cause);
        judge_roster(run, request, peer);
    } else if (!server_find_answer(run, WIRE_DENY, request)) {
        judge_violated(run->self, rule_for(request->cause, REQ_BOOTSTRAP_2), request->packet.number,
                       "it does not answer a valid %s at once with a WELCOME that has its nonce", name);
    }
}

static requirement_id denial_rule(const trace_run *run, const step_datagram *request)
{
    return pipeline_must_deny(run, request) ? REQ_PIPELINE_1 : REQ_BOOTSTRAP_5;
}

void bootstrap_judge_request(trace_run *run, const step_datagram *request)
{
    const step_datagram *answer;
    switch (request->owed) {
    case OWES_CHALLENGE:
        answer = server_find_answer(run, WIRE_CHALLENGE, request);
        if (!answer)
            judge_violated(run->self, rule_for(request->cause, REQ_BOOTSTRAP_1), request->packet.number,
                           "it does not answer a request whose cookie is not valid at once with a CHALLENGE");
        else
            note_tested(run, request->cause);
        break;
    case OWES_DENY:
        JUDGE_REQUIRE(run->self, denial_rule(run, request), server_find_answer(run, WIRE_DENY, request),
                      request->packet.number, "it does not deny %s",
                      pipeline_must_deny(run, request) ? "a JOIN that has no PIPELINE signal"
                      : request->handshake.application == run->subject.game.application
                          ? "a new nonce while 64 peers are listed"
                          : "a JOIN for another application");
        break;
    case OWES_WELCOME:
        judge_welcomed(run, request);
        break;
    case OWES_NOTHING:
        note_tested(run, request->cause);
        break;
    case MAY_ANSWER:
        break;
    }
}

/* The last request that `sent` answers and that allows it, and how many there are. */
static const step_datagram *find_request(const trace_run *run, const step_datagram *sent, owed_answer owed,
                                         size_t *count)
{
    const step_datagram *found = NULL;
    *count = 0;
    for (const step_datagram *request = run->arrived; request; request = request->next) {
        if ((request->owed == owed || request->owed == MAY_ANSWER) &&
            server_answers(sent, sent->kind, request)) {
            found = request;
            ++*count;
        }
    }
    return found;
}

/* A request from where `sent` goes that must have no such answer, or NULL. */
static const step_datagram *find_culprit(const trace_run *run, const step_datagram *sent)
{
    const step_datagram *request = run->arrived;
    while (request && !same_address(&request->packet.source, &sent->packet.destination))
        request = request->next;
    return request;
}

static void report_unasked(trace_run *run, const step_datagram *sent, requirement_id otherwise)
{
    const step_datagram *culprit = find_culprit(run, sent);
    const char *name = ghost_wire_signal_name(sent->kind);
    if (!culprit)
        judge_violated(run->self, otherwise, 0, "it sends a %s that no request calls for", name);
    else if (culprit->owed == OWES_NOTHING)
        judge_violated(run->self, rule_for(culprit->cause, otherwise), culprit->packet.number,
                       "it answers with %s a datagram that it must drop", name);
    else if (culprit->owed == OWES_CHALLENGE)
        judge_violated(
            run->self, REQ_BOOTSTRAP_1, culprit->packet.number,
            "it answers a request whose cookie is not valid with a %s that is not its one CHALLENGE", name);
    else if (culprit->owed == OWES_DENY || sent->kind == WIRE_DENY)
        judge_violated(run->self,
                       sent->kind == WIRE_DENY && sent->handshake.reason == WIRE_DENY_PIPELINED
                           ? REQ_PIPELINE_1
                           : denial_rule(run, culprit),
                       culprit->packet.number, "it answers with %s a request that it must %s", name,
                       culprit->owed == OWES_DENY ? "deny" : "welcome");
    else
        judge_violated(run->self, REQ_BOOTSTRAP_2, culprit->packet.number,
                       "it answers a valid request with a %s%s", name,
                       has_nonce_of(sent, culprit) ? "" : " that has another nonce");
}

/* BOOTSTRAP-1. */
static void judge_challenge(trace_run *run, const step_datagram *sent)
{
    size_t requests;
    const step_datagram *request = find_request(run, sent, OWES_CHALLENGE, &requests);

    size_t earlier = 0;
    for (const step_datagram *before = run->sent; request && before != sent; before = before->next)
        earlier += server_answers(before, WIRE_CHALLENGE, request);
    if (earlier >= requests)
        report_unasked(run, sent, REQ_BOOTSTRAP_1);
    else
        JUDGE_REQUIRE(run->self, REQ_BOOTSTRAP_1, requests > 1 || sent->bytes.size <= request->bytes.size,
                      request->packet.number, "its CHALLENGE of %zu bytes is longer than the request, %zu",
                      sent->bytes.size, request->bytes.size);
    if (requests == 1)
        pipeline_judge_challenge(run, request, sent);
}

/* BOOTSTRAP-5. */
static void judge_denial(trace_run *run, const step_datagram *sent)
{
    size_t requests;
    const step_datagram *request = find_request(run, sent, OWES_DENY, &requests);
    if (!request) {
        report_unasked(run, sent, REQ_BOOTSTRAP_5);
        return;
    }
    bool right_application = request->handshake.application == run->subject.game.application;
    uint8_t reason = sent->handshake.reason;
    if (requests == 1)
        pipeline_judge_denial(run, request, sent);
    if (requests == 1 && right_application && reason == WIRE_DENY_APPLICATION)
        judge_violated(run->self, REQ_BOOTSTRAP_5, request->packet.number,
                       "it denies a JOIN for its own application with reason 2");
    else if (requests == 1 && !right_application && reason == WIRE_DENY_FULL &&
             run->server->by_id.count < WIRE_MAX_COLUMNS)
        judge_violated(run->self, REQ_BOOTSTRAP_5, request->packet.number,
                       "it gives reason 1, a full game, for another application");
}

/* BOOTSTRAP-4 and CELL-5: who may be introduced, and how. */
static void judge_introduction(trace_run *run, const wire_member *member, const server_client *to,
                               const step_datagram *request)
{
    const server_client *peer = id_map_get(&run->server->by_id, member->peer);
    bool cells = run->subject.game.cell_size;
    requirement_id rule = cells ? REQ_CELL_5 : REQ_BOOTSTRAP_4;
    if (peer && member->key && memcmp(member->key, peer->key, GHOST_KEY_SIZE) != 0)
        judge_violated(run->self, REQ_SIGNED_1, 0,
                       "it certifies another key for %u than that of its first JOIN", peer->id);
    if (peer == to)
        return;
    if (!peer || !server_may_list(run, peer))
        judge_violated(run->self, rule, peer ? peer->packet : 0, "it introduces %u, which is not listed",
                       member->peer);
    else if (!member->has_address || (!same_address(&member->address, &peer->address) &&
                                      !same_address(&member->address, &peer->address_before)))
        judge_violated(run->self, rule, peer->packet,
                       "it does not introduce %u at the address of its newest valid request", peer->id);
    else if (!cells || !request || peer->cell_in_doubt || !request->handshake.has_cell)
        return;
    else if (!peer->has_cell || !cells_are_neighbours(peer->cell, request->handshake.cell.at))
        judge_violated(run->self, rule, peer->packet,
                       "its answer to %u introduces %u, whose cell is not a neighbour", to->id, peer->id);
    else if (!member->has_cell || !same_point(member->cell.at, peer->cell))
        judge_violated(run->self, rule, peer->packet, "it introduces %u without its newest cell", peer->id);
    else if (!run->arrived->next && ghost_wire_set_has(&request->handshake.known, peer->id))
        judge_violated(run->self, rule, request->packet.number,
                       "its answer to %u introduces %u, which the request knows", to->id, peer->id);
}

static void judge_parameters(trace_run *run, const trace_datagram *d)
{
    wire_game game;
    ghost_wire_get_game(d->opened, ghost_wire_find_signal(d->opened, WIRE_GAME), &game);
    for (const wire_game_field *field = ghost_wire_game_fields;
         field < ghost_wire_game_fields + WIRE_GAME_FIELDS; field++) {
        uint32_t given = ghost_wire_game_get(&game.parameters, field);
        uint32_t due = ghost_wire_game_get(&run->subject.game, field);
        bool is_in_extension = field->offset >= offsetof(ghost_game, depth);
        if (given != due)
            judge_violated(run->self, is_in_extension ? REQ_PIPELINE_1 : REQ_BOOTSTRAP_2, 0,
                           "its GAME has %s %" PRIu32 ", not %" PRIu32, field->name, given, due);
        if (field->offset == offsetof(ghost_game, mode) && due == GHOST_MODE_I3P)
            break;
    }
}

/* BOOTSTRAP-2: the game time, which a capture knows only by the timestamp. */
static void judge_elapsed(const trace_datagram *d)
{
    ghost_time elapsed = d->opened->handshake.elapsed;
    if (d->run ? elapsed != d->run->now : !welcome_time_fits(d))
        judge_violated(d->sender, REQ_BOOTSTRAP_2, 0,
                       "its WELCOME gives the game time as %" PRId64 ", but its %s is %" PRId64, elapsed,
                       d->run ? "game time" : "timestamp", d->run ? d->run->now : d->header->timestamp);
    else if (!d->run)
        judge_held(d->sender, REQ_BOOTSTRAP_2);
}

/* BOOTSTRAP-3. */
static void require_own_id(trace_peer *server, ghost_peer_id id, bool is_own, uint64_t packet)
{
    JUDGE_REQUIRE(server, REQ_BOOTSTRAP_3, is_own, packet, "it has given id %u to two different nonces", id);
}

static void require_one_id(trace_peer *server, ghost_peer_id earlier, ghost_peer_id id, uint64_t packet)
{
    JUDGE_REQUIRE(server, REQ_BOOTSTRAP_3, earlier == id, packet, "it has given one nonce two ids, %u and %u",
                  earlier, id);
}

void bootstrap_judge_arrival(trace_run *run, const step_datagram *request)
{
    const server_client *holder = request->id_holder;
    if (request->given_new_id)
        require_own_id(run->self, holder ? holder->id : 0, !holder, holder ? holder->packet : 0);
}

static void judge_captured_welcome(const trace_datagram *d)
{
    const uint8_t *nonce = d->opened->handshake.nonce;
    trace_peer *peer = d->recipient;
    const nonce_holder *first = id_map_get_named(&d->game->nonces, nonce_name(nonce));
    const trace_peer *holder = first ? first->peer : peer;
    judge_elapsed(d);
    respawn_note_welcome(d);
    if (peer->has_nonce)
        require_own_id(d->sender, peer->id, !memcmp(peer->nonce, nonce, WIRE_NONCE_SIZE), peer->nonce_packet);
    else
        require_one_id(d->sender, holder->id, peer->id, holder->nonce_packet);
    judge_undecidable(d->sender, d->game->parameters.cell_size ? REQ_CELL_5 : REQ_BOOTSTRAP_4);
    if (d->header->number == 1) {
        judge_undecidable(peer, REQ_MEMBER_1);
        judge_tell(peer, &(judge_decision){.kind = JUDGE_JOINED, .subject = peer->id, .time = d->time},
                   "peer %u joins", peer->id);
    }
}

static bool any_request_is_valid(const trace_run *run)
{
    for (const step_datagram *request = run->arrived; request; request = request->next)
        if (request->owed == OWES_WELCOME || request->owed == MAY_ANSWER)
            return true;
    return false;
}

static void judge_welcome(const trace_datagram *d)
{
    trace_run *run = d->run;
    const step_datagram *sent = d->sent;
    size_t requests;
    const step_datagram *request = find_request(run, sent, OWES_WELCOME, &requests);
    const server_client *to = server_find_client(run, sent->handshake.nonce);
    /* BOOTSTRAP-6 lets it write to a peer unasked. */
    bool unasked = to &&
                   (same_address(&sent->packet.destination, &to->address) ||
                    same_address(&sent->packet.destination, &to->address_before)) &&
                   (!find_culprit(run, sent) || any_request_is_valid(run));
    if (!to || (!request && !unasked)) {
        report_unasked(run, sent, REQ_BOOTSTRAP_2);
        return;
    }
    require_one_id(run->self, to->id, sent->header.recipient, to->packet);
    judge_parameters(run, d);
    judge_elapsed(d);
    if (run->subject.trust == GHOST_TRUST_SIGNED && request && request->kind == WIRE_JOIN &&
        !run->arrived->next)
        JUDGE_REQUIRE(run->self, REQ_SIGNED_1, find_member(run, sent, to->id), request->packet.number,
                      "a WELCOME that answers a JOIN lacks the MEMBER of the joiner, %u", to->id);
    bool exact = requests == 1 && request->kind == WIRE_REFRESH && !to->overtaken && !run->arrived->next;
    wire_each_signal(signal, sent)
        if (signal->type == WIRE_MEMBER)
            judge_introduction(run, &signal->member, to, exact ? request : NULL);
}

/* A readable datagram of the server. */
void bootstrap_judge_sent(const trace_datagram *d)
{
    uint8_t kind = d->opened->kind;
    if (kind == WIRE_WELCOME)
        (d->run ? judge_welcome : judge_captured_welcome)(d);
    else if (!d->run)
        judge_undecidable(d->sender, kind == WIRE_DENY ? REQ_BOOTSTRAP_5 : REQ_BOOTSTRAP_1);
    else if (kind == WIRE_CHALLENGE)
        judge_challenge(d->run, d->sent);
    else if (kind == WIRE_DENY)
        judge_denial(d->run, d->sent);
    else
        judge_violated(d->sender, REQ_WIRE_1, 0, "it sends a JOIN, which only a peer may");
}
