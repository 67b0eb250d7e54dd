/* A datagram's rows: their order among the sender's, and the changes of its members that they show. */
#include "internal.h"

/* A row in either of its two forms. */
typedef struct row_view {
    uint32_t version;
    size_t count;
    const ghost_peer_id *peers;
    const uint32_t *entries;
} row_view;

static row_view view_of(const wire_row *row)
{
    return (row_view){row->version, row->count, row->peers, row->entries};
}

static row_view view_of_record(const row_record *row)
{
    return (row_view){row->version, row->count, row_peers(row), row->entries};
}

static bool are_equal(row_view a, row_view b)
{
    return a.version == b.version && a.count == b.count &&
           !memcmp(a.entries, b.entries, a.count * sizeof *a.entries) &&
           !memcmp(a.peers, b.peers, a.count * sizeof *a.peers);
}

static row_comparison compare_rows(row_view earlier, row_view later)
{
    /* A peer sends one row to each of its members. */
    if (are_equal(earlier, later))
        return (row_comparison){.order = ROWS_IN_ORDER};
    if (later.version < earlier.version)
        return (row_comparison){VERSION_FALLS, 0, earlier.version, later.version, 0};
    bool one_version = later.version == earlier.version;
    row_comparison differ = {COLUMNS_DIFFER, 0, earlier.version, later.version, 0};
    if (one_version && earlier.count != later.count)
        return differ;
    for (size_t a = 0, b = 0; a < earlier.count && b < later.count;) {
        if (earlier.peers[a] != later.peers[b]) {
            if (one_version)
                return differ;
            ++*(earlier.peers[a] < later.peers[b] ? &a : &b);
            continue;
        }
        uint32_t before = earlier.entries[a++];
        uint32_t after = later.entries[b++];
        if (one_version && (before == WIRE_NO_ENTRY) != (after == WIRE_NO_ENTRY))
            return differ;
        if (before != WIRE_NO_ENTRY && after < before)
            return (row_comparison){ENTRY_FALLS, later.peers[b - 1], before, after, 0};
    }
    return (row_comparison){.order = ROWS_IN_ORDER};
}

static void tell_order(const trace_datagram *d, row_comparison comparison, uint64_t packet)
{
    comparison.packet = packet;
    if (comparison.order != ROWS_IN_ORDER) {
        d->sender->unreliable = true;
        /* One false row is told once, however many rows from before it are yet to be seen. */
        d->sender->history->disordered_until = max_of(d->time, d->sender->history->newest_time);
    }
    TRACE_TELL(d->trace, rows_compared, d, &comparison);
}

/* The row was sent before the newest, and is seen after it. */
static void compare_old_row(const trace_datagram *d)
{
    const row_record *before = history_before(d->sender, d->time, NULL);
    const row_record *after = history_after(d->sender, d->time);
    if (!before || !after || d->time <= d->sender->history->disordered_until)
        return;
    row_comparison comparison = compare_rows(view_of_record(before), view_of(d->row));
    if (comparison.order != ROWS_IN_ORDER)
        tell_order(d, comparison, before->packet);
    else
        tell_order(d, compare_rows(view_of(d->row), view_of_record(after)), after->packet);
}

/* What a column held when it went is kept with the link. */
static void compare_across_removals(const trace_datagram *d, const wire_row *earlier)
{
    for (size_t column = 0; column < d->row->count; column++) {
        trace_link *link = link_find(d->sender, d->row->peers[column]);
        uint32_t entry = d->row->entries[column];
        if (link && entry < link->removed_entry) {
            tell_order(d, (row_comparison){ENTRY_FALLS, d->row->peers[column], link->removed_entry, entry, 0},
                       0);
            link->removed_entry = 0;
        }
    }
    for (size_t column = 0; column < earlier->count; column++) {
        ghost_peer_id id = earlier->peers[column];
        trace_link *link = link_find(d->sender, id);
        if (link && earlier->entries[column] != WIRE_NO_ENTRY && wire_row_entry(d->row, id) == WIRE_NO_ENTRY)
            link->removed_entry = earlier->entries[column];
    }
}

static void explain_removal(const trace_datagram *d, trace_change *change)
{
    const trace_game *game = d->game;
    const trace_link *link = link_find(d->sender, change->other->id);
    const link_head *head = link == d->link ? &d->previous : link ? &link->newest : NULL;
    bool lately = game->has_parameters && head && head->echo_number && head->to_member &&
                  head->time <= d->time &&
                  d->time - head->arrival < (ghost_time)game->parameters.member_timeout - TRACE_SLACK;
    bool cells = !game->has_parameters || game->parameters.cell_size;
    bool left = change->other->leaving_at != TRACE_FAR_OFF;
    change->lately_heard = lately;
    change->heard_at = lately ? head->arrival : TRACE_LONG_AGO;
    change->reason = left && lately && !cells ? GHOST_REASON_LEAVE : GHOST_REASON_UNKNOWN;
    if (left)
        change->likely_reason = GHOST_REASON_LEAVE;
    else if (lately == cells)
        change->likely_reason = cells ? GHOST_REASON_CELL : GHOST_REASON_TIMEOUT;
    else
        change->likely_reason = GHOST_REASON_UNKNOWN;
}

