/* spec/i3p.md, Forwarding. stall.c finds what a capture shows of FORWARD-1. */
#include "i3p.h"
#include "trace/bounds.h"

enum {
    RELAYING_PAUSE = 5 * SECOND
};

static void tell_relaying(const trace_datagram *d, trace_peer *origin)
{
    trace_link *link = link_obtain(d->sender, origin);
    if (!link)
        return;
    if (d->time - link_notes_of(link)->forwarded_at > RELAYING_PAUSE)
        judge_tell(d->sender,
                   &(judge_decision){.kind = JUDGE_RELAYING, .subject = origin->id, .time = d->time},
                   "peer %u forwards messages of peer %u to peer %u", d->header->sender, origin->id,
                   d->header->recipient);
    link_notes_of(link)->forwarded_at = max_of(link_notes_of(link)->forwarded_at, d->time);
}

/* FORWARD-1. */
void forward_report_missed(const missed_duty *missed, requirement_id rule, ghost_peer_id origin,
                           uint32_t number)
{
    REPORT_MISSED(
        missed, rule,
        "it knew that %u lacked message %" PRIu32
        " of %u, which its own entry covered, and did not send it for %.3f ms; forward_deadline is %.3f ms",
        missed->to, number, origin, missed_ms(missed),
        in_ms(missed->peer->game->parameters.forward_deadline));
}

static void review_origin(trace_run *run, known_peer *member, const known_peer *origin)
{
    known_entry *known = id_map_get(&member->entries, origin->id);
    if (!known || origin == member)
        return;
    int64_t wanted = known->ever + 1;
    bool lacks = member->has_row && known->highest != UNKNOWN_ENTRY && origin->now.following &&
                 wanted <= origin->now.entry && wire_row_entry(&member->row, origin->id) != WIRE_NO_ENTRY;
    duty_terms terms = {lacks, reachable_until(member), run->peer->game->forward_deadline};
    missed_duty missed;
    if (!duty_missed_in_run(run, &known->message, member, terms, &missed))
        return;
    missed.packet = known->packet;
    forward_report_missed(&missed, known->rumoured >= wanted ? REQ_SIGNED_5 : REQ_FORWARD_1, origin->id,
                          (uint32_t)wanted);
}

void forward_review_run(trace_run *run, known_peer *member)
{
    review_origin(run, member, &run->peer->own);
    forward_review_rate(run, member);
    for (size_t i = 0; i < run->peer->member_count; i++)
        review_origin(run, member, run->peer->members[i]);
}

static void note_help(const trace_datagram *d, const wire_message *message)
{
    if (!d->run) {
        stall_note_message(d, message);
        return;
    }
    known_entry *known = run_obtain_entry(d->run, d->to, message->origin);
    if (known && known->highest != UNKNOWN_ENTRY && message->number > known->highest &&
        message->number <= known->ever + 1)
        duty_met(d->run, &known->message, d->to, REQ_FORWARD_1);
}

void forward_judge_mark(trace_run *run, known_peer *to, const wire_mark *mark)
{
    known_entry *known = run_obtain_entry(run, to, run->self->id);
    if (known && known->highest != UNKNOWN_ENTRY && mark->number > known->highest)
        duty_met(run, &known->message, to, REQ_FORWARD_1);
}

/* FORWARD-2. */
static void require_unaltered(trace_peer *relay, const wire_message *message, bool unaltered, uint64_t packet)
{
    JUDGE_REQUIRE(relay, REQ_FORWARD_2, unaltered, packet,
                  "it is the first seen to forward message %" PRIu32 " of %u in another form than %u gave it",
                  message->number, message->origin, message->origin);
}

