/* spec/i3p.md, Links; and MEMBER-11. */
#include "support/address.h"
#include "witness/peer.h"

void link_take(witness *w, other *sender)
{
    const passage *arrival = w->peer->arrival;
    const wire_header *header = &arrival->datagram.header;
    standing *now = &sender->now;
    /* Whether a late datagram is the "newest" of MEMBER-7 is open, so nothing is owed until the next. */
    sender->has_view = header->number > sender->window.highest && now->member;
    if (header->number > sender->window.highest) {
        now->number = header->number;
        now->timestamp = header->timestamp;
        now->arrival = w->now;
        now->address = arrival->packet.source;
        now->rule = arrival->rule;
        now->packet = arrival->packet.number;
        sender->view = arrival->datagram.matrix.row;
        sender->heard = arrival->datagram.matrix.heard;
    }
    window_accept(&sender->window, header->number);
    now->accepted_at = sender->surely_news_at = sender->maybe_news_at = w->now;
    now->echo_owed = sender->has_address = now->member;
    wire_reader signals = signals_of(arrival);
    wire_reader body;
    if (now->member && !sender->ack.active && next_signal(&signals, WIRE_MESSAGE, &body))
        obligation_start(w, &sender->ack, sender);
}

static const passage *accepted_now(const witness *w, const other *from, uint32_t number,
                                   const ghost_address *source)
{
    for (const passage *arrival = w->arrived; arrival; arrival = arrival->next) {
        const wire_header *header = &arrival->datagram.header;
        if (arrival->accepted && header->sender == from->id && header->number > from->before.number &&
            (source ? same_address(source, &arrival->packet.source) : header->number == number))
            return arrival;
    }
    return NULL;
}

static void judge_echo(witness *w, const wire_header *header, const other *to)
{
    const standing *before = &to->before;
    const passage *fresh = accepted_now(w, to, header->echo_number, NULL);
    if (!header->echo_number) {
        if (before->echo_owed && !to->removed_now)
            FAULT(w, rule_or(before->rule, REQ_LINK_3), before->packet,
                  "its echo to %u is empty, though it has accepted datagram %" PRIu32, to->id,
                  before->number);
    } else if (fresh || header->echo_number == before->number) {
        uint32_t timestamp = fresh ? fresh->datagram.header.timestamp : before->timestamp;
        ghost_time kept = fresh ? 0 : min_of(w->now - before->arrival, INT32_MAX);
        if (header->echo_timestamp == timestamp && header->echo_held == kept)
            held(w, REQ_LINK_3);
        else
            FAULT(w, blame_effect(w, WIRE_MATRIX, to->id, header->echo_number, TRACE_LONG_AGO, REQ_LINK_3),
                  to->now.packet,
                  "it echoes datagram %" PRIu32 " of %u with timestamp %" PRIu32 ", held %" PRIu32
                  " us; expected %" PRIu32 ", held %" PRId64 " us",
                  header->echo_number, to->id, header->echo_timestamp, header->echo_held, timestamp, kept);
    } else {
        requirement_id usual =
            header->echo_number < before->number ? rule_or(before->rule, REQ_LINK_3) : REQ_LINK_3;
        FAULT(w, blame_effect(w, WIRE_MATRIX, to->id, header->echo_number, TRACE_LONG_AGO, usual),
              to->now.packet,
              "it echoes datagram %" PRIu32 " of %u; the highest that it may have accepted is %" PRIu32,
              header->echo_number, to->id, to->now.number);
    }
}

static void judge_heard(witness *w, const wire_matrix *matrix)
{
    for (size_t column = 0; column < matrix->row.count; column++) {
        const other *member = other_find(w, matrix->row.peers[column]);
        if (!member || column == matrix->row.own)
            continue;
        ghost_time surely = w->now - member->before.accepted_at;
        ghost_time maybe = w->now - member->now.accepted_at;
        if (!(matrix->heard >> column & 1)) {
            if (member->before.echo_owed && !member->removed_now && surely < HEARD_SPAN)
                FAULT(w, REQ_LINK_7, member->before.packet,
                      "its heard bit for %u is clear %.3f ms after it accepted a datagram", member->id,
                      in_ms(surely));
            else if (maybe > REACHABLE_SPAN)
                held(w, REQ_LINK_7);
        } else if (maybe > REACHABLE_SPAN) {
            FAULT(w, blame_effect(w, WIRE_MATRIX, member->id, 0, w->now - REACHABLE_SPAN, REQ_LINK_7),
                  member->now.packet,
                  "its heard bit for %u is set, with no datagram accepted in the last 2 s", member->id);
        } else if (maybe < HEARD_SPAN) {
            held(w, REQ_LINK_7);
        }
    }
}

static bool was_introduced_at(const other *to, const ghost_address *address)
{
    for (unsigned i = 0; i < INTRODUCED_ADDRESSES && i < to->introductions; i++)
        if (same_address(&to->introduced[i], address))
            return true;
    return to->introductions > INTRODUCED_ADDRESSES;
}

static requirement_id blame_address(witness *w, const other *to, const ghost_address *address)
{
    const peer_model *model = w->peer;
    for (size_t i = 0; i < RECENT_IGNORED && i < model->ignored_count; i++) {
        const ignored *thing = &model->ignored[i];
        if (thing->type == WIRE_MATRIX && thing->peer == to->id && same_address(&thing->source, address)) {
            judge_cite(w->trace, thing->packet);
            return thing->rule;
        }
    }
    return REQ_MEMBER_11;
}

static void judge_destination(witness *w, const ghost_address *address, const other *to)
{
    const standing *before = &to->before;
    bool reachable = before->echo_owed && !to->removed_now && w->now - before->accepted_at < REACHABLE_SPAN;
    if ((before->number && same_address(address, &before->address)) || accepted_now(w, to, 0, address) ||
        (!reachable && was_introduced_at(to, address))) {
        held(w, REQ_MEMBER_11);
        return;
    }
    char used[ADDRESS_TEXT_SIZE];
    char due[ADDRESS_TEXT_SIZE];
    address_format(address, used);
    if (to->now.number)
        FAULT(w, blame_address(w, to, address), to->now.packet,
              "it sends to %u at %s, but the highest-numbered datagram that it accepted came from %s", to->id,
              used, address_format(&to->now.address, due));
    else
        FAULT(w, blame_address(w, to, address), 0, "it sends to %u at %s, where nobody has placed it", to->id,
              used);
}

void link_judge_sent(witness *w, const passage *sent, other *to)
{
    judge_echo(w, &sent->datagram.header, to);
    judge_heard(w, &sent->datagram.matrix);
    judge_destination(w, &sent->packet.destination, to);
    if (to->ack.active)
        held(w, REQ_LINK_5);
    to->ack.active = false;
}

void link_review(witness *w, other *member)
{
    ghost_time deadline = w->peer->game->ack_deadline;
    if (obligation_missed(w, &member->ack, member, (terms){member->ack.active, TRACE_FAR_OFF, deadline})) {
        FAULT(w, REQ_LINK_5, 0,
              "it has sent %u nothing within ack_deadline, %.3f ms, of accepting a MESSAGE from it",
              member->id, in_ms(deadline));
        member->ack.active = false;
    }
}
