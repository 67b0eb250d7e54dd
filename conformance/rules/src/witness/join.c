/* spec/membership.md, Joining. */
#include "witness/peer.h"

enum {
    MAY_GIVE_UP = 5 * SECOND
};

static told_event *told_of_kind(const witness *w, ghost_event_kind kind)
{
    told_event *told = w->events;
    while (told && (told->matched || told->event.kind != kind))
        told = told->next;
    return told;
}

static bool may_have_given_up(const witness *w)
{
    return w->local - w->subject.now >= MAY_GIVE_UP;
}

static requirement_id rule_against(const witness *w, const passage *arrival)
{
    const peer_model *model = w->peer;
    const wire_header *header = &arrival->datagram.header;
    bool joined = model->phase == JOINED;
    if (joined ? header->game != w->self->game->id || header->recipient != w->self->id
               : model->wanted_game && header->game != model->wanted_game)
        return REQ_WIRE_3;
    if (gate_mac_is_wrong(w, arrival))
        return REQ_KEYED_2;
    if (!model->has_nonce || memcmp(model->nonce, arrival->datagram.handshake.nonce, WIRE_NONCE_SIZE) != 0)
        return REQ_MEMBER_1;
    if (arrival->datagram.kind != WIRE_WELCOME)
        return joined && arrival->datagram.kind == WIRE_DENY ? REQ_MEMBER_1 : NO_RULE;
    if (!window_allows(&model->server_window, header->number))
        return REQ_LINK_4;
    if (!joined && w->subject.trust == GHOST_TRUST_SIGNED && !trust_has_own_certificate(w, arrival))
        return REQ_SIGNED_3;
    return NO_RULE;
}

static bool take_identity(witness *w, const passage *welcome)
{
    trace_game *game = w->self->game;
    trace_peer *self = w->self;
    wire_reader signals = signals_of(welcome);
    wire_reader body;
    if (!next_signal(&signals, WIRE_GAME, &body))
        return false;
    wire_bytes bytes = {body.at, wire_left(&body)};
    wire_game signal;
    ghost_wire_read_game(&body, w->subject.trust, &signal);
    id_map_remove(&game->peers, self->id);
    self->id = welcome->datagram.header.recipient;
    if (!id_map_put(w->trace, &game->peers, self->id, self) || !game_adopt_parameters(game, bytes, &signal))
        return false;
    game->body_from_server = true;
    game->id = welcome->datagram.header.game;
    w->now = self->joined_at = welcome->datagram.handshake.elapsed;
    w->offset = w->now - w->local;
    peer_reach(w->self, w->now);
    self->has_parameters = true;
    self->plays_ghost = w->subject.plays_ghost && signal.parameters.mode != GHOST_MODE_I3P;
    self->supports_teams = w->subject.supports_teams;
    self->ghost = self->plays_ghost ? w->subject.ghost : (wire_ghost_parameters){0};
    return true;
}

static void join(witness *w, const passage *welcome)
{
    peer_model *model = w->peer;
    told_event *told = told_of_kind(w, GHOST_EVENT_JOINED);
    if (!told && may_have_given_up(w))
        return;
    if (!take_identity(w, welcome))
        return;
    ghost_peer_id id = w->self->id;
    if (told)
        told->matched = true;
    REQUIRE(w, blame_omission(w, REQ_MEMBER_1), told && told->event.peer == id, 0,
            "it does not tell its application that it has joined as peer %u", id);
    model->phase = JOINED;
    model->joined_now = true;
    model->plays_ghost = w->self->plays_ghost;
    model->own.id = id;
    model->own.peer = w->self;
    model->own.now.member = model->own.now.following = true;
    model->own.before = model->own.now;
    model->shown_at = model->status_time = w->now;
    model->request.active = false;
    TRACE_TELL(w->trace, step, w->self, w->now);
    if (w->subject.has_cell && model->game->cell_size)
        cells_move(w, w->subject.cell);
}

static void take_denial(witness *w, const passage *denial)
{
    told_event *told = told_of_kind(w, GHOST_EVENT_DENIED);
    uint8_t reason = denial->datagram.handshake.reason;
    if (told)
        told->matched = true;
    REQUIRE(w, REQ_MEMBER_1, told ? told->event.detail == reason : may_have_given_up(w), 0,
            "it does not tell its application of the DENY with reason %u", reason);
    w->peer->phase = STOPPED;
    w->peer->stopped_now = true;
}

static void take_welcome(witness *w, passage *arrival)
{
    peer_model *model = w->peer;
    arrival->rule = has_extension(arrival) ? REQ_WIRE_5 : NO_RULE;
    held(w, arrival->rule);
    if (model->phase == JOINING)
        join(w, arrival);
    if (model->phase != JOINED)
        return;
    window_accept(&model->server_window, arrival->datagram.header.number);
    uint32_t echoed = arrival->datagram.header.echo_number;
    if (model->first_cell_refresh && (!echoed || echoed >= model->first_cell_refresh))
        model->cell_answered_at = min_of(model->cell_answered_at, w->now);
    wire_reader signals = signals_of(arrival);
    wire_member member;
    for (wire_reader body; next_signal(&signals, WIRE_MEMBER, &body);)
        if (ghost_wire_read_member(&body, w->subject.trust, &member))
            membership_take_member(w, &member, true);
}

