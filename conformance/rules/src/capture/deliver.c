/* spec/i3p.md, Delivery; and that all copies of a message are alike. */
#include "capture/rules.h"

static void judge_difference(const sighting *s, trace_peer *origin, const message_seen *first, bool vouched)
{
    ghost_peer_id id = origin->id;
    if (first->vouched && vouched) {
        judge_violated(origin, REQ_DELIVER_3, first->packet,
                       "it has sent two different messages under number %" PRIu32, first->number);
        return;
    }
    trace_peer *relay = vouched ? id_map_get(&s->game->peers, first->sender) : s->sender;
    if (!relay)
        return;
    if (first->vouched == vouched || notes_of(origin)->tallies[REQ_DELIVER_3].violated)
        judge_undecidable(relay, REQ_FORWARD_2);
    else
        judge_violated(relay, REQ_FORWARD_2, first->packet,
                       "it is the first seen to forward message %" PRIu32
                       " of %u in another form than %u gave it",
                       first->number, id, id);
}

/* False if the copy is not the origin's. */
static bool judge_copy(const sighting *s, trace_peer *origin, wire_bytes body, const wire_message *message,
                       bool *vouched)
{
    message_seen *first = &origin->history->messages[message->number & origin->history->message_mask];
    uint64_t digest = bytes_digest(body);
    bool direct = origin == s->sender;
    if (first->number == message->number && first->digest == digest) {
        if (direct != (first->sender == message->origin) && !s->trace->witness) {
            trace_peer *relay = direct ? trace_find_peer(s->game, first->sender) : s->sender;
            judge_held(relay, REQ_FORWARD_2);
        } else if (direct) {
            judge_held(origin, REQ_DELIVER_3);
        }
        first->sender = direct ? message->origin : first->sender;
        first->vouched |= direct;
        return true;
    }
    trace_authenticity signature = trust_judge_signature(s, origin, WIRE_MESSAGE, message->number, body);
    if (signature == TRACE_FORGED)
        return false;
    *vouched = direct || signature == TRACE_AUTHENTIC;
    if (first->number < message->number) {
        *first =
            (message_seen){message->number, s->header->sender, *vouched, false, digest, s->trace->packet};
        (direct ? judge_held : judge_undecidable)(s->sender, direct ? REQ_DELIVER_3 : REQ_FORWARD_2);
    } else if (first->number == message->number && !first->disputed) {
        first->disputed = true;
        judge_difference(s, origin, first, *vouched);
    }
    return true;
}

void deliver_judge_message(sighting *s, wire_bytes body, const wire_message *message)
{
    bool direct = message->origin == s->header->sender;
    if (!direct && s->trace->witness)
        return;
    trace_peer *origin = direct ? s->sender : peer_obtain(s->game, message->origin);
    if (!origin || !history_obtain(origin))
        return;
    uint32_t own = s->row->entries[s->row->own];
    if (direct && !JUDGE_REQUIRE(origin, REQ_MATRIX_2, message->number <= own, 0,
                                 "it sends its message %" PRIu32 " beside a row whose own entry is %" PRIu32,
                                 message->number, own))
        origin->unreliable = true;
    bool vouched = direct;
    if (!judge_copy(s, origin, body, message, &vouched))
        return;
    if (!s->seen->message) {
        s->seen->message = message->number;
        s->seen->origin = message->origin;
    }
    if (!s->trace->witness)
        forward_infer_message(s, origin, message);
    if (!number_set_add(s->trace, &origin->messages, message->number))
        return;
    /* What an application is told does not show on the wire. */
    if (!s->trace->witness) {
        judge_undecidable(s->recipient, REQ_DELIVER_1);
        judge_undecidable(origin, REQ_DELIVER_5);
    }
    TRACE_TELL(s->trace, message,
               (&(trace_message){.origin = origin,
                                 .number = message->number,
                                 .channel = message->channel,
                                 .payload = message->payload,
                                 .packet = s->trace->packet,
                                 .sender = s->header->sender,
                                 .vouched = vouched}));
}

/* An echo proves that the echoed datagram's message was taken, if the origin was followed and it was in
 * range. */
static void infer_taken(const sighting *s, const datagram_seen *echoed)
{
    uint32_t entry = wire_row_entry(s->row, echoed->origin);
    if (entry >= echoed->message || echoed->origin == s->header->sender || !s->game->has_parameters)
        return;
    trace_entry_bounds then = trace_entry_at(s->sender, echoed->origin, s->link->newest.arrival);

    if (echoed->message - then.at_least > s->game->parameters.queue_limit)
        return;
    if (entry + 1 == echoed->message) {
        judge_violated(s->sender, REQ_MATRIX_2, s->back->newest.packet,
                       "it echoes datagram %" PRIu32 " of %u, which had message %" PRIu32
                       " of %u, but its entry is still %" PRIu32,
                       echoed->number, s->header->recipient, echoed->message, echoed->origin, entry);
    } else if (!s->link->early_origin) {
        s->link->early_origin = echoed->origin;
        s->link->early_number = echoed->message;
        s->link->early_packet = s->trace->packet;
    }
}

void deliver_infer(const sighting *s)
{
    trace_link *link = s->link;
    if (!s->is_newest)
        return;
    if (!s->steady || s->sender->leaving_sent_at <= s->time) {
        link->early_origin = 0;
        return;
    }
    uint32_t entry = link->early_origin ? wire_row_entry(s->row, link->early_origin) : 0;
    if (link->early_origin && entry >= link->early_number - 1) {
        JUDGE_REQUIRE(s->sender, REQ_DELIVER_2, entry >= link->early_number, link->early_packet,
                      "its entry for %u stops at %" PRIu32 ", though it took message %" PRIu32 " early",
                      link->early_origin, entry, link->early_number);
        link->early_origin = 0;
    }
    const datagram_seen *echoed = link_recall(s->back, s->header->echo_number);
    if (echoed && echoed->message && s->header->echo_number > s->previous.echo_number)
        infer_taken(s, echoed);
}
