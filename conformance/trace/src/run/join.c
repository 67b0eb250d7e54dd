/* The server's answers to a peer. */
#include "run/model.h"

bool run_may_have_given_up(const trace_run *run)
{
    return run->local - run->subject.now >= MAY_GIVE_UP;
}

static trace_cause cause_to_drop(const trace_run *run, const step_datagram *arrival)
{
    const subject_peer *model = run->peer;
    const wire_header *header = &arrival->header;
    bool joined = model->phase == PHASE_JOINED;
    if (joined ? header->game != run->self->game->id || header->recipient != run->self->id
               : model->wanted_game && header->game != model->wanted_game)
        return CAUSE_MISDIRECTED;
    if (mac_is_wrong(run, arrival))
        return CAUSE_WRONG_MAC;
    if (!model->has_nonce || memcmp(model->nonce, arrival->handshake.nonce, WIRE_NONCE_SIZE) != 0)
        return CAUSE_UNWANTED_ANSWER;
    if (arrival->kind != WIRE_WELCOME)
        return joined && arrival->kind == WIRE_DENY ? CAUSE_UNWANTED_ANSWER : CAUSE_NONE;
    if (!window_allows(&model->server_window, header->number))
        return CAUSE_DATAGRAM_NUMBER;
    if (!joined && run->subject.trust == GHOST_TRUST_SIGNED && !trust_has_own_certificate(run, arrival))
        return CAUSE_CERTIFICATE;
    return CAUSE_NONE;
}

/* What the application left out has the game's default. */
static wire_ghost_parameters settings_in(const trace_game *game, wire_ghost_parameters chosen)
{
    if (!chosen.threshold)
        chosen.threshold = game->parameters.default_threshold;
    if (!chosen.max_wait)
        chosen.max_wait = chosen.threshold;
    uint32_t reveal_wait = chosen.reveal_wait ? chosen.reveal_wait : 2 * chosen.max_wait;
    chosen.reveal_wait = game->is_pipelined ? (uint32_t)max_of(reveal_wait, chosen.max_wait) : 0;
    return chosen;
}

static bool take_identity(trace_run *run, const step_datagram *welcome)
{
    trace_game *game = run->self->game;
    trace_peer *self = run->self;
    wire_game signal;
    wire_bytes bytes = step_get_game(welcome, &signal);
    id_map_remove(&game->peers, self->id);
    self->id = welcome->header.recipient;
    if (!id_map_put(run->trace, &game->peers, self->id, self) || !game_adopt_parameters(game, bytes, &signal))
        return false;
    game->body_from_server = true;
    game->id = welcome->header.game;
    run->now = self->joined_at = welcome->handshake.elapsed;
    run->offset = run->now - run->local;
    peer_reach(run->self, run->now);
    self->has_parameters = true;
    self->plays_ghost = run->subject.plays_ghost && signal.parameters.mode != GHOST_MODE_I3P;
    self->supports_teams = run->subject.supports_teams;
    self->ghost = self->plays_ghost ? settings_in(game, run->subject.ghost) : (wire_ghost_parameters){0};
    return true;
}

static void join(trace_run *run, const step_datagram *welcome)
{
    subject_peer *model = run->peer;
    reported_event *reported = run_find_event_of_kind(run, GHOST_EVENT_JOINED);
    if (!reported && run_may_have_given_up(run))
        return;
    if (!take_identity(run, welcome))
        return;
    ghost_peer_id id = run->self->id;
    due_event due = {.kind = GHOST_EVENT_JOINED, .reported = event_match(reported)};
    TRACE_TELL(run->trace, due, run, &due);
    model->phase = PHASE_JOINED;
    model->joined_now = true;
    model->plays_ghost = run->self->plays_ghost;
    model->own.id = id;
    model->own.peer = run->self;
    model->own.now.member = model->own.now.following = true;
    model->own.before = model->own.now;
    model->shown_at = model->status_time = run->now;
    model->request.active = false;
    TRACE_TELL(run->trace, step, run->self, run->now);
    if (run->subject.has_cell && model->game->cell_size)
        cells_move(run, run->subject.cell);
}

static void take_denial(trace_run *run, const step_datagram *denial)
{
    due_event due = {.kind = GHOST_EVENT_DENIED,
                     .number = denial->handshake.reason,
                     .reported = event_match(run_find_event_of_kind(run, GHOST_EVENT_DENIED))};
    TRACE_TELL(run->trace, due, run, &due);
    run->peer->phase = PHASE_STOPPED;
    run->peer->stopped_now = true;
}

static void take_welcome(trace_run *run, step_datagram *arrival)
{
    subject_peer *model = run->peer;
    arrival->cause = has_extension(arrival) ? CAUSE_EXTENSION : CAUSE_NONE;

    if (model->phase == PHASE_JOINING)
        join(run, arrival);
    if (model->phase != PHASE_JOINED)
        return;
    window_accept(&model->server_window, arrival->header.number);
    uint32_t echoed = arrival->header.echo_number;
    if (model->first_cell_refresh && (!echoed || echoed >= model->first_cell_refresh))
        model->cell_answered_at = min_of(model->cell_answered_at, run->now);
    wire_each_signal(signal, arrival)
        if (signal->type == WIRE_MEMBER)
            membership_take_member(run, &signal->member, &arrival->packet.source, true);
        else
            membership_take_local(run, signal);
}

void join_take_answer(trace_run *run, step_datagram *arrival)
{
    subject_peer *model = run->peer;
    trace_cause cause = cause_to_drop(run, arrival);
    if (cause != CAUSE_NONE) {
        arrival_drop(run, arrival, cause);
        return;
    }
    arrival->accepted = true;
    model->answer_packet = arrival->packet.number;
    if (arrival->kind == WIRE_WELCOME) {
        take_welcome(run, arrival);
    } else if (arrival->kind == WIRE_DENY) {
        take_denial(run, arrival);
    } else {
        memcpy(model->cookie, arrival->handshake.cookie, WIRE_COOKIE_SIZE);
        model->challenged_now = true;
        model->told_pipelined |= step_has_signal(arrival, WIRE_PIPELINE);
    }
}