static void tell_change(const trace_datagram *d, trace_change_kind kind, ghost_peer_id id, uint32_t entry)
{
    trace_peer *member = peer_obtain(d->game, id);
    if (!member)
        return;
    trace_change change = {.kind = kind,
                           .peer = d->sender,
                           .other = member,
                           .earliest = d->sender->history->newest_time,
                           .latest = d->time,
                           .first = entry,
                           .datagram = d};
    if (kind == TRACE_CHANGE_REMOVED)
        explain_removal(d, &change);
    TRACE_TELL(d->trace, change, &change);
}

static void find_changes(const trace_datagram *d)
{
    const wire_row *earlier = &d->sender->history->newest;
    for (size_t column = 0; column < earlier->count; column++) {
        int now = ghost_wire_row_column(d->row, earlier->peers[column]);
        bool asks_again =
            now >= 0 && d->row->entries[now] == WIRE_NO_ENTRY && earlier->entries[column] != WIRE_NO_ENTRY;
        if (now < 0 || asks_again)
            tell_change(d, TRACE_CHANGE_REMOVED, earlier->peers[column], 0);
        if (asks_again)
            tell_change(d, TRACE_CHANGE_ADMITTED, earlier->peers[column], 0);
    }
    for (size_t column = 0; column < d->row->count; column++) {
        ghost_peer_id id = d->row->peers[column];
        if (ghost_wire_row_column(earlier, id) < 0)
            tell_change(d, TRACE_CHANGE_ADMITTED, id, 0);
        if (d->row->entries[column] != WIRE_NO_ENTRY && wire_row_entry(earlier, id) == WIRE_NO_ENTRY)
            tell_change(d, TRACE_CHANGE_STARTED, id, d->row->entries[column]);
    }
}

static void take_own_row(trace_datagram *d)
{
    peer_history *history = d->sender->history;
    const wire_row *newest = &history->newest;
    if (newest->count && d->time - history->newest_time > LONG_SILENCE)
        history_forget_rows(history);
    if (newest->count && d->time < history->newest_time) {
        compare_old_row(d);
        return;
    }
    if (newest->count) {
        row_comparison comparison = compare_rows(view_of(newest), view_of(d->row));
        /* Two links' datagrams of one time may have been sent in either order. */
        bool ordered = d->time > history->newest_time || d->run;
        if (!ordered && comparison.order != ROWS_IN_ORDER &&
            compare_rows(view_of(d->row), view_of(newest)).order == ROWS_IN_ORDER)
            return;
        tell_order(d, comparison, history->newest_packet);
        if (d->row->version > newest->version) {
            compare_across_removals(d, newest);
            if (!d->run)
                find_changes(d);
        }

        if (d->row->entries[d->row->own] > newest->entries[newest->own])
            d->broadcast_since = history->newest_time;
    }
    d->seen->row = history_add_row(history, d->time, d->row);
}

/* The recipient's row from before the datagram that this one echoes cannot cover a message yet to be made. */
static void find_claim(trace_datagram *d)
{
    const row_record *row = d->echoed ? history_row(d->recipient, d->echoed->row) : NULL;
    if (!row || d->header->echo_number == d->previous.echo_number)
        return;
    uint32_t entry = row_entry(row, d->header->sender, d->row->own);
    bool is_false = entry != WIRE_NO_ENTRY && entry > d->row->entries[d->row->own] && !d->sender->unreliable;
    d->claim = (echoed_claim){entry, is_false, row->packet};
    d->recipient->unreliable |= is_false;
}

static void note_rumours(const trace_datagram *d, peer_history *owner, const wire_relayed_row *relayed)
{
    for (size_t column = 0, own = 0; column < d->row->count; column++) {
        while (own < owner->newest.count && owner->newest.peers[own] < d->row->peers[column])
            own++;
        uint32_t entry = relayed->entries[column];
        if (own < owner->newest.count && owner->newest.peers[own] == d->row->peers[column] &&
            entry != WIRE_NO_ENTRY && entry > owner->rumoured[own])
            owner->rumoured[own] = entry;
    }
}

static void take_relayed_rows(trace_datagram *d)
{
    trace_relayed_row *relayed = d->trace->relayed;
    wire_reader rows = wire_reader_of(d->opened->matrix.relayed);
    for (; ghost_wire_next_relayed_row(&rows, d->row, &relayed->row); relayed++) {
        ghost_peer_id id = d->row->peers[relayed->row.owner];
        relayed->link = link_find(d->sender, id);
        relayed->owner = d->run ? NULL : relayed->link ? relayed->link->to : trace_find_peer(d->game, id);
        if (relayed->owner && relayed->owner->history)
            note_rumours(d, relayed->owner->history, &relayed->row);
    }
    d->relayed = d->trace->relayed;
    d->relayed_count = (size_t)(relayed - d->relayed);
}

void row_take(trace_datagram *d)
{
    d->claim.entry = WIRE_NO_ENTRY;
    d->broadcast_since = TRACE_LONG_AGO;
    if (!d->is_copy)
        take_own_row(d);
    if (!d->run)
        find_claim(d);
    take_relayed_rows(d);
    TRACE_TELL(d->trace, matrix, d);
}
