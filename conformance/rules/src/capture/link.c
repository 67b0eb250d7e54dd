/* spec/i3p.md, Links. */
#include "capture/rules.h"

static void judge_copy(const sighting *s)
{
    const wire_header *header = s->header;
    const datagram_seen *first = link_recall(s->link, header->number);
    if (first && (first->timestamp != header->timestamp || first->digest != header_digest(header)))
        judge_violated(s->sender, REQ_LINK_1, 0,
                       "it sent %u two different datagrams numbered %" PRIu32 ", with timestamps %" PRIu32
                       " and %" PRIu32,
                       header->recipient, header->number, first->timestamp, header->timestamp);
}

static void judge_timestamp(const sighting *s)
{
    const link_head *previous = &s->previous;
    uint32_t number = s->header->number;
    if (s->timestamp_order == TIMESTAMP_IN_ORDER)
        judge_held(s->sender, REQ_LINK_2);
    if (s->timestamp_order == TIMESTAMP_WRAPPED)
        judge_undecidable(s->sender, REQ_LINK_2);
    /* One false timestamp is one violation, however many datagrams from before it come late. */
    if (s->timestamp_order != TIMESTAMP_GOES_BACK ||
        (!s->is_newest && s->link->convicted_number == previous->number))
        return;
    s->link->convicted_number = s->is_newest ? number : previous->number;
    judge_violated(s->sender, REQ_LINK_2, previous->packet,
                   "its timestamp goes back by %.3f ms between datagrams %" PRIu32 " and %" PRIu32 " to %u",
                   in_ms(s->is_newest ? previous->time - s->time : s->time - previous->time),
                   s->is_newest ? previous->number : number, s->is_newest ? number : previous->number,
                   s->header->recipient);
}

void link_judge_order(const sighting *s)
{
    if (s->is_copy) {
        judge_copy(s);
        return;
    }
    judge_timestamp(s);
    if (s->trace->witness)
        return;
    if (!s->is_newest)
        judge_undecidable(s->recipient, REQ_LINK_4);
    else
        (s->header->number == s->previous.number + 1 ? judge_held : judge_undecidable)(s->sender, REQ_LINK_1);
}

static int64_t drained(int64_t level, int64_t rate, ghost_time span)
{
    int64_t left = level - rate * min_of(max_of(span, 0), LONG_SILENCE);
    return left > 0 ? left : 0;
}

void link_judge_rate(const sighting *s)
{
    const int64_t burst = (int64_t)RATE_BURST * SECOND;
    const int64_t full = (int64_t)GHOST_MAX_DATAGRAM * SECOND;
    rate_bucket *bucket = &s->link->rate;

    if (!s->is_newest || !s->row)
        return;
    if (!s->game->has_parameters) {
        bucket->at_most = burst;
        judge_undecidable(s->sender, REQ_LINK_6);
        return;
    }
    int64_t rate = s->game->parameters.rate_limit;
    int64_t size = (int64_t)s->header->length * SECOND;
    int64_t unseen = s->header->number - s->previous.number - 1;
    ghost_time span = unseen < LINK_WINDOW ? s->time - s->previous.time : LONG_SILENCE;
    bucket->at_least = drained(bucket->at_least, rate, span) + size;
    bucket->at_most = drained(bucket->at_most, rate, span) + size + min_of(unseen, LINK_WINDOW) * full;
    bucket->at_most = min_of(bucket->at_most, burst);
    if (bucket->at_most + full > burst)
        bucket->full_until = s->time + (bucket->at_most + full - burst) / rate + 1;
    if (!JUDGE_REQUIRE(s->sender, REQ_LINK_6, bucket->at_least <= burst, s->previous.packet,
                       "its link to %u is %" PRId64 " bytes ahead of rate_limit %" PRId64
                       " a second; at most %d are allowed",
                       s->header->recipient, (bucket->at_least + SECOND - 1) / SECOND, rate, RATE_BURST))
        bucket->at_least = 0;
}

bool link_is_excused(const trace_link *link, ghost_time since, uint64_t bytes, ghost_time span)
{
    uint64_t rate = link->from->game->parameters.rate_limit;
    return link->rate.full_until >= since || link->bytes - bytes >= rate * (uint64_t)span / 2 / SECOND;
}

bool duty_missed(const sighting *s, duty *owed, ghost_time span, bool done, requirement_id rule, duty *missed)
{
    const trace_link *link = s->link;
    trace_peer *sender = s->sender;
    if (!s->steady || !s->game->has_parameters) {
        if (done && s->time >= owed->since)
            duty_restart(owed, s);
        if (done)
            judge_undecidable(sender, rule);
        return false;
    }
    const duty *whole = link->hole_count ? &link->holes[link->hole_count - 1].after : &link->steady_from;
    *missed = whole->since > owed->since || !owed->packet ? *whole : *owed;
    bool late = s->time - missed->since > span;
    bool excused = late && link_is_excused(link, missed->since, missed->bytes, span);
    bool plainly = late && !excused && trace_plainly_late(sender, missed->since + span, s->time - done);
    if (done && !plainly)
        (owed->packet && s->time - owed->since <= span ? judge_held : judge_undecidable)(sender, rule);
    if (done || plainly || excused)
        duty_restart(owed, s);
    return plainly;
}

