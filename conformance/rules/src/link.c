/* spec/i3p.md, Links. */
#include "i3p.h"
#include "trace/bounds.h"

enum {
    HEARD_SPAN = 10000, /* LINK-7 */
    RATE_BURST = 16384  /* LINK-6 */
};

/* LINK-1. A capture may lack the datagrams in between. */
static void judge_number(const trace_datagram *d)
{
    const wire_header *header = d->header;
    uint32_t before = d->run ? d->sent->number_before : d->previous.number;
    if (d->run || (d->is_newest && header->number == before + 1))
        JUDGE_REQUIRE(d->sender, REQ_LINK_1, header->number == before + 1, 0,
                      "its datagram to %u is numbered %" PRIu32 ", after %" PRIu32, header->recipient,
                      header->number, before);
    else if (d->is_newest)
        judge_undecidable(d->sender, REQ_LINK_1);
    if (d->differs_from)
        judge_violated(d->sender, REQ_LINK_1, 0,
                       "it sent %u two different datagrams numbered %" PRIu32 ", with timestamps %" PRIu32
                       " and %" PRIu32,
                       header->recipient, header->number, d->differs_from->timestamp, header->timestamp);
    if (d->restarts_numbers && !d->run)
        judge_violated(d->sender, REQ_LINK_1, d->link->newest.packet,
                       "it sends %u another datagram numbered %" PRIu32 ", after its count had passed that",
                       header->recipient, header->number);
}

/* LINK-2. Only a run knows the game time itself. */
static void judge_timestamp(const trace_datagram *d)
{
    const link_head *previous = &d->previous;
    uint32_t number = d->header->number;
    if (d->run && d->opened->kind != WIRE_JOIN)
        JUDGE_REQUIRE(d->sender, REQ_LINK_2, d->header->timestamp == (uint32_t)d->run->now, 0,
                      "its timestamp is %" PRIu32 " at game time %" PRId64 ", whose low 32 bits are %" PRIu32,
                      d->header->timestamp, d->run->now, (uint32_t)d->run->now);
    if (d->timestamp_order == TIMESTAMP_IN_ORDER)
        judge_held(d->sender, REQ_LINK_2);
    if (d->timestamp_order == TIMESTAMP_WRAPPED)
        judge_undecidable(d->sender, REQ_LINK_2);
    /* One false timestamp is one violation, however many datagrams from before it come late. */
    if (!d->link || d->timestamp_order != TIMESTAMP_GOES_BACK ||
        (!d->is_newest && link_notes_of(d->link)->convicted_number == previous->number))
        return;
    link_notes_of(d->link)->convicted_number = d->is_newest ? number : previous->number;
    judge_violated(d->sender, REQ_LINK_2, previous->packet,
                   "its timestamp goes back by %.3f ms between datagrams %" PRIu32 " and %" PRIu32 " to %u",
                   in_ms(d->is_newest ? previous->time - d->time : d->time - previous->time),
                   d->is_newest ? previous->number : number, d->is_newest ? number : previous->number,
                   d->header->recipient);
}

static requirement_id blame_echo(const trace_datagram *d, bool too_low)
{
    requirement_id usual = too_low && d->to ? rule_for(d->to->before.cause, REQ_LINK_3) : REQ_LINK_3;
    uint32_t number = d->header->echo_number;
    return number ? blame_effect(d->run, WIRE_MATRIX, d->header->recipient, number, TRACE_LONG_AGO, usual)
                  : usual;
}

