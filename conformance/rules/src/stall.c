/* What a capture shows of FORWARD-1, and of MEMBER-5, whose start mark is owed as a message is.
 *
 * That p failed to send q a message is proven in three steps. A datagram of q shows an entry that stands
 * still. Then p, having echoed that and holding the next message, sends a span of datagrams with none missing
 * from the capture and none that helps. Then q echoes the end of that span with its entry unmoved, so p
 * cannot have learned by any path that q had the message. */
#include "i3p.h"

void stall_note_message(const trace_datagram *d, const wire_message *message)
{
    for (size_t i = 0; link_notes_of(d->link)->stall_count && i < WATCHED_STALLS; i++) {
        const stall *stalled = &link_notes_of(d->link)->stalls[i];
        contents_of(d)->helps[i] |=
            stalled->origin == message->origin && stalled->entry + 1 == message->number;
    }
    /* The usual case: the oldest message that the recipient lacks goes out in time, before any stall is seen.
     */
    const row_record *row = d->steady ? history_row(d->recipient, d->link->accepted_row) : NULL;
    if (!row || row_entry(row, message->origin, d->row->own) + 1 != message->number)
        return;
    row = history_after(d->sender, d->time - d->game->parameters.forward_deadline);
    if (row && row_entry(row, message->origin, d->row->own) < message->number)
        judge_held(d->sender, REQ_FORWARD_1);
}

void stall_note_supply(const trace_datagram *d, const wire_supply *supply)
{
    for (size_t i = 0; i < WATCHED_STALLS; i++)
        contents_of(d)->helps[i] |= link_notes_of(d->link)->stalls[i].origin == supply->origin;
}

static requirement_id requirement_for(const stall *stalled)
{
    return stalled->entry == WIRE_NO_ENTRY ? REQ_MEMBER_5 : REQ_FORWARD_1;
}

/* The second step, on a datagram of the peer that owes. */
static void follow_duty(const trace_datagram *d, stall *stalled, bool helps)
{
    bool asking = stalled->entry == WIRE_NO_ENTRY;
    uint32_t own = wire_row_entry(d->row, stalled->origin);
    bool able = d->column >= 0 && d->header->echo_number >= stalled->shown_in &&
                (asking || (own != WIRE_NO_ENTRY && own > stalled->entry));
    if (d->is_newest && (!able || !stalled->armed || d->time - d->previous.arrival >= REACHABLE_SPAN)) {
        if (able && stalled->armed)
            judge_undecidable(d->sender, requirement_for(stalled));
        stalled->armed = able;
        duty_restart(&stalled->duty, d);
        return;
    }
    bool marked = stalled->origin == d->header->sender && contents_of(d)->mark != WIRE_NO_ENTRY;
    ghost_time span = d->game->parameters.forward_deadline;
    if (asking && d->row->count > WIRE_MAX_MARKS + 1)
        span *= 2;
    missed_duty missed;
    bool done = asking ? marked : helps || (marked && contents_of(d)->mark > stalled->entry);
    if (duty_missed_on_link(d, &stalled->duty, span, done, requirement_for(stalled), &missed) &&
        !stalled->missed_packet) {
        stalled->missed_from = missed.since;
        stalled->missed_until = d->time;
        stalled->missed_packet = missed.packet;
    }
}

static void report_missed(const trace_datagram *d, const stall *stalled)
{
    missed_duty missed = {d->recipient, d->header->sender, stalled->missed_from, stalled->missed_until,
                          stalled->missed_packet};
    if (stalled->entry == WIRE_NO_ENTRY)
        member_report_no_mark(&missed);
    else
        forward_report_missed(&missed, REQ_FORWARD_1, stalled->origin, stalled->entry + 1);
}

/* The third step, on a datagram of the stalled peer. */
static void confirm_stall(const trace_datagram *d, stall *stalled)
{
    int column = row_column(d->row, stalled->origin);
    if (column < 0 || d->row->version != stalled->version || d->row->entries[column] != stalled->entry) {
        bool brief = d->back->newest.time - stalled->duty.since <= d->game->parameters.forward_deadline;
        if (stalled->armed)
            (brief && !stalled->missed_packet ? judge_held : judge_undecidable)(d->recipient,
                                                                                requirement_for(stalled));
        stalled->origin = 0;
        link_notes_of(d->back)->stall_count--;
        return;
    }
    if (!stalled->missed_packet || !d->header->echo_number ||
        trace_unwrap(d->recipient, d->header->echo_timestamp) < stalled->missed_until)
        return;
    /* A false relayed row would have told the other that the message had arrived. */
    const peer_history *history = d->sender->history;
    bool misled = history->newest.version == d->row->version && history->newest_time <= d->time &&
                  history->rumoured[column] > stalled->entry;
    if (misled || d->sender->unreliable)
        judge_undecidable(d->recipient, requirement_for(stalled));
    else
        report_missed(d, stalled);
    stalled->missed_packet = 0;
}

static void watch(const trace_datagram *d, size_t column)
{
    stall *free_slot = NULL;
    for (stall *stalled = link_notes_of(d->back)->stalls;
         stalled < link_notes_of(d->back)->stalls + WATCHED_STALLS; stalled++) {
        if (stalled->origin == d->row->peers[column])
            return;
        if (!stalled->origin)
            free_slot = stalled;
    }
    if (!free_slot)
        return;
    *free_slot = (stall){.origin = d->row->peers[column],
                         .entry = d->row->entries[column],
                         .version = d->row->version,
                         .shown_in = d->header->number};
    link_notes_of(d->back)->stall_count++;
}

/* The first step. Entries that move at least every few milliseconds are not worth watching. */
static void find_stalls(const trace_datagram *d)
{
    const peer_history *history = d->sender->history;
    const peer_history *helper = d->recipient->history;
    ghost_time still = d->time - d->game->parameters.forward_deadline / 8;
    bool is_current = history->newest.version == d->row->version && history->newest.count == d->row->count;
    for (size_t column = 0; helper && column < d->row->count; column++) {
        uint32_t entry = d->row->entries[column];
        if (column == d->row->own ||
            (is_current && history->unchanged_since[column] > still && history->newest_time <= d->time))
            continue;
        uint32_t held = wire_row_entry(&helper->newest, d->row->peers[column]);
        if (entry == WIRE_NO_ENTRY ? (int)column == d->column : held != WIRE_NO_ENTRY && held > entry)
            watch(d, column);
    }
}

void stall_review_link(const trace_datagram *d)
{
    if (!d->game->has_parameters)
        return;
    for (size_t i = 0; link_notes_of(d->link)->stall_count && i < WATCHED_STALLS; i++)
        if (link_notes_of(d->link)->stalls[i].origin)
            follow_duty(d, &link_notes_of(d->link)->stalls[i], contents_of(d)->helps[i]);
    if (!d->back || !d->is_newest)
        return;
    for (size_t i = 0; link_notes_of(d->back)->stall_count && i < WATCHED_STALLS; i++)
        if (link_notes_of(d->back)->stalls[i].origin)
            confirm_stall(d, &link_notes_of(d->back)->stalls[i]);
    find_stalls(d);
}