/* A run compares it with the copy that the subject took. */
static void compare_with_taken(trace_run *run, const known_peer *origin, wire_bytes body,
                               const wire_message *message)
{
    const kept_message *kept = origin ? id_map_get(&origin->queue.messages, message->number) : NULL;
    uint64_t digest = trace_digest(run->trace, body);
    if (kept)
        require_unaltered(run->self, message, digest == kept->digest || digest == kept->other_digest,
                          kept->packet);
    else if (origin && message->number <= origin->queue.purged)
        judge_undecidable(run->self, REQ_FORWARD_2);
    else
        judge_violated(
            run->self,
            blame_effect(run, WIRE_MESSAGE, message->origin, message->number, TRACE_LONG_AGO, REQ_FORWARD_2),
            0, "it forwards message %" PRIu32 " of %u, which it never took", message->number,
            message->origin);
}

/* A capture compares it with the first copy seen, if one of the two is known to be the origin's. */
static void compare_with_first(const trace_datagram *d, const trace_signal *signal)
{
    const wire_message *message = &signal->wire->message;
    const first_copy *first = &signal->first;
    if (signal->copy == COPY_FIRST && !signal->is_direct) {
        judge_undecidable(d->sender, REQ_FORWARD_2);
    } else if (signal->copy == COPY_SAME && signal->is_direct != (first->sender == message->origin)) {
        judge_held(signal->is_direct ? trace_find_peer(d->game, first->sender) : d->sender, REQ_FORWARD_2);
    } else if (signal->copy == COPY_DIFFERENT && !(first->vouched && signal->vouched)) {
        trace_peer *relay = signal->vouched ? trace_find_peer(d->game, first->sender) : d->sender;
        if (first->vouched == signal->vouched || notes_of(signal->author)->tallies[REQ_DELIVER_3].violated)
            judge_undecidable(relay, REQ_FORWARD_2);
        else
            require_unaltered(relay, message, false, first->packet);
    }
}

/* FORWARD-3. */
void forward_require_column(trace_peer *relay, ghost_peer_id origin, uint32_t number, ghost_peer_id to,
                            bool has_column, uint64_t packet)
{
    JUDGE_REQUIRE(relay, REQ_FORWARD_3, has_column, packet,
                  "it forwards message %" PRIu32 " of %u to %u, whose newest row has no column for %u",
                  number, origin, to, origin);
}

static void judge_need(const trace_datagram *d, const wire_message *message)
{
    ghost_peer_id to = d->header->recipient;
    received_entry received = trace_received_entry(d, message->origin);
    if (!d->run)
        forward_add_relayed_entry(d, message->origin, &received);
    if (message->origin == to)
        judge_violated(d->sender, REQ_FORWARD_3, 0, "it sends message %" PRIu32 " of %u back to %u",
                       message->number, to, to);
    else if (!received.is_known)
        judge_undecidable(d->sender, REQ_FORWARD_3);
    else if (message->number <= received.at_least)
        judge_violated(d->sender, REQ_FORWARD_3, received.packet,
                       "it sends %u message %" PRIu32 " of %u, having received its entry %" PRId64, to,
                       message->number, message->origin, received.at_least);
    else
        forward_require_column(d->sender, message->origin, message->number, to,
                               !received.lacks_column || message->origin == d->header->sender,
                               d->to ? d->to->now.packet : 0);
}

void forward_judge_message(const trace_datagram *d, const trace_signal *signal)
{
    const wire_message *message = &signal->wire->message;
    if (d->run ? !d->to : signal->signature == TRACE_FORGED)
        return;
    if (!d->run)
        compare_with_first(d, signal);
    if (!signal->is_direct && d->run)
        compare_with_taken(d->run, run_find_peer(d->run, message->origin), signal->wire->body, message);
    else if (!signal->is_direct)
        tell_relaying(d, signal->author);
    judge_need(d, message);
    note_help(d, message);
    if (d->run)
        forward_note_sent(d, signal);
    else
        forward_note_captured_message(d, message);
}