/* LINK-3. */
static void judge_echo(const trace_datagram *d)
{
    const wire_header *header = d->header;
    echo_bounds known = trace_echo_bounds(d);
    bool too_low = header->echo_number < known.at_least;
    ghost_time error = header->echo_held - known.held;
    if (too_low || known.never_accepted)
        judge_violated(d->sender, blame_echo(d, too_low), known.packet,
                       "it echoes datagram %" PRIu32 " of %u, having accepted %" PRIu32, header->echo_number,
                       header->recipient, known.highest);
    else if (known.has_timestamp && header->echo_timestamp != known.timestamp)
        judge_violated(d->sender, blame_echo(d, false), d->run ? known.packet : 0,
                       "it echoes datagram %" PRIu32 " of %u with timestamp %" PRIu32
                       ", but that had %" PRIu32,
                       header->echo_number, header->recipient, header->echo_timestamp, known.timestamp);
    else if (known.has_held && (error > known.slack || error < -known.slack))
        judge_violated(d->sender, blame_echo(d, false), known.packet,
                       "it has held datagram %" PRIu32 " of %u for %.3f ms, but by %s for %.3f ms",
                       header->echo_number, header->recipient, in_ms(header->echo_held),
                       d->run ? "its arrival" : "its earlier echo", in_ms(known.held));
    else if (header->echo_number)
        (known.has_timestamp ? judge_held : judge_undecidable)(d->sender, REQ_LINK_3);
}

/* LINK-4. A capture cannot show what became of an overtaken datagram; for a run see blame.h. */
static void judge_overtaken(const trace_datagram *d)
{
    if (!d->is_newest)
        judge_undecidable(d->recipient, REQ_LINK_4);
}

/* LINK-5. */
static void report_no_answer(const missed_duty *missed)
{
    REPORT_MISSED(
        missed, REQ_LINK_5,
        "it sent %u nothing for %.3f ms after accepting its datagram with a MESSAGE; ack_deadline is %.3f ms",
        missed->to, missed_ms(missed), in_ms(missed->peer->game->parameters.ack_deadline));
}

static void judge_answer(const trace_datagram *d)
{
    if (d->to) {
        if (d->to->ack.active)
            judge_held(d->sender, REQ_LINK_5);
        d->to->ack.active = false;
        return;
    }
    if (d->column < 0 || !d->echoed || !d->echoed->message ||
        d->header->echo_number <= d->previous.echo_number)
        return;
    ghost_time deadline = d->game->parameters.ack_deadline;
    ghost_time arrival = d->link->newest.arrival;
    if (d->game->has_parameters && d->header->echo_held <= deadline)
        judge_held(d->sender, REQ_LINK_5);
    else if (d->game->has_parameters && d->unbroken && link_notes_of(d->link)->rate.full_until < arrival &&
             trace_plainly_late(d->sender, arrival + deadline, d->time - 1))
        report_no_answer(
            &(missed_duty){d->sender, d->header->recipient, arrival, d->time, d->previous.packet});
    else
        judge_undecidable(d->sender, REQ_LINK_5);
}

void link_review_run(trace_run *run, known_peer *member)
{
    missed_duty missed;
    duty_terms terms = {member->ack.active, TRACE_FAR_OFF, run->peer->game->ack_deadline};
    if (duty_missed_in_run(run, &member->ack, member, terms, &missed)) {
        report_no_answer(&missed);
        member->ack.active = false;
    }
}

static int64_t drained(int64_t level, int64_t rate, ghost_time span)
{
    int64_t left = level - rate * min_of(max_of(span, 0), LONG_SILENCE);
    return left > 0 ? left : 0;
}

