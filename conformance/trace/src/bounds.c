/* Each question is put to the subject of a run, or else to the echoes and rows of a capture. */
#include "trace/bounds.h"

static echo_bounds echo_in_run(const trace_datagram *d)
{
    const known_peer *to = d->to;
    const peer_state *before = &to->before;
    uint32_t number = d->header->echo_number;
    if (!number) {
        uint32_t owed = before->echo_owed && !to->removed_now ? before->number : 0;
        return (echo_bounds){.at_least = owed, .highest = before->number, .packet = before->packet};
    }
    const step_datagram *fresh = run_accepted_now(d->run, to, number, NULL);
    return (echo_bounds){.at_least = before->number,
                         .never_accepted = !fresh && number != before->number,
                         .highest = to->now.number,
                         .has_timestamp = true,
                         .timestamp = fresh ? fresh->header.timestamp : before->timestamp,
                         .has_held = true,
                         .held = fresh ? 0 : min_of(d->run->now - before->arrival, INT32_MAX),
                         .packet = to->now.packet};
}

echo_bounds trace_echo_bounds(const trace_datagram *d)
{
    if (d->run)
        return echo_in_run(d);
    const wire_header *header = d->header;
    const link_head *previous = &d->previous;
    return (echo_bounds){.at_least = header->echo_number || d->steady ? previous->echo_number : 0,
                         .highest = previous->echo_number,
                         .has_timestamp = d->echoed,
                         .timestamp = d->echoed && !d->recipient->reuses_numbers ? d->echoed->timestamp
                                                                                 : header->echo_timestamp,
                         .has_held = d->steady && header->echo_number &&
                                     header->echo_number == previous->echo_number &&
                                     header->echo_held < INT32_MAX,
                         .held = d->time - previous->arrival,
                         .slack = TRACE_SLACK,
                         .packet = previous->packet};
}

bool trace_silence_bounds(const trace_datagram *d, size_t column, silence_bounds *bounds)
{
    if (!d->run) {
        /* A lower-numbered datagram may have been accepted since the one that is echoed. */
        ghost_time held = d->header->echo_held;
        *bounds = (silence_bounds){.at_most = d->steady ? held : TRACE_FAR_OFF, .likely = held};
        return (int)column == d->column && d->header->echo_number;
    }
    const known_peer *member = run_find_peer(d->run, d->row->peers[column]);
    if (!member || column == d->row->own)
        return false;
    bool heard_before = member->before.echo_owed && !member->removed_now;
    *bounds =
        (silence_bounds){.at_most = heard_before ? d->run->now - member->before.accepted_at : TRACE_FAR_OFF,
                         .likely = d->run->now - member->now.accepted_at,
                         .is_certain = true,
                         .at_most_packet = member->before.packet,
                         .likely_packet = member->now.packet};
    return true;
}

received_entry trace_received_entry(const trace_datagram *d, ghost_peer_id origin)
{
    if (d->run) {
        const known_entry *known = run_obtain_entry(d->run, d->to, origin);
        if (!known)
            return (received_entry){0};
        bool lacks = known->lacked_column && row_column(&d->to->row, origin) < 0;
        return (received_entry){true, known->before, lacks, known->packet};
    }
    bool proven = d->steady && !d->recipient->unreliable;
    const row_record *row = proven ? history_row(d->recipient, d->link->accepted_row) : NULL;
    uint32_t entry = row ? row_entry(row, origin, d->row->own) : WIRE_NO_ENTRY;
    if (entry == WIRE_NO_ENTRY || row_column(d->row, origin) < 0)
        return (received_entry){0};
    return (received_entry){true, entry, false, row->packet};
}

bool welcome_time_fits(const trace_datagram *welcome)
{
    int32_t apart = wire_signed((uint32_t)welcome->opened->handshake.elapsed - welcome->header->timestamp);
    return apart >= -TRACE_SLACK && apart <= TRACE_SLACK;
}