void join_take_answer(witness *w, passage *arrival)
{
    peer_model *model = w->peer;
    requirement_id rule = rule_against(w, arrival);
    if (rule != NO_RULE) {
        arrival_drop(w, arrival, rule);
        return;
    }
    arrival->accepted = true;
    model->answer_packet = arrival->packet.number;
    if (arrival->datagram.kind == WIRE_WELCOME) {
        take_welcome(w, arrival);
    } else if (arrival->datagram.kind == WIRE_DENY) {
        take_denial(w, arrival);
    } else {
        memcpy(model->cookie, arrival->datagram.handshake.cookie, WIRE_COOKIE_SIZE);
        model->challenged_now = true;
    }
}

static bool is_cookie_of_this_step(const witness *w, const uint8_t *cookie)
{
    for (const passage *arrival = w->arrived; arrival; arrival = arrival->next)
        if (arrival->accepted && arrival->datagram.kind == WIRE_CHALLENGE &&
            !memcmp(arrival->datagram.handshake.cookie, cookie, WIRE_COOKIE_SIZE))
            return true;
    return !memcmp(w->peer->cookie_before, cookie, WIRE_COOKIE_SIZE);
}

static void judge_join(witness *w, const passage *sent)
{
    peer_model *model = w->peer;
    const wire_handshake *request = &sent->datagram.handshake;
    if (model->phase != JOINING && !model->joined_now && !model->stopped_now) {
        FAULT(w, REQ_MEMBER_1, model->answer_packet, "it sends JOIN after its WELCOME");
        return;
    }
    if (request->application != w->subject.application)
        FAULT(w, REQ_MEMBER_1, 0, "its JOIN is for application %" PRIu32 ", not %" PRIu32,
              request->application, w->subject.application);
    if (!is_cookie_of_this_step(w, request->cookie))
        FAULT(w, blame_effect(w, WIRE_MATRIX, WIRE_SERVER, 0, TRACE_LONG_AGO, REQ_MEMBER_1),
              model->answer_packet, "its JOIN does not have the newest cookie that it was given");
    if (!memcmp(request->cookie, model->cookie, WIRE_COOKIE_SIZE))
        model->challenged_now = false;
    model->wanted_game = sent->datagram.header.game;
    if (request->key && !w->self->has_key) {
        w->self->has_key = true;
        memcpy(w->self->key, request->key, GHOST_KEY_SIZE);
    }
    obligation_met(w, &model->request, NULL, REQ_MEMBER_1);
}

void join_judge_request(witness *w, const passage *sent)
{
    peer_model *model = w->peer;
    const wire_handshake *request = &sent->datagram.handshake;
    if (!model->has_nonce)
        memcpy(model->nonce, request->nonce, WIRE_NONCE_SIZE);
    model->has_nonce = true;
    if (memcmp(model->nonce, request->nonce, WIRE_NONCE_SIZE) != 0)
        FAULT(w, REQ_MEMBER_1, 0, "its %s has another nonce than its first JOIN",
              ghost_wire_signal_name(request->type));
    if (!same_address(&sent->packet.destination, &w->subject.bootstrap))
        FAULT(w, REQ_MEMBER_1, 0, "it sends %s to another address than the server's",
              ghost_wire_signal_name(request->type));
    if (request->type == WIRE_JOIN)
        judge_join(w, sent);
    else if (model->phase == JOINED)
        cells_judge_refresh(w, &sent->datagram);
}

void join_review(witness *w, bool settling)
{
    peer_model *model = w->peer;
    const told_event *told = told_of_kind(w, GHOST_EVENT_JOINED);
    told = told ? told : told_of_kind(w, GHOST_EVENT_DENIED);
    if (told)
        FAULT(w, blame_effect(w, WIRE_MATRIX, WIRE_SERVER, 0, TRACE_LONG_AGO, REQ_MEMBER_1), 0,
              "it tells its application that it %s, with no answer that it may accept",
              told->event.kind == GHOST_EVENT_JOINED ? "has joined" : "is denied");
    if (model->phase != JOINING)
        return;
    if (settling && model->challenged_now && !may_have_given_up(w))
        FAULT(w, REQ_MEMBER_1, model->answer_packet,
              "it does not answer a CHALLENGE at once with its cookie");
    if (obligation_missed(w, &model->request, NULL, (terms){true, MAY_GIVE_UP, SECOND}))
        FAULT(w, REQ_MEMBER_1, 0, "it has sent no JOIN for 1 s");
}
