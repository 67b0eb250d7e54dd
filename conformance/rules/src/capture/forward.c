/* spec/i3p.md, Forwarding; and MEMBER-5, whose start mark is owed as a message is.
 *
 * That p failed to send q a message is proven in three steps. A datagram of q shows an entry that stands
 * still. Then p, having echoed that and holding the next message, sends a span of datagrams with none missing
 * from the capture and none that helps. Then q echoes the end of that span with its entry unmoved, so p
 * cannot have learned by any path that q had the message. */
#include "capture/rules.h"

enum {
    RELAYING_PAUSE = 5 * SECOND
};

static void tell_relaying(const sighting *s, trace_peer *origin)
{
    trace_link *link = link_obtain(s->sender, origin);
    if (!link)
        return;
    if (s->time - link->forwarded_at > RELAYING_PAUSE)
        judge_tell(s->sender,
                   &(judge_decision){.kind = JUDGE_RELAYING, .subject = origin->id, .time = s->time},
                   "peer %u forwards messages of peer %u to peer %u", s->header->sender, origin->id,
                   s->header->recipient);
    link->forwarded_at = max_of(link->forwarded_at, s->time);
}

static void infer_needless(const sighting *s, const wire_message *message)
{
    trace_peer *sender = s->sender;
    if (message->origin == s->header->recipient) {
        judge_violated(sender, REQ_FORWARD_3, 0, "it sends message %" PRIu32 " of %u back to %u",
                       message->number, message->origin, message->origin);
        return;
    }
    bool proven = s->steady && !s->recipient->unreliable;
    const row_record *row = proven ? history_row(s->recipient, s->link->accepted_row) : NULL;
    uint32_t entry = row ? row_entry(row, message->origin, s->row->own) : WIRE_NO_ENTRY;
    if (entry == WIRE_NO_ENTRY || ghost_wire_row_column(s->row, message->origin) < 0)
        judge_undecidable(sender, REQ_FORWARD_3);
    else
        JUDGE_REQUIRE(sender, REQ_FORWARD_3, message->number > entry, row->packet,
                      "it sends %u message %" PRIu32
                      " of %u, though its echo shows that it has accepted a row "
                      "of %u with entry %" PRIu32,
                      s->header->recipient, message->number, message->origin, s->header->recipient, entry);
}

void forward_infer_message(sighting *s, trace_peer *origin, const wire_message *message)
{
    if (origin != s->sender)
        tell_relaying(s, origin);
    infer_needless(s, message);
    for (size_t i = 0; s->link->stall_count && i < LINK_STALLS; i++) {
        const stall *stalled = &s->link->stalls[i];
        CONTENTS(s)->helps[i] |= stalled->origin == message->origin && stalled->entry + 1 == message->number;
    }
    /* The usual case: the oldest message that the recipient lacks goes out in time, before any stall is seen.
     */
    const row_record *row = s->steady ? history_row(s->recipient, s->link->accepted_row) : NULL;
    if (!row || row_entry(row, message->origin, s->row->own) + 1 != message->number)
        return;
    row = history_after(s->sender, s->time - s->game->parameters.forward_deadline);
    if (row && row_entry(row, message->origin, s->row->own) < message->number)
        judge_held(s->sender, REQ_FORWARD_1);
}

void forward_infer_supply(sighting *s, const wire_supply *supply)
{
    /* The message may lie before the sender's start or in a gap that the capture does not show. */
    judge_undecidable(s->sender, REQ_FORWARD_4);
    for (size_t i = 0; i < LINK_STALLS; i++)
        CONTENTS(s)->helps[i] |= s->link->stalls[i].origin == supply->origin;
}

void forward_infer_gap(trace_peer *owner, ghost_time time, const wire_status_record *status,
                       const wire_mark *mark)
{
    const trace_game *game = owner->game;
    uint32_t newest = status->row.entries[status->row.own];
    const row_record *row = history_after(owner, time - SECOND + TRACE_SLACK);
    if (game->has_parameters && newest - mark->number >= game->parameters.queue_limit)
        judge_held(owner, REQ_FORWARD_5);
    else if (game->has_parameters && row && row_entry(row, status->owner, status->row.own) < mark->number)
        judge_violated(owner, REQ_FORWARD_5, row->packet,
                       "it gives %u a gap up to message %" PRIu32 ", which is under 1 s old and only %" PRIu32
                       " behind its newest; queue_limit is %" PRIu32,
                       mark->peer, mark->number, newest - mark->number, game->parameters.queue_limit);
    else
        judge_undecidable(owner, REQ_FORWARD_5);
}

static requirement_id requirement_for(const stall *stalled)
{
    return stalled->entry == WIRE_NO_ENTRY ? REQ_MEMBER_5 : REQ_FORWARD_1;
}

