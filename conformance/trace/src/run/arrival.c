/* Whether a peer must accept a datagram, and the order in which its signals take effect. */
#include "run/model.h"

bool window_allows(const replay_window *window, uint32_t number)
{
    if (number > window->highest)
        return true;
    return window->highest - number < LINK_WINDOW && !(window->seen >> (window->highest - number) & 1);
}

void window_accept(replay_window *window, uint32_t number)
{
    if (number > window->highest) {
        window->seen =
            number - window->highest < LINK_WINDOW ? window->seen << (number - window->highest) : 0;
        window->highest = number;
    }
    window->seen |= UINT64_C(1) << (window->highest - number);
}

trace_cause check_format(const trace_run *run, const step_datagram *datagram)
{
    if (datagram->status == WIRE_MALFORMED || datagram->status == WIRE_FOREIGN)
        return CAUSE_MALFORMED;
    if (datagram->header.trust != run->subject.trust)
        return CAUSE_MISDIRECTED;
    return datagram->status == WIRE_UNKNOWN_CRITICAL ? CAUSE_UNKNOWN_CRITICAL : CAUSE_NONE;
}

/* Reads as much as an implementation that wrongly accepts the datagram might. */
static void note_signals(trace_run *run, const step_datagram *arrival, trace_cause cause)
{
    wire_bytes bytes = arrival->bytes;
    wire_reader signals =
        wire_reader_of((wire_bytes){bytes.data + WIRE_HEADER_SIZE, bytes.size - WIRE_HEADER_SIZE});
    for (wire_item item; wire_next_item(&signals, &item);) {
        if (item.type != WIRE_MESSAGE && item.type != WIRE_STATUS && item.type != WIRE_MEMBER)
            continue;
        wire_reader body = wire_reader_of(item.body);
        ghost_peer_id peer = wire_read_u16(&body, "peer");
        uint32_t number = item.type == WIRE_MEMBER ? 0 : wire_read_var32(&body, 0, UINT32_MAX, "number");
        run_note_ignored(run, cause, item.type, peer, number);
    }
}

void arrival_drop(trace_run *run, step_datagram *arrival, trace_cause cause)
{
    arrival->cause = cause;

    if (arrival->bytes.size < WIRE_HEADER_SIZE)
        return;
    run_note_ignored(run, cause, WIRE_MATRIX, wire_load_u16(arrival->data + 10),
                     wire_load_u32(arrival->data + 14));
    note_signals(run, arrival, cause);
}

/* What might lead a subject to drop this good datagram. */
static trace_cause cause_at_stake(const trace_run *run, const step_datagram *arrival,
                                  const known_peer *sender)
{
    const subject_peer *model = run->peer;
    uint32_t number = arrival->header.number;
    if (has_extension(arrival))
        return CAUSE_EXTENSION;
    for (size_t i = 0; i < RECENT_IGNORED && i < model->ignored_count; i++) {
        const ignored_item *thing = &model->ignored[i];
        if (thing->type == WIRE_MATRIX && thing->peer == sender->id &&
            (thing->number == number || (thing->number > number && thing->number - number >= LINK_WINDOW)))
            return thing->cause;
    }
    return number < sender->window.highest ? CAUSE_DATAGRAM_NUMBER : CAUSE_NONE;
}

static void link_take(trace_run *run, known_peer *sender)
{
    const step_datagram *arrival = run->peer->arrival;
    const wire_header *header = &arrival->header;
    peer_state *now = &sender->now;
    /* Whether a late datagram is the "newest" is left open, so nothing is owed until the next. */
    sender->has_view = header->number > sender->window.highest && now->member;
    if (header->number > sender->window.highest) {
        now->number = header->number;
        now->timestamp = header->timestamp;
        now->arrival = run->now;
        now->address = arrival->packet.source;
        now->cause = arrival->cause;
        now->packet = arrival->packet.number;
        sender->view = arrival->matrix.row;
        sender->heard = arrival->matrix.heard;
    }
    window_accept(&sender->window, header->number);
    now->accepted_at = sender->alive_at = sender->surely_news_at = sender->maybe_news_at = run->now;
    now->echo_owed = sender->has_address = now->member;
    wire_each_signal(signal, arrival)
        if (signal->type == WIRE_MESSAGE && now->member && !sender->ack.active)
            duty_start(run, &sender->ack, sender);
}

const step_datagram *run_accepted_now(const trace_run *run, const known_peer *from, uint32_t number,
                                      const ghost_address *source)
{
    for (const step_datagram *arrival = run->arrived; arrival; arrival = arrival->next) {
        const wire_header *header = &arrival->header;
        if (arrival->accepted && header->sender == from->id && header->number > from->before.number &&
            (source ? same_address(source, &arrival->packet.source) : header->number == number))
            return arrival;
    }
    return NULL;
}

static void take_signals(trace_run *run, const step_datagram *arrival, const known_peer *sender)
{
    wire_each_signal(signal, arrival) {
        if (signal->type == WIRE_MESSAGE) {
            deliver_take(run, signal->body, &signal->message);
        } else if (signal->type == WIRE_MEMBER) {
            membership_take_member(run, &signal->member, &arrival->packet.source, sender->now.member);
        } else if (signal->type == WIRE_STATUS) {
            wire_status_record status;
            step_get_status(arrival, signal, &status);
            membership_take_status(run, signal->body, &status);
        }
    }
}

static trace_cause cause_to_drop(trace_run *run, const step_datagram *arrival, const known_peer *sender)
{
    if (sender->left && !sender->now.member)
        return CAUSE_NOT_A_MEMBER;
    trace_cause cause = trust_check(run, arrival);
    if (cause == CAUSE_NONE && !window_allows(&sender->window, arrival->header.number))
        return CAUSE_DATAGRAM_NUMBER;
    return cause;
}

static void take_from_peer(trace_run *run, step_datagram *arrival)
{
    const wire_header *header = &arrival->header;
    if (run->peer->phase != PHASE_JOINED || header->game != run->self->game->id ||
        header->recipient != run->self->id) {
        arrival_drop(run, arrival, CAUSE_MISDIRECTED);
        return;
    }
    known_peer *sender = run_obtain_peer(run, header->sender);
    if (!sender)
        return;
    trace_cause cause = cause_to_drop(run, arrival, sender);

    if (cause != CAUSE_NONE) {
        arrival_drop(run, arrival, cause);
        return;
    }
    arrival->accepted = true;
    arrival->cause = cause_at_stake(run, arrival, sender);

    membership_consider(run, sender, true);
    link_take(run, sender);
    matrix_take(run, sender);
    take_signals(run, arrival, sender);
    queue_release(run);
}

void arrival_take(trace_run *run, step_datagram *arrival)
{
    run->peer->arrival = arrival;
    trace_cause cause = check_format(run, arrival);
    if (cause != CAUSE_NONE)
        arrival_drop(run, arrival, cause);
    else if (arrival->header.sender == WIRE_SERVER)
        join_take_answer(run, arrival);
    else
        take_from_peer(run, arrival);
    run->peer->arrival = NULL;
    TRACE_TELL(run->trace, arrived, run, arrival);
}
