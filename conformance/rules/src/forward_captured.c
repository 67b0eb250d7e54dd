/* What a capture proves of FORWARD-3 and FORWARD-5 only by way of other datagrams, earlier or later. */
#include "i3p.h"

static forward_notes *notes_on(const trace_link *link)
{
    return &link_notes_of(link)->forward;
}

/* ---- FORWARD-3: an entry that came in a relayed row ---- */

/* Only the origin that was last sent to each owner is followed, since a needless copy is seldom the last. */
static void note_relayed_rows(const trace_datagram *d)
{
    for (const trace_relayed_row *relayed = d->relayed; relayed < d->relayed + d->relayed_count; relayed++) {
        const trace_link *link = link_find(d->recipient, d->row->peers[relayed->row.owner]);
        ghost_peer_id origin = link ? notes_on(link)->last_origin : 0;
        int column = origin ? row_column(d->row, origin) : -1;
        if (column < 0 || relayed->row.entries[column] == WIRE_NO_ENTRY)
            continue;
        notes_on(d->link)->last_rows = d->header->number;
        notes_on(link)->offered = (relayed_entry){.origin = origin,
                                                  .relay = d->header->sender,
                                                  .entry = relayed->row.entries[column],
                                                  .number = d->header->number,
                                                  .packet = d->trace->packet};
    }
}

/* The sender's members have been the same since before it accepted the datagram that it echoes. */
static void note_rows_echoed(const trace_datagram *d)
{
    for (size_t column = 0; column < d->row->count; column++) {
        const trace_link *link = link_find(d->sender, d->row->peers[column]);
        const relayed_entry *offered = link ? &notes_on(link)->offered : NULL;
        if (!offered || offered->relay != d->header->recipient || offered->number != d->header->echo_number ||
            row_column(d->row, offered->origin) < 0)
            continue;
        relayed_entry *accepted = &notes_on(link)->accepted;
        *accepted = *offered;
        accepted->version = d->row->version;
        accepted->echoed_at = d->time;
    }
}

void forward_add_relayed_entry(const trace_datagram *d, ghost_peer_id origin, received_entry *received)
{
    const relayed_entry *accepted = &notes_on(d->link)->accepted;
    if (accepted->origin == origin && accepted->version == d->row->version && d->time > accepted->echoed_at &&
        (!received->is_known || accepted->entry > received->at_least))
        *received = (received_entry){true, accepted->entry, false, accepted->packet};
}

/* ---- FORWARD-3: a message for a peer with no column for its origin ---- */

void forward_note_captured_message(const trace_datagram *d, const wire_message *message)
{
    forward_notes *notes = notes_on(d->link);
    notes->last_origin = message->origin;
    if (message->origin == d->header->sender || !d->steady || notes->no_column.packet)
        return;
    const row_record *row = history_row(d->recipient, d->link->accepted_row);
    if (!row)
        return;
    for (size_t column = 0; column < row->count; column++)
        if (row_peers(row)[column] == message->origin)
            return;
    notes->no_column = (suspicion){d->trace->packet, d->time, row->version, message->number, message->origin};
}

/* With that version still, on hearing from after it, the recipient has had no newer row to be passed on. */
static void review_no_column(const trace_datagram *d, suspicion *sent)
{
    if (d->row->version > sent->version || d->sender->unreliable) {
        sent->packet = 0;
    } else if (d->row->version == sent->version && d->header->echo_number &&
               trace_unwrap(d->recipient, d->header->echo_timestamp) >= sent->time) {
        forward_require_column(d->recipient, sent->origin, sent->number, d->header->sender, false,
                               sent->packet);
        sent->packet = 0;
    }
}

/* ---- FORWARD-5: a gap in what the member is known to lack ---- */