/* The second step, on a datagram of the peer that owes. */
static void follow_duty(const sighting *s, stall *stalled, bool helps)
{
    bool asking = stalled->entry == WIRE_NO_ENTRY;
    uint32_t own = wire_row_entry(s->row, stalled->origin);
    bool able = s->column >= 0 && s->header->echo_number >= stalled->shown_in &&
                (asking || (own != WIRE_NO_ENTRY && own > stalled->entry));
    if (s->is_newest && (!able || !stalled->armed || s->time - s->previous.arrival >= REACHABLE_SPAN)) {
        if (able && stalled->armed)
            judge_undecidable(s->sender, requirement_for(stalled));
        stalled->armed = able;
        duty_restart(&stalled->duty, s);
        return;
    }
    bool marked = stalled->origin == s->header->sender && CONTENTS(s)->mark != WIRE_NO_ENTRY;
    ghost_time span = s->game->parameters.forward_deadline;
    if (asking && s->row->count > WIRE_MAX_MARKS + 1)
        span *= 2;
    duty missed;
    bool done = asking ? marked : helps || (marked && CONTENTS(s)->mark > stalled->entry);
    if (duty_missed(s, &stalled->duty, span, done, requirement_for(stalled), &missed) &&
        !stalled->missed_packet) {
        stalled->missed_from = missed.since;
        stalled->missed_until = s->time;
        stalled->missed_packet = missed.packet;
    }
}

static void report_missed(const sighting *s, const stall *stalled)
{
    double span = in_ms(stalled->missed_until - stalled->missed_from);
    double deadline = in_ms(s->game->parameters.forward_deadline);
    if (stalled->entry == WIRE_NO_ENTRY)
        report_if_staying(s->recipient, stalled->missed_until, s->recipient, REQ_MEMBER_5,
                          stalled->missed_packet,
                          "it knew that %u was asking it for a start, and sent it no mark for %.3f ms; "
                          "forward_deadline is %.3f ms",
                          s->header->sender, span, deadline);
    else
        report_if_staying(
            s->recipient, stalled->missed_until, s->recipient, REQ_FORWARD_1, stalled->missed_packet,
            "it knew that %u lacked message %" PRIu32 " of %u, which its own entry covered, and "
            "did not send it for %.3f ms; forward_deadline is %.3f ms",
            s->header->sender, stalled->entry + 1, stalled->origin, span, deadline);
}

/* The third step, on a datagram of the stalled peer. */
static void confirm_stall(const sighting *s, stall *stalled)
{
    int column = ghost_wire_row_column(s->row, stalled->origin);
    if (column < 0 || s->row->version != stalled->version || s->row->entries[column] != stalled->entry) {
        bool brief = s->back->newest.time - stalled->duty.since <= s->game->parameters.forward_deadline;
        if (stalled->armed)
            (brief && !stalled->missed_packet ? judge_held : judge_undecidable)(s->recipient,
                                                                                requirement_for(stalled));
        stalled->origin = 0;
        s->back->stall_count--;
        return;
    }
    if (!stalled->missed_packet || !s->header->echo_number ||
        trace_unwrap(s->recipient, s->header->echo_timestamp) < stalled->missed_until)
        return;
    /* A false relayed row would have told the other that the message had arrived. */
    const peer_history *history = s->sender->history;
    bool misled = history->newest.version == s->row->version && history->newest_time <= s->time &&
                  history->rumoured[column] > stalled->entry;
    if (misled || s->sender->unreliable)
        judge_undecidable(s->recipient, requirement_for(stalled));
    else
        report_missed(s, stalled);
    stalled->missed_packet = 0;
}

static void watch(const sighting *s, size_t column)
{
    stall *free_slot = NULL;
    for (stall *stalled = s->back->stalls; stalled < s->back->stalls + LINK_STALLS; stalled++) {
        if (stalled->origin == s->row->peers[column])
            return;
        if (!stalled->origin)
            free_slot = stalled;
    }
    if (!free_slot)
        return;
    *free_slot = (stall){.origin = s->row->peers[column],
                         .entry = s->row->entries[column],
                         .version = s->row->version,
                         .shown_in = s->header->number};
    s->back->stall_count++;
}

/* The first step. Entries that move at least every few milliseconds are not worth watching. */
static void find_stalls(const sighting *s)
{
    const peer_history *history = s->sender->history;
    const peer_history *helper = s->recipient->history;
    ghost_time still = s->time - s->game->parameters.forward_deadline / 8;
    bool is_current = history->newest.version == s->row->version && history->newest.count == s->row->count;
    for (size_t column = 0; helper && column < s->row->count; column++) {
        uint32_t entry = s->row->entries[column];
        if (column == s->row->own ||
            (is_current && history->unchanged_since[column] > still && history->newest_time <= s->time))
            continue;
        uint32_t held = wire_row_entry(&helper->newest, s->row->peers[column]);
        if (entry == WIRE_NO_ENTRY ? (int)column == s->column : held != WIRE_NO_ENTRY && held > entry)
            watch(s, column);
    }
}

void forward_infer(const sighting *s)
{
    if (!s->game->has_parameters)
        return;
    for (size_t i = 0; s->link->stall_count && i < LINK_STALLS; i++)
        if (s->link->stalls[i].origin)
            follow_duty(s, &s->link->stalls[i], CONTENTS(s)->helps[i]);
    if (!s->back || !s->is_newest)
        return;
    for (size_t i = 0; s->back->stall_count && i < LINK_STALLS; i++)
        if (s->back->stalls[i].origin)
            confirm_stall(s, &s->back->stalls[i]);
    find_stalls(s);
}
