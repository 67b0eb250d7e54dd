/* spec/i3p.md, Delivery. What an application is told shows only in a run. */
#include "i3p.h"

enum {
    LONGEST_HOLD = 1000000 /* DELIVER-6 */
};

/* DELIVER-1. */
void deliver_judge_delivery(trace_run *run, const due_event *due)
{
    const known_peer *origin = due->peer;
    const kept_message *message = due->message;
    const ghost_event *reported = due->reported;
    uint32_t number = due->number;
    if (message->channel != WIRE_CHANNEL_APPLICATION) {

        JUDGE_REQUIRE(run->self, REQ_DELIVER_1, !reported, message->packet,
                      "it gives its application message %" PRIu32 " of %u, which is on channel %u", number,
                      origin->id, message->channel);
    } else if (!reported) {
        judge_violated(run->self, rule_for(message->cause, REQ_DELIVER_1), message->packet,
                       "it does not deliver message %" PRIu32
                       " of %u next, as soon as it needs none before it",
                       number, origin->id);
    } else {
        if (message->cause == CAUSE_EARLY_MESSAGE)
            judge_held(run->self, REQ_DELIVER_2);
        JUDGE_REQUIRE(run->self, REQ_DELIVER_1,
                      (message->optional && message->other_digest) ||
                          (reported->data_size == message->size &&
                           !memcmp(reported->data, message->payload, message->size)),
                      message->packet,
                      "it delivers message %" PRIu32 " of %u with other bytes than its first copy had",
                      number, origin->id);
    }
}

void deliver_judge_undue(trace_run *run, const ghost_event *event)
{
    const known_peer *origin = run_find_peer(run, event->peer);
    uint32_t entry = origin ? origin->now.entry : 0;
    bool repeated = origin && event->number <= entry;
    if (event->kind == GHOST_EVENT_GAP)
        judge_violated(
            run->self,
            blame_effect(run, WIRE_STATUS, event->peer, 0, run->now,
                         origin && origin->admitted_now ? REQ_MEMBER_6 : REQ_DELIVER_4),
            0, "it reports messages %" PRIu32 " to %" PRIu32 " of %u as a gap, which no mark or leave gives",
            event->number, event->last_number, event->peer);
    else if (repeated)
        judge_violated(run->self, REQ_DELIVER_1, 0,
                       "it delivers message %" PRIu32 " of %u again or out of order; its entry is %" PRIu32,
                       event->number, event->peer, entry);
    else
        judge_violated(
            run->self,
            blame_effect(run, WIRE_MESSAGE, event->peer, event->number, TRACE_LONG_AGO, REQ_DELIVER_1), 0,
            "it delivers message %" PRIu32 " of %u, but what it may have taken reaches only to %" PRIu32,
            event->number, event->peer, entry);
}

/* An echo proves that the echoed datagram's message was taken, if the origin was followed and it was in
 * range. */
static void judge_taken(const trace_datagram *d, const datagram_seen *echoed)
{
    uint32_t entry = wire_row_entry(d->row, echoed->origin);
    if (entry >= echoed->message || echoed->origin == d->header->sender || !d->game->has_parameters)
        return;
    trace_entry_bounds then = trace_entry_at(d->sender, echoed->origin, d->link->newest.arrival);

    if (echoed->message - then.at_least > d->game->parameters.queue_limit)
        return;
    if (entry + 1 == echoed->message) {
        matrix_report_stale(d->sender, REQ_MATRIX_2, d->back->newest.packet, echoed->origin, entry,
                            echoed->message, "it echoes a datagram that had");
    } else if (!link_notes_of(d->link)->early_origin) {
        link_notes_of(d->link)->early_origin = echoed->origin;
        link_notes_of(d->link)->early_number = echoed->message;
        link_notes_of(d->link)->early_packet = d->trace->packet;
    }
}

/* DELIVER-2, from a capture. In a run, an early message that is not delivered is put down to it. */
void deliver_review_link(const trace_datagram *d)
{
    trace_link *link = d->link;
    if (!d->is_newest)
        return;
    if (!d->steady || notes_of(d->sender)->leaving_sent_at <= d->time) {
        link_notes_of(link)->early_origin = 0;
        return;
    }
    uint32_t entry =
        link_notes_of(link)->early_origin ? wire_row_entry(d->row, link_notes_of(link)->early_origin) : 0;
    if (link_notes_of(link)->early_origin && entry >= link_notes_of(link)->early_number - 1) {
        JUDGE_REQUIRE(d->sender, REQ_DELIVER_2, entry >= link_notes_of(link)->early_number,
                      link_notes_of(link)->early_packet,
                      "its entry for %u stops at %" PRIu32 ", though it took message %" PRIu32 " early",
                      link_notes_of(link)->early_origin, entry, link_notes_of(link)->early_number);
        link_notes_of(link)->early_origin = 0;
    }
    const datagram_seen *echoed = d->echoed;
    if (echoed && echoed->message && d->header->echo_number > d->previous.echo_number)
        judge_taken(d, echoed);
}

/* DELIVER-3. */
void deliver_report_own_entry(trace_run *run, uint32_t entry, uint32_t broadcasts)
{
    judge_violated(run->self, REQ_DELIVER_3, 0, "its own entry is %" PRIu32 " after %" PRIu32 " broadcasts",
                   entry, broadcasts);
}

/* DELIVER-6. */
static void require_broadcast(trace_run *run, const wire_message *message, bool is_broadcast)
{
    JUDGE_REQUIRE(run->self, REQ_DELIVER_6, is_broadcast, 0,
                  "its message %" PRIu32
                  ", of %zu bytes on channel %u, is not what its application broadcast next",
                  message->number, message->payload.size, message->channel);
}