static void note_own_entry(const trace_datagram *d)
{
    peer_notes *notes = notes_of(d->sender);
    if (notes->own_entry_count &&
        d->time - notes->own_entries[0].time < d->game->parameters.member_timeout / (OWN_ENTRIES_KEPT - 1))
        return;
    memmove(notes->own_entries + 1, notes->own_entries,
            sizeof notes->own_entries - sizeof *notes->own_entries);
    notes->own_entries[0].time = d->time;
    notes->own_entries[0].entry = d->row->entries[d->row->own];
    notes->own_entry_count += notes->own_entry_count < OWN_ENTRIES_KEPT;
}

static ghost_time broadcast_no_earlier_than(const trace_peer *origin, uint32_t number)
{
    const peer_notes *notes = notes_of(origin);
    for (size_t i = 0; i < notes->own_entry_count; i++)
        if (notes->own_entries[i].entry < number)
            return notes->own_entries[i].time;
    return TRACE_LONG_AGO;
}

static void note_accepted_version(const trace_datagram *d)
{
    forward_notes *notes = notes_on(d->link);
    const row_record *row = d->steady ? history_row(d->recipient, d->link->accepted_row) : NULL;
    notes->knows_version &= d->steady;
    if (!row || (notes->knows_version && notes->version == row->version))
        return;
    notes->knows_version = true;
    notes->version = row->version;
    notes->version_since = d->link->accepted_at;
}

/* The origin knew the member's row before it could let go of the message, and the message was not yet old. */
void forward_suspect_gap(const trace_signal *signal, const wire_mark *mark, uint32_t newest)
{
    const trace_link *link = link_find(signal->author, mark->peer);
    forward_notes *notes = link ? notes_on(link) : NULL;
    ghost_time made_after = broadcast_no_earlier_than(signal->author, mark->number);
    if (notes && notes->knows_version && notes->version_since < made_after + SECOND - TRACE_SLACK &&
        link->newest.version == signal->status->row.version &&
        signal->time - made_after < signal->author->game->parameters.member_timeout - TRACE_SLACK) {
        notes->early_gap = (suspicion){signal->author->game->trace->packet, signal->time, notes->version,
                                       mark->number, mark->peer};
        notes->newest_at_gap = newest;
    }
}

/* A member that lacks the message still, after the mark was made, has lacked it all the while. */
static void review_early_gap(const trace_datagram *d, forward_notes *notes)
{
    suspicion *gap = &notes->early_gap;
    const trace_link *link = d->link;
    /* A false relayed row would have told the origin that the message had arrived. */
    const peer_history *history = d->sender->history;
    int column = row_column(&history->newest, d->header->recipient);
    bool misled = column >= 0 && history->rumoured[column] >= gap->number;
    if (misled || d->row->version != gap->version ||
        wire_row_entry(d->row, d->header->recipient) >= gap->number || d->sender->unreliable) {
        gap->packet = 0;
    } else if (link->lead != TRACE_FAR_OFF && gap->time - link->lead_at < LONG_SILENCE &&
               d->time > gap->time + link->lead + TRACE_SLACK) {
        wire_mark mark = {.peer = d->header->sender, .gap = true, .number = gap->number};
        forward_require_released(d->recipient, &mark, notes->newest_at_gap, false, gap->packet);
        gap->packet = 0;
    }
}

void forward_review_link(const trace_datagram *d)
{
    if (d->relayed_count && d->header->trust != GHOST_TRUST_SIGNED)
        note_relayed_rows(d);
    if (!d->is_newest)
        return;
    note_accepted_version(d);
    if (d->game->has_parameters)
        note_own_entry(d);
    forward_notes *back = d->back ? notes_on(d->back) : NULL;
    if (!back)
        return;
    if (d->steady && d->header->echo_number == back->last_rows && back->last_rows > d->previous.echo_number)
        note_rows_echoed(d);
    if (back->no_column.packet)
        review_no_column(d, &back->no_column);
    if (back->early_gap.packet)
        review_early_gap(d, back);
}
