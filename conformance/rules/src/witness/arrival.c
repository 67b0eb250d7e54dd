/* Whether a peer must accept a datagram, and the order in which its signals take effect. */
#include "witness/peer.h"

/* Reads as much as an implementation that wrongly accepts the datagram might. */
static void note_signals(witness *w, const passage *arrival, requirement_id rule)
{
    wire_bytes bytes = arrival->datagram.bytes;
    wire_reader signals =
        wire_reader_of((wire_bytes){bytes.data + WIRE_HEADER_SIZE, bytes.size - WIRE_HEADER_SIZE});
    for (wire_item item; wire_next_item(&signals, &item);) {
        if (item.type != WIRE_MESSAGE && item.type != WIRE_STATUS && item.type != WIRE_MEMBER)
            continue;
        wire_reader body = wire_reader_of(item.body);
        ghost_peer_id peer = wire_read_u16(&body, "peer");
        uint32_t number = item.type == WIRE_MEMBER ? 0 : wire_read_var32(&body, 0, UINT32_MAX, "number");
        note_ignored(w, rule, item.type, peer, number);
    }
}

void arrival_drop(witness *w, passage *arrival, requirement_id rule)
{
    arrival->rule = rule;
    held(w, rule);
    if (arrival->datagram.bytes.size < WIRE_HEADER_SIZE)
        return;
    note_ignored(w, rule, WIRE_MATRIX, wire_load_u16(arrival->bytes + 10),
                 wire_load_u32(arrival->bytes + 14));
    note_signals(w, arrival, rule);
}

/* The rule that a subject breaks if it drops this good datagram. */
static requirement_id rule_at_stake(const witness *w, const passage *arrival, const other *sender)
{
    const peer_model *model = w->peer;
    uint32_t number = arrival->datagram.header.number;
    if (has_extension(arrival))
        return REQ_WIRE_5;
    for (size_t i = 0; i < RECENT_IGNORED && i < model->ignored_count; i++) {
        const ignored *thing = &model->ignored[i];
        if (thing->type == WIRE_MATRIX && thing->peer == sender->id &&
            (thing->number == number || (thing->number > number && thing->number - number >= LINK_WINDOW)))
            return thing->rule;
    }
    return number < sender->window.highest ? REQ_LINK_4 : NO_RULE;
}

static void take_signals(witness *w, const passage *arrival, const other *sender)
{
    ghost_trust trust = w->subject.trust;
    wire_reader signals = signals_of(arrival);
    for (wire_item item; wire_next_item(&signals, &item);) {
        wire_reader body = wire_reader_of(item.body);
        wire_message message;
        wire_status_record status;
        wire_member member;
        if (item.type == WIRE_MESSAGE && ghost_wire_read_message(&body, trust, &message))
            deliver_take(w, item.body, &message);
        else if (item.type == WIRE_STATUS && ghost_wire_read_status(&body, trust, &status))
            membership_take_status(w, item.body, &status);
        else if (item.type == WIRE_MEMBER && ghost_wire_read_member(&body, trust, &member))
            membership_take_member(w, &member, sender->now.member);
    }
}

static requirement_id rule_against(witness *w, const passage *arrival, const other *sender)
{
    if (sender->left && !sender->now.member)
        return REQ_MEMBER_3;
    requirement_id rule = trust_gate(w, arrival);
    if (rule == NO_RULE && !window_allows(&sender->window, arrival->datagram.header.number))
        return REQ_LINK_4;
    return rule;
}

static void take_from_peer(witness *w, passage *arrival)
{
    const wire_header *header = &arrival->datagram.header;
    if (w->peer->phase != JOINED || header->game != w->self->game->id || header->recipient != w->self->id) {
        arrival_drop(w, arrival, REQ_WIRE_3);
        return;
    }
    other *sender = other_obtain(w, header->sender);
    if (!sender)
        return;
    requirement_id rule = rule_against(w, arrival, sender);

    if (rule != NO_RULE) {
        arrival_drop(w, arrival, rule);
        return;
    }
    arrival->accepted = true;
    arrival->rule = rule_at_stake(w, arrival, sender);
    held(w, arrival->rule);
    membership_consider(w, sender, true);
    link_take(w, sender);
    matrix_take(w, sender);
    take_signals(w, arrival, sender);
    forward_release(w);
}

void arrival_take(witness *w, passage *arrival)
{
    w->peer->arrival = arrival;
    requirement_id rule = gate_format(w, arrival);
    if (rule != NO_RULE)
        arrival_drop(w, arrival, rule);
    else if (arrival->datagram.header.sender == WIRE_SERVER)
        join_take_answer(w, arrival);
    else
        take_from_peer(w, arrival);
    w->peer->arrival = NULL;
}