static void forget_broadcasts(trace_run *run, uint32_t count)
{
    broadcast_queue *broadcasts = &run->peer->broadcasts;
    for (; count && broadcasts->matched < broadcasts->count; count--)
        trace_release(run->trace, id_map_remove(&broadcasts->waiting, broadcasts->matched++));
}

static const accepted_broadcast *waiting_at(const broadcast_queue *broadcasts, uint32_t place)
{
    return id_map_get(&broadcasts->waiting, broadcasts->matched + place);
}

/* For a Ghost peer's newest message. Each that was passed over may have been a broadcast. */
static void judge_broadcast_order(trace_run *run, const wire_message *message, uint64_t digest)
{
    broadcast_queue *broadcasts = &run->peer->broadcasts;
    uint32_t unseen = (uint32_t)min_of(broadcasts->unseen + (message->number - broadcasts->newest_sent - 1),
                                       broadcasts->count - broadcasts->matched);
    if (message->channel == WIRE_CHANNEL_APPLICATION || unseen > broadcasts->unseen)
        broadcasts->held_until = run->now + LONGEST_HOLD;
    broadcasts->newest_sent = message->number;
    broadcasts->unseen = unseen;
    if (message->channel != WIRE_CHANNEL_APPLICATION) {
        const accepted_broadcast *next = waiting_at(broadcasts, unseen);
        const kept_message *made = id_map_get(&run->peer->own.queue.messages, message->number);
        if (!next || !made || made->earliest <= max_of(next->time, broadcasts->held_until))
            return;
        judge_violated(run->self, REQ_DELIVER_6, 0,
                       "a broadcast that it accepted %.3f ms ago is none of its messages up to %" PRIu32
                       ", which it made later",
                       in_ms(run->now - next->time), message->number);
        forget_broadcasts(run, 1);
        return;
    }
    uint32_t place = 0;
    while (place <= unseen && waiting_at(broadcasts, place) &&
           waiting_at(broadcasts, place)->digest != digest)
        place++;
    bool is_next = place <= unseen && waiting_at(broadcasts, place);
    require_broadcast(run, message, is_next);
    broadcasts->unseen -= is_next ? place : 0;
    forget_broadcasts(run, is_next ? place + 1 : 1);
}

static void judge_broadcast(trace_run *run, const wire_message *message)
{
    const subject_peer *model = run->peer;
    const kept_message *broadcast = id_map_get(&model->own.queue.messages, message->number);
    uint64_t digest = trace_digest(run->trace, message->payload);
    if (!model->plays_ghost && message->number > model->own.queue.purged)
        require_broadcast(run, message, broadcast && broadcast->digest == digest && !message->channel);
    else if (model->plays_ghost && message->number > model->broadcasts.newest_sent)
        judge_broadcast_order(run, message, digest);
    else if (model->plays_ghost && message->channel == WIRE_CHANNEL_APPLICATION)
        require_broadcast(
            run, message,
            id_map_get_named(&model->broadcasts.digests, (wire_bytes){(uint8_t *)&digest, sizeof digest}));
}

void deliver_judge_message(const trace_datagram *d, const trace_signal *signal)
{
    const wire_message *message = &signal->wire->message;
    bool confirms = signal->copy == COPY_SAME && (d->run || signal->first.sender == message->origin);
    if (signal->is_direct && (confirms || signal->copy == COPY_FIRST))
        judge_held(d->sender, REQ_DELIVER_3);
    else if (signal->copy == COPY_DIFFERENT && signal->first.vouched && signal->vouched)
        judge_violated(signal->author, REQ_DELIVER_3, signal->first.packet,
                       "it has sent two different messages under number %" PRIu32, message->number);
    if (signal->is_direct && signal->is_new && d->run)
        judge_broadcast(d->run, message);
    if (signal->is_new && !d->run) {
        judge_undecidable(d->recipient, REQ_DELIVER_1);
        judge_undecidable(signal->author, REQ_DELIVER_5);
    }
}

/* DELIVER-4, or MEMBER-8 for the end of a leaver's queue. */
void deliver_judge_gap(trace_run *run, const due_event *due)
{
    requirement_id rule = rule_for(due->cause, REQ_DELIVER_4);
    JUDGE_REQUIRE(run->self, due->reported ? rule : blame_omission(run, rule), due->reported, 0,
                  "it does not tell its application next of a gap from message %" PRIu32
                  " of %u; it will get none up to %" PRIu32,
                  due->number, due->peer->id, due->last_number);
}

/* DELIVER-5. */
void deliver_judge_broadcast(trace_run *run, const trace_command *command)
{
    const subject_peer *model = run->peer;
    uint32_t half = model->game->queue_limit / 2;
    if (command->data.size > GHOST_MAX_PAYLOAD) {
        JUDGE_REQUIRE(run->self, REQ_DELIVER_5, command->rejected, 0,
                      "it accepts a broadcast of %zu bytes; the limit is %d", command->data.size,
                      GHOST_MAX_PAYLOAD);
        return;
    }
    int64_t young = run_count_young(run);
    if (run->now <= model->broadcasts.held_until)
        young += model->broadcasts.count - model->broadcasts.matched;
    if (command->rejected) {
        if (model->plays_ghost && run_entry_shown(run) == UNKNOWN_ENTRY)
            judge_undecidable(run->self, REQ_DELIVER_5);
        else
            JUDGE_REQUIRE(run->self, REQ_DELIVER_5, young >= half, 0,
                          "it refuses a broadcast while only %" PRId64
                          " of its messages are under 1 s old; half of "
                          "queue_limit is %" PRIu32,
                          young, half);
        return;
    }
    judge_held(run->self, REQ_DELIVER_5);
}
