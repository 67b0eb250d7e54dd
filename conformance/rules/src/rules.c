/* Hands what a trace shows to the rules of each section. */
#include "i3p.h"
#include <stdlib.h>

static void review_peer(trace_run *run, bool settling)
{
    subject_peer *model = run->peer;
    if (settling && model->leapt_from != UNKNOWN_ENTRY)
        deliver_report_own_entry(run, model->own.now.entry, (uint32_t)model->leapt_from);
    join_review_run(run, settling);
    leave_review_run(run);
    if (model->phase != PHASE_JOINED)
        return;
    for (size_t i = 0; i < model->member_count; i++) {
        link_review_run(run, model->members[i]);
        matrix_review_run(run, model->members[i]);
        forward_review_run(run, model->members[i]);
        member_review_run(run, model->members[i]);
    }
    cell_review_run(run, settling);
}

static void on_datagram(void *context, const trace_datagram *d)
{
    (void)context;
    *contents_of(d) = (contents){.mark = WIRE_NO_ENTRY};
    if (d->run)
        join_judge_identity(d);
    keyed_judge_datagram(d);
    link_judge_datagram(d);
    wire_judge_datagram(d);
    if (d->to)
        member_judge_destination(d->run, &d->packet->destination, d->to);
    bool is_unnumbered = d->sender && !d->header->number && !d->is_copy && d->status != WIRE_MALFORMED;
    if (is_unnumbered && !d->run && d->sender->id == WIRE_SERVER)
        bootstrap_judge_sent(d);
}

static void on_rows_compared(void *context, const trace_datagram *d, const row_comparison *rows)
{
    (void)context;
    matrix_judge_order(d, rows);
}

static void on_matrix(void *context, const trace_datagram *d)
{
    (void)context;
    leave_note_row(d);
    matrix_judge_rows(d);
}

static void on_signal(void *context, const trace_datagram *d, const trace_signal *signal)
{
    (void)context;
    switch (signal->wire->type) {
    case WIRE_MESSAGE:
        matrix_judge_message(d, signal);
        if (signal->is_tested)
            signed_judge_signature(d, signal);
        deliver_judge_message(d, signal);
        forward_judge_message(d, signal);
        break;
    case WIRE_STATUS:
        if (signal->is_tested)
            signed_judge_signature(d, signal);
        member_judge_status(d, signal);
        if (signal->is_new && !d->run)
            leave_note_status(signal);
        break;
    case WIRE_MEMBER:
        member_judge_introduction(d, signal);
        signed_judge_member(d, signal);
        break;
    case WIRE_GAME:
        member_judge_game(d, signal);
        break;
    case WIRE_SUPPLY:
        forward_judge_supply(d, &signal->wire->supply);
        break;
    default:
        if (!ghost_wire_signal_name(signal->wire->type) && (signal->wire->type != WIRE_PIPELINE || d->row))
            wire_judge_unknown_signal(d);
    }
}

static void on_datagram_done(void *context, const trace_datagram *d)
{
    (void)context;
    if (d->row)
        leave_judge_datagram(d);
    else if (d->sender->id == WIRE_SERVER)
        bootstrap_judge_sent(d);
    else if (d->run)
        join_judge_request(d->run, d->sent);
    else
        join_judge_captured_refresh(d);
    if (d->row && !d->run) {
        deliver_review_link(d);
        stall_review_link(d);
        forward_review_link(d);
        respawn_note_row(d);
        member_review_link(d);
    }
}

static void on_change(void *context, const trace_change *change)
{
    (void)context;
    if (!change->datagram)
        return;
    if (change->kind == TRACE_CHANGE_GAP)
        forward_judge_captured_gap(change);
    else
        member_judge_captured_change(change);
}

static void on_arrived(void *context, trace_run *run, const step_datagram *arrival)
{
    (void)context;
    if (run->server)
        bootstrap_judge_arrival(run, arrival);
    else
        note_tested(run, arrival->cause);
}

static void on_ignored(void *context, trace_run *run, trace_cause cause)
{
    (void)context;
    note_tested(run, cause);
}

static void on_given(void *context, trace_run *run, const trace_command *command)
{
    (void)context;
    if (command->kind != TRACE_DO_BROADCAST)
        return;
    if (run->self->leaving_at == TRACE_FAR_OFF)
        deliver_judge_broadcast(run, command);
    else
        leave_judge_broadcast(run, command);
}

static void on_due(void *context, trace_run *run, const due_event *due)
{
    (void)context;
    switch (due->kind) {
    case GHOST_EVENT_MESSAGE:
        deliver_judge_delivery(run, due);
        break;
    case GHOST_EVENT_GAP:
        deliver_judge_gap(run, due);
        break;
    case GHOST_EVENT_MEMBER:
        member_judge_admission(run, due);
        break;
    case GHOST_EVENT_STARTED:
        member_judge_start(run, due);
        break;
    case GHOST_EVENT_REMOVED:
        member_judge_removal(run, due);
        break;
    default:
        join_judge_answer(run, due);
    }
}

static void on_undue(void *context, trace_run *run, const ghost_event *event)
{
    (void)context;
    ghost_event_kind kind = event->kind;
    if (kind == GHOST_EVENT_MESSAGE || kind == GHOST_EVENT_GAP)
        deliver_judge_undue(run, event);
    else if (kind == GHOST_EVENT_MEMBER || kind == GHOST_EVENT_STARTED || kind == GHOST_EVENT_REMOVED)
        member_judge_undue(run, event);
}

static void on_review(void *context, trace_run *run, bool settling)
{
    (void)context;
    if (run->peer)
        review_peer(run, settling);
    for (const step_datagram *request = run->arrived; run->server && request; request = request->next)
        bootstrap_judge_request(run, request);
}

static void on_release_peer(void *context, trace_peer *peer)
{
    (void)context;
    peer_drop_deferred(peer);
}

static const trace_listener listener = {
    .datagram = on_datagram,
    .rows_compared = on_rows_compared,
    .matrix = on_matrix,
    .signal = on_signal,
    .datagram_done = on_datagram_done,
    .change = on_change,
    .arrived = on_arrived,
    .ignored = on_ignored,
    .given = on_given,
    .due = on_due,
    .undue = on_undue,
    .review = on_review,
    .release_peer = on_release_peer,
};

rules *rules_create(trace *traffic, const rules_output *output)
{
    rules *judging = calloc(1, sizeof *judging);
    if (!judging)
        return NULL;
    *judging = (rules){.trace = traffic, .output = *output};
    static const peer_notes new_peer = {.leaving_sent_at = TRACE_FAR_OFF, .staying_until = TRACE_LONG_AGO};
    static const link_notes new_link = {
        .rate.full_until = TRACE_LONG_AGO, .forwarded_at = TRACE_LONG_AGO, .lowest_mark = WIRE_NO_ENTRY};
    traffic->notes = (trace_notes){judging, &new_peer, &new_link, sizeof new_peer, sizeof new_link};
    trace_listen(traffic, &listener);
    ghost_rules_listen(traffic);
    return judging;
}

void rules_destroy(rules *judging)
{

    trace_destroy(judging->trace);
    free(judging);
}

const judge_tally *rules_tallies(const trace_peer *peer)
{
    return notes_of(peer)->tallies;
}

bool rules_have_judged(const trace_peer *peer)
{
    return notes_of(peer)->judged;
}