/* FORWARD-4. */
void forward_judge_supply(const trace_datagram *d, const wire_supply *supply)
{
    trace_run *run = d->run;
    known_peer *to = d->to;
    if (!run) {
        /* The message may lie before the sender's start or in a gap that the capture does not show. */
        judge_undecidable(d->sender, REQ_FORWARD_4);
        stall_note_supply(d, supply);
        return;
    }
    if (!to)
        return;
    const known_peer *origin = run_find_peer(run, supply->origin);
    known_entry *known = run_obtain_entry(run, to, supply->origin);
    if (!origin || !known || known->highest == UNKNOWN_ENTRY)
        return;
    /* With several entries that it may have had in mind, only the run that it says it lacks is certain. */
    int64_t last = max_of(supply->oldest - 1, known->before == known->ever ? known->ever + 1 : 0);
    last = min_of(last, (int64_t)origin->now.entry + run->peer->game->queue_limit);
    for (int64_t number = max_of(known->ever, origin->queue.released) + 1; number <= last; number++) {
        const kept_message *message = id_map_get(&origin->queue.messages, (uint32_t)number);
        if (run_must_keep(origin, (uint32_t)number) && message->latest < run->now) {
            judge_violated(run->self, REQ_FORWARD_4, message->packet,
                           "its SUPPLY tells %u that it lacks message %" PRId64
                           " of %u, which it took %.3f ms ago and must keep",
                           to->id, number, supply->origin, in_ms(run->now - message->earliest));
            return;
        }
    }
    judge_held(run->self, REQ_FORWARD_4);
    if (origin != &run->peer->own)
        duty_met(run, &known->message, to, REQ_FORWARD_1);
}

/* FORWARD-5. */
void forward_require_released(trace_peer *origin, const wire_mark *mark, uint32_t newest, bool released,
                              uint64_t packet)
{
    JUDGE_REQUIRE(origin, REQ_FORWARD_5, released, packet,
                  "it gives %u a gap up to message %" PRIu32
                  ", which it must keep, and which is only %" PRIu32
                  " behind its newest; queue_limit is %" PRIu32,
                  mark->peer, mark->number, newest - mark->number, origin->game->parameters.queue_limit);
}

void forward_judge_gap_in_run(trace_run *run, const wire_mark *mark)
{
    const known_peer *own = &run->peer->own;
    const kept_message *message = id_map_get(&own->queue.messages, mark->number);
    bool released =
        !run_must_keep(own, mark->number) || run->now - message->earliest >= run->peer->game->member_timeout;
    forward_require_released(run->self, mark, own->now.entry, released, 0);
}

/* The STATUS itself shows only whether the message is far behind, or under 1 s old. */
static void judge_gap_in_capture(const trace_signal *signal, const wire_mark *mark, uint32_t newest)
{
    trace_peer *owner = signal->author;
    const row_record *row = history_after(owner, signal->time - SECOND + TRACE_SLACK);
    bool far_behind = newest - mark->number >= owner->game->parameters.queue_limit;
    bool young = row && row_entry(row, owner->id, signal->status->row.own) < mark->number;
    if (owner->game->has_parameters && (far_behind || young))
        forward_require_released(owner, mark, newest, far_behind, row ? row->packet : 0);
    else
        judge_undecidable(owner, REQ_FORWARD_5);
    if (owner->game->has_parameters && !far_behind && !young)
        forward_suspect_gap(signal, mark, newest);
}

void forward_judge_captured_gap(const trace_change *gap)
{
    const wire_row *row = &gap->signal->status->row;
    const wire_mark *mark = gap->mark;
    judge_undecidable(gap->peer, REQ_DELIVER_4);
    if (!mark->gap)
        return;
    if (gap->signal->vouched && mark->number <= row->entries[row->own])
        judge_gap_in_capture(gap->signal, mark, row->entries[row->own]);
    judge_tell(gap->other,
               &(judge_decision){.kind = JUDGE_GAP, .subject = mark->peer, .time = gap->signal->time},
               "peer %u gives up sending peer %u its messages up to %" PRIu32, gap->other->id, mark->peer,
               mark->number);
}
