/* The model of a peer: its records, and the order of a step. */
#include "witness/peer.h"

static void init_other(other *peer, ghost_peer_id id)
{
    peer->id = id;
    peer->now.accepted_at = peer->surely_news_at = peer->maybe_news_at = TRACE_LONG_AGO;
    peer->now.rule = peer->queue.entry_rule = NO_RULE;
    peer->before = peer->now;
    peer->queue.uncertain_since = peer->far_since = peer->asking_since = TRACE_FAR_OFF;
    peer->first_entry_sent = peer->start_mark = UNKNOWN;
}

bool peer_begin(witness *w)
{
    peer_model *model = w->peer = trace_allocate(w->trace, sizeof *model);
    if (!model)
        return false;
    init_other(&model->own, WIRE_NOBODY);
    model->game = &w->self->game->parameters;
    model->final_entry = UNKNOWN;
    model->cell_answered_at = TRACE_FAR_OFF;
    obligation_start(w, &model->request, NULL);
    return true;
}

void peer_release(witness *w)
{
    peer_model *model = w->peer;
    other *peer;
    for (uint32_t at = 0; (peer = id_map_next(&model->others, &at));) {
        id_map_clear(w->trace, &peer->queue.messages, true);
        id_map_clear(w->trace, &peer->knowledge, true);
    }
    id_map_clear(w->trace, &model->others, true);
    id_map_clear(w->trace, &model->own.queue.messages, true);
    id_map_clear(w->trace, &model->broadcasts, true);
    trace_release(w->trace, model);
}

other *other_find(const witness *w, ghost_peer_id id)
{
    return id == w->self->id ? &w->peer->own : id_map_get(&w->peer->others, id);
}

other *other_obtain(witness *w, ghost_peer_id id)
{
    other *peer = other_find(w, id);
    if (peer)
        return peer;
    trace_peer *record = peer_obtain(w->self->game, id);
    peer = record ? id_map_obtain(w->trace, &w->peer->others, id, sizeof *peer) : NULL;
    if (peer) {
        init_other(peer, id);
        peer->peer = record;
    }
    return peer;
}

knowledge *knowledge_obtain(witness *w, other *peer, ghost_peer_id origin)
{
    knowledge *known = id_map_get(&peer->knowledge, origin);
    if (known)
        return known;
    known = id_map_obtain(w->trace, &peer->knowledge, origin, sizeof *known);
    if (known)
        known->highest = known->before = known->ever = known->rumoured = UNKNOWN;
    return known;
}

requirement_id blame_omission(const witness *w, requirement_id otherwise)
{
    return w->peer->arrival ? rule_or(w->peer->arrival->rule, otherwise) : otherwise;
}

void note_ignored(witness *w, requirement_id rule, uint8_t type, ghost_peer_id peer, uint32_t number)
{
    peer_model *model = w->peer;
    const trace_packet *packet = &model->arrival->packet;
    model->ignored[model->ignored_count++ % RECENT_IGNORED] =
        (ignored){rule, type, peer, number, w->now, packet->number, packet->source};
}

requirement_id blame_effect(witness *w, uint8_t type, ghost_peer_id peer, uint32_t number, ghost_time since,
                            requirement_id otherwise)
{
    const peer_model *model = w->peer;
    for (size_t age = 1; age <= RECENT_IGNORED && age <= model->ignored_count; age++) {
        const ignored *thing = &model->ignored[(model->ignored_count - age) % RECENT_IGNORED];
        if (thing->type == type && thing->peer == peer && (!number || thing->number == number) &&
            thing->time >= since) {
            judge_cite(w->trace, thing->packet);
            return thing->rule;
        }
    }
    return otherwise;
}

static void review(witness *w, bool settling)
{
    peer_model *model = w->peer;
    join_review(w, settling);
    leave_review(w);
    if (model->phase != JOINED)
        return;
    for (size_t i = 0; i < model->member_count; i++) {
        link_review(w, model->members[i]);
        matrix_review(w, model->members[i]);
        forward_review(w, model->members[i]);
        status_review(w, model->members[i]);
    }
    cells_review(w, settling);
}

void peer_review_pause(witness *w)
{
    if (w->peer->phase == JOINED)
        membership_review_removals(w);
    review(w, false);
}

static void remember_state(witness *w)
{
    peer_model *model = w->peer;
    model->own.before = model->own.now;
    model->challenged_now = model->joined_now = model->stopped_now = false;
    memcpy(model->cookie_before, model->cookie, WIRE_COOKIE_SIZE);
    other *peer;
    for (uint32_t at = 0; (peer = id_map_next(&model->others, &at));) {
        peer->before = peer->now;
        peer->admitted_now = peer->removed_now = false;
        knowledge *known;
        for (uint32_t next = 0; peer->now.member && (known = id_map_next(&peer->knowledge, &next));) {
            ghost_peer_id origin = (ghost_peer_id)peer->knowledge.slots[next - 1].key;
            known->before = known->highest;
            known->lacked_column = peer->has_row && ghost_wire_row_column(&peer->row, origin) < 0;
        }
    }
}