static void infer_echo_order(const sighting *s)
{
    const wire_header *header = s->header;
    const link_head *previous = &s->previous;
    trace_peer *sender = s->sender;
    const datagram_seen *echoed = link_recall(s->back, header->echo_number);
    ghost_time moved = s->link->newest.arrival - previous->arrival;
    if (header->echo_number < previous->echo_number && (header->echo_number || s->steady))
        judge_violated(sender, REQ_LINK_3, previous->packet,
                       "it echoes datagram %" PRIu32 " of %u, having accepted %" PRIu32, header->echo_number,
                       header->recipient, previous->echo_number);
    else if (echoed && echoed->timestamp != header->echo_timestamp &&
             !notes_of(s->recipient)->tallies[REQ_LINK_1].violated)
        judge_violated(sender, REQ_LINK_3, 0,
                       "it echoes datagram %" PRIu32 " of %u with timestamp %" PRIu32
                       ", but that had %" PRIu32,
                       header->echo_number, header->recipient, header->echo_timestamp, echoed->timestamp);
    else if (s->steady && header->echo_number && header->echo_number == previous->echo_number &&
             header->echo_held < INT32_MAX && (moved > TRACE_SLACK || moved < -TRACE_SLACK))
        judge_violated(sender, REQ_LINK_3, previous->packet,
                       "it has held datagram %" PRIu32
                       " of %u for %.3f ms, but by its earlier echo for %.3f ms",
                       header->echo_number, header->recipient, in_ms(header->echo_held),
                       in_ms(s->time - previous->arrival));
    else if (header->echo_number)
        (echoed ? judge_held : judge_undecidable)(sender, REQ_LINK_3);
}

static void infer_acknowledgement(const sighting *s, const datagram_seen *echoed)
{
    if (!echoed || !echoed->message || s->header->echo_number <= s->previous.echo_number)
        return;
    ghost_time deadline = s->game->parameters.ack_deadline;
    ghost_time arrival = s->link->newest.arrival;
    if (s->game->has_parameters && s->header->echo_held <= deadline)
        judge_held(s->sender, REQ_LINK_5);
    else if (s->game->has_parameters && s->unbroken && s->link->rate.full_until < arrival &&
             trace_plainly_late(s->sender, arrival + deadline, s->time - 1))
        report_if_staying(s->sender, s->time, s->sender, REQ_LINK_5, s->previous.packet,
                          "it answered datagram %" PRIu32 " of %u, which had a MESSAGE, after %.3f ms; "
                          "ack_deadline is %.3f ms",
                          echoed->number, s->header->recipient, in_ms(s->header->echo_held), in_ms(deadline));
    else
        judge_undecidable(s->sender, REQ_LINK_5);
}

/* The row that an echoed datagram had, or an earlier one with the same columns. */
static uint32_t echoed_row(const sighting *s, const datagram_seen *echoed)
{
    if (echoed && echoed->row)
        return echoed->row;
    ghost_time sent = trace_unwrap(s->recipient, s->header->echo_timestamp);
    uint32_t serial;
    const row_record *before = history_before(s->recipient, sent, &serial);
    const row_record *after = history_after(s->recipient, sent);
    return before && after && before->version == after->version ? serial : 0;
}

void link_infer_echo(const sighting *s)
{
    const wire_header *header = s->header;
    trace_link *link = s->link;
    if (!s->is_newest || header->sender == WIRE_SERVER || header->recipient == WIRE_SERVER)
        return;
    infer_echo_order(s);
    if (!s->steady)
        link->accepted_row = 0;
    if (!header->echo_number || s->column < 0)
        return;
    link->lead_at = trace_unwrap(s->recipient, header->echo_timestamp);
    link->lead = link->newest.arrival - link->lead_at;
    bool heard = s->opened->matrix.heard >> s->column & 1;
    if (header->echo_held < HEARD_SPAN && s->steady)
        JUDGE_REQUIRE(s->sender, REQ_LINK_7, heard, 0,
                      "its heard bit for %u is clear, %.3f ms after it accepted datagram %" PRIu32,
                      header->recipient, in_ms(header->echo_held), header->echo_number);
    else if (header->echo_held > REACHABLE_SPAN)
        /* A lower-numbered datagram may have been accepted since. */
        (heard ? judge_undecidable : judge_held)(s->sender, REQ_LINK_7);

    const datagram_seen *echoed = link_recall(s->back, header->echo_number);
    infer_acknowledgement(s, echoed);
    if (s->steady && header->echo_number > s->previous.echo_number) {
        link->accepted_row = echoed_row(s, echoed);
        link->accepted_version = s->row->version;
        link->accepted_at = link->newest.arrival;
    }
}