/* LINK-6. */
static void judge_rate(const trace_datagram *d)
{
    const int64_t burst = (int64_t)RATE_BURST * SECOND;
    const int64_t full = (int64_t)GHOST_MAX_DATAGRAM * SECOND;
    rate_bucket *bucket = &link_notes_of(d->link)->rate;

    if (!d->is_newest || !d->row)
        return;
    if (!d->game->has_parameters) {
        bucket->at_most = burst;
        judge_undecidable(d->sender, REQ_LINK_6);
        return;
    }
    int64_t rate = d->game->parameters.rate_limit;
    int64_t size = (int64_t)d->header->length * SECOND;
    int64_t unseen = d->header->number - d->previous.number - 1;
    ghost_time span = unseen < LINK_WINDOW ? d->time - d->previous.time : LONG_SILENCE;
    bucket->at_least = drained(bucket->at_least, rate, span) + size;
    bucket->at_most = drained(bucket->at_most, rate, span) + size + min_of(unseen, LINK_WINDOW) * full;
    bucket->at_most = min_of(bucket->at_most, burst);
    if (bucket->at_most + full > burst)
        bucket->full_until = d->time + (bucket->at_most + full - burst) / rate + 1;
    if (!JUDGE_REQUIRE(d->sender, REQ_LINK_6, bucket->at_least <= burst, d->previous.packet,
                       "its link to %u is %" PRId64 " bytes ahead of rate_limit %" PRId64
                       " a second; at most %d are allowed",
                       d->header->recipient, (bucket->at_least + SECOND - 1) / SECOND, rate, RATE_BURST))
        bucket->at_least = 0;
}

/* LINK-7. */
static void judge_heard(const trace_datagram *d, size_t column)
{
    silence_bounds silence;
    if (!trace_silence_bounds(d, column, &silence))
        return;
    ghost_peer_id id = d->row->peers[column];
    bool heard = d->opened->matrix.heard >> column & 1;
    bool is_long = silence.likely > REACHABLE_SPAN;
    bool is_short = (silence.is_certain ? silence.likely : silence.at_most) < HEARD_SPAN;
    if (!heard && silence.at_most < HEARD_SPAN)
        judge_violated(d->sender, REQ_LINK_7, silence.at_most_packet,
                       "its heard bit for %u is clear, %.3f ms after it accepted a datagram", id,
                       in_ms(silence.at_most));
    else if (heard ? is_short : is_long)
        judge_held(d->sender, REQ_LINK_7);
    else if (heard && is_long && !silence.is_certain)
        judge_undecidable(d->sender, REQ_LINK_7);
    else if (heard && is_long)
        judge_violated(d->sender,
                       blame_effect(d->run, WIRE_MATRIX, id, 0, d->run->now - REACHABLE_SPAN, REQ_LINK_7),
                       silence.likely_packet,
                       "its heard bit for %u is set, with no datagram accepted in the last 2 s", id);
}

static uint64_t count_header_faults(const trace_peer *peer)
{
    const judge_tally *tallies = notes_of(peer)->tallies;
    return tallies[REQ_LINK_1].violated + tallies[REQ_LINK_2].violated + tallies[REQ_LINK_3].violated;
}

/* A fault that a cut copy has shown is not reported again with the whole one. */
static void judge_header(const trace_datagram *d, bool is_to_peer)
{
    const trace_link *cut = d->was_cut ? id_map_get(&d->sender->cut_links, d->header->recipient) : NULL;
    if (cut && link_notes_of(cut)->faulty_header == d->header->number)
        return;
    uint64_t faults = d->is_cut ? count_header_faults(d->sender) : 0;
    judge_timestamp(d);
    judge_number(d);
    if (is_to_peer)
        judge_echo(d);
    if (d->is_cut && count_header_faults(d->sender) > faults)
        link_notes_of(d->link)->faulty_header = d->header->number;
}

void link_judge_datagram(const trace_datagram *d)
{
    if (d->run ? !d->is_readable : !d->link)
        return;
    if (!d->link) {
        judge_timestamp(d);
        return;
    }
    bool between_peers = d->header->sender != WIRE_SERVER && d->header->recipient != WIRE_SERVER;
    bool is_to_peer = d->run ? d->to != NULL : d->is_newest && between_peers;
    judge_header(d, is_to_peer);
    if (!d->is_copy)
        judge_overtaken(d);
    judge_rate(d);
    if (!is_to_peer)
        return;
    for (size_t column = 0; d->run && column < d->row->count; column++)
        judge_heard(d, column);
    if (!d->run && d->column >= 0)
        judge_heard(d, (size_t)d->column);
    judge_answer(d);
}