static void take_commands(witness *w)
{
    for (const given_command *given = w->commands; given; given = given->next) {
        const trace_command *command = &given->command;
        if (w->self->leaving_at != TRACE_FAR_OFF) {
            if (command->kind == TRACE_DO_BROADCAST)
                REQUIRE(w, REQ_MEMBER_10, command->rejected, 0,
                        "it accepts a broadcast after it was told to leave");
            continue;
        }
        if (command->kind == TRACE_DO_BROADCAST)
            broadcast_take(w, command);
        else if (command->kind == TRACE_DO_LEAVE && !command->rejected)
            leave_take_command(w);
        else if (!command->rejected)
            cells_take_command(w, command);
        TRACE_TELL(w->trace, command, w->self, command);
    }
}

static void take_events(witness *w)
{
    peer_model *model = w->peer;
    for (size_t i = model->member_count; i-- > 0;)
        if (i < model->member_count && model->members[i]->queue.uncertain_since != TRACE_FAR_OFF)
            deliver_advance(w, model->members[i]);
    for (const told_event *told = w->events; told; told = told->next)
        if (told->event.kind >= GHOST_EVENT_ADVANCED)
            TRACE_TELL(w->trace, event, w->self, &told->event);
    membership_review_removals(w);
    for (told_event *told = w->events; told; told = told->next) {
        ghost_event_kind kind = told->event.kind;
        if (told->matched)
            continue;
        if (kind == GHOST_EVENT_MESSAGE || kind == GHOST_EVENT_GAP)
            deliver_judge_stray(w, &told->event);
        else if (kind == GHOST_EVENT_MEMBER || kind == GHOST_EVENT_STARTED || kind == GHOST_EVENT_REMOVED)
            membership_judge_stray(w, &told->event);
    }
}

static void judge_signal(witness *w, other *to, const wire_item *item)
{
    wire_reader body = wire_reader_of(item->body);
    ghost_trust trust = w->subject.trust;
    wire_message message;
    wire_status_record status;
    wire_member member;
    wire_supply supply;
    if (item->type == WIRE_MESSAGE && ghost_wire_read_message(&body, trust, &message))
        forward_judge_message(w, to, item->body, &message);
    else if (item->type == WIRE_STATUS && ghost_wire_read_status(&body, trust, &status))
        status_judge_sent(w, to, item->body, &status);
    else if (item->type == WIRE_MEMBER && ghost_wire_read_member(&body, trust, &member))
        status_judge_member(w, to, &member);
    else if (item->type == WIRE_SUPPLY && ghost_wire_read_supply(&body, &supply))
        forward_judge_supply(w, to, &supply);
    else if (item->type == WIRE_GAME)
        obligation_met(w, &to->game, to, REQ_MEMBER_4);
}

static void judge_sent(witness *w, const passage *sent)
{
    peer_model *model = w->peer;
    if (model->phase == STOPPED && !model->stopped_now) {
        FAULT(w, REQ_MEMBER_1, model->answer_packet, "it sends a datagram after it was denied");
        return;
    }
    if (model->phase == JOINING && sent->status == WIRE_OK && sent->datagram.kind != WIRE_JOIN) {
        FAULT(w, blame_effect(w, WIRE_MATRIX, WIRE_SERVER, 0, TRACE_LONG_AGO, REQ_MEMBER_1), 0,
              "it sends as peer %u before any WELCOME that it may accept", sent->datagram.header.sender);
        return;
    }
    if (!gate_judge_sent(w, sent))
        return;
    if (sent->datagram.kind != WIRE_MATRIX) {
        join_judge_request(w, sent);
        return;
    }
    leave_judge_sent(w, sent);
    other *to = model->phase == JOINED ? other_obtain(w, sent->datagram.header.recipient) : NULL;
    if (!to)
        return;
    link_judge_sent(w, sent, to);
    matrix_judge_sent(w, sent, to);
    wire_reader signals = signals_of(sent);
    for (wire_item item; wire_next_item(&signals, &item);)
        judge_signal(w, to, &item);
}

static bool is_in_game(const peer_model *model)
{
    return model->phase == JOINED || model->phase == RETIRED;
}

void peer_settle(witness *w)
{
    peer_model *model = w->peer;
    trace *traffic = w->trace;
    remember_state(w);
    if (model->phase == JOINED && leave_is_announced(w))
        model->phase = RETIRED;
    if (is_in_game(model))
        TRACE_TELL(w->trace, step, w->self, w->now);
    if (model->phase == JOINED) {
        forward_release(w);
        cells_foresee_move(w);
    }
    for (passage *arrival = w->arrived; arrival && !traffic->failure[0]; arrival = arrival->next) {
        traffic->packet = arrival->packet.number;
        if (model->phase == JOINING || model->phase == JOINED)
            arrival_take(w, arrival);
    }
    if (traffic->failure[0])
        return;
    if (is_in_game(model))
        take_commands(w);
    if (model->phase == JOINED) {
        cells_finish_move(w);
        broadcast_note_rows(w);
        take_events(w);
        forward_release(w);
    }
    for (const passage *sent = w->sent; sent && !traffic->failure[0]; sent = sent->next) {
        traffic->packet = sent->packet.number;
        judge_sent(w, sent);
    }
    traffic->packet = w->newest_packet;
    review(w, true);
    if (is_in_game(model) && !traffic->failure[0])
        TRACE_TELL(w->trace, settle, w->self, w->now);
}
