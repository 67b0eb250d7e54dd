/* From distinct datagrams to the rules. */
#include "capture/rules.h"

static void judge_signal(sighting *s, const wire_item *item)
{
    wire_reader body = wire_reader_of(item->body);
    ghost_trust trust = s->header->trust;
    if (item->type == WIRE_MESSAGE) {
        wire_message message;
        ghost_wire_read_message(&body, trust, &message);
        deliver_judge_message(s, item->body, &message);
    } else if (item->type == WIRE_STATUS) {
        wire_status_record status;
        ghost_wire_read_status(&body, trust, &status);
        membership_judge_status(s, item->body, &status);
    } else if (item->type == WIRE_MEMBER) {
        wire_member member;
        ghost_wire_read_member(&body, trust, &member);
        membership_judge_member(s, &member);
    } else if (item->type == WIRE_GAME) {
        membership_judge_game(s, item->body);
    } else if (s->trace->witness) {
        return;
    } else if (item->type == WIRE_SUPPLY) {
        wire_supply supply;
        ghost_wire_read_supply(&body, &supply);
        forward_infer_supply(s, &supply);
    } else if (!ghost_wire_signal_name(item->type)) {
        judge_undecidable(s->recipient, REQ_WIRE_5);
    }
}

static void judge_whole(sighting *s)
{
    bool inferring = !s->trace->witness;
    judge_held(s->sender, REQ_WIRE_1);
    if (s->row)
        matrix_judge_row(s);
    if (s->row && inferring)
        matrix_infer(s);
    wire_reader signals = wire_reader_of(s->opened->rest);
    for (wire_item item; wire_next_item(&signals, &item);)
        judge_signal(s, &item);
    if (!s->row) {
        if (inferring)
            bootstrap_infer(s);
        return;
    }
    membership_judge_leaver(s);
    if (inferring) {
        deliver_infer(s);
        forward_infer(s);
        membership_infer(s);
    }
    TRACE_TELL(s->trace, row, s->sender, s->time, s->row);
}

static void judge_numbered(const trace_datagram *datagram)
{
    judged whole = {*datagram, {.mark = WIRE_NO_ENTRY}};
    sighting *s = &whole.datagram;
    link_judge_order(s);
    if (s->is_copy)
        return;
    link_judge_rate(s);
    if (!s->trace->witness)
        link_infer_echo(s);
    if (s->is_readable)
        judge_whole(s);
    else
        judge_undecidable(s->sender, REQ_WIRE_1);
}

/* What a recipient made of a datagram that it must drop cannot be seen. */
static void note_drop(const trace_datagram *d, requirement_id rule)
{
    if (d->recipient)
        judge_undecidable(d->recipient, rule);
}

void rules_take_datagram(void *context, const trace_datagram *d)
{
    (void)context;
    if (d->link)
        judge_numbered(d);
    if (d->is_cut || d->trace->witness)
        return;
    if (d->authenticity == TRACE_FORGED) {
        note_drop(d, REQ_KEYED_2);
        return;
    }
    if (d->status == WIRE_MALFORMED) {
        note_drop(d, REQ_WIRE_2);
        const char *signal = ghost_wire_signal_name(d->opened->faulty_signal);
        if (d->sender)
            judge_violated(d->sender, REQ_WIRE_1, 0,
                           "its datagram of %zu bytes to %u is malformed: %s%s%s %s", d->bytes.size,
                           d->header->recipient, signal ? signal : "", signal ? ": " : "",
                           d->opened->fault.field, d->opened->fault.problem);
        return;
    }
    if (d->status == WIRE_UNKNOWN_CRITICAL)
        note_drop(d, REQ_WIRE_4);
    if (d->is_copy || !d->sender)
        return;
    if (!d->header->number && d->opened->kind != WIRE_JOIN) {
        judge_held(d->sender, REQ_WIRE_1);
        judge_undecidable(d->sender, d->opened->kind == WIRE_DENY ? REQ_BOOTSTRAP_5 : REQ_BOOTSTRAP_1);
    }
    if (d->header->trust != GHOST_TRUST_OPEN)
        (d->authenticity == TRACE_AUTHENTIC ? judge_held : judge_undecidable)(d->sender, REQ_KEYED_1);
}
