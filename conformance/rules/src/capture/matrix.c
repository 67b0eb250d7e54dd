/* spec/i3p.md, The matrix. */
#include "capture/rules.h"

enum {
    ROW_SPAN = 2 * SECOND /* MATRIX-6 */
};

/* A row in either of its two forms. */
typedef struct row_view {
    uint32_t version;
    size_t count;
    const ghost_peer_id *peers;
    const uint32_t *entries;
} row_view;

typedef enum row_order {
    ROWS_IN_ORDER,
    VERSION_FALLS,
    COLUMNS_DIFFER,
    ENTRY_FALLS
} row_order;

typedef struct row_fault {
    row_order order;
    ghost_peer_id origin;
    uint32_t earlier, later;
} row_fault;

static row_view view_of(const wire_row *row)
{
    return (row_view){row->version, row->count, row->peers, row->entries};
}

static row_view view_of_record(const row_record *row)
{
    return (row_view){row->version, row->count, row_peers(row), row->entries};
}

static row_fault compare_rows(row_view earlier, row_view later)
{
    if (later.version < earlier.version)
        return (row_fault){VERSION_FALLS, 0, earlier.version, later.version};
    bool one_version = later.version == earlier.version;
    row_fault differ = {COLUMNS_DIFFER, 0, earlier.version, later.version};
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
            return (row_fault){ENTRY_FALLS, later.peers[b - 1], before, after};
    }
    return (row_fault){.order = ROWS_IN_ORDER};
}

static void report_order(const sighting *s, row_fault fault, uint64_t evidence)
{
    trace_peer *sender = s->sender;
    if (fault.order == ROWS_IN_ORDER) {
        judge_held(sender, REQ_MATRIX_3);
        return;
    }
    s->sender->unreliable = true;
    /* One false row is one violation, however many rows from before it are yet to be seen. */
    s->sender->history->convicted_until = max_of(s->time, s->sender->history->newest_time);
    if (fault.order == VERSION_FALLS)
        judge_violated(sender, REQ_MATRIX_3, evidence, "its row's version falls from %" PRIu32 " to %" PRIu32,
                       fault.earlier, fault.later);
    else if (fault.order == COLUMNS_DIFFER)
        judge_violated(sender, REQ_MATRIX_3, evidence,
                       "two of its rows have version %" PRIu32
                       ", but differ in their columns or in whom they ask",
                       fault.later);
    else
        judge_violated(sender, REQ_MATRIX_3, evidence, "its entry for %u falls from %" PRIu32 " to %" PRIu32,
                       fault.origin, fault.earlier, fault.later);
}

/* The row was sent before the newest, and is seen after it. */
static void judge_old_row(const sighting *s)
{
    const row_record *before = history_before(s->sender, s->time, NULL);
    const row_record *after = history_after(s->sender, s->time);
    if (!before || !after || s->time <= s->sender->history->convicted_until)
        return;
    row_fault fault = compare_rows(view_of_record(before), view_of(s->row));
    if (fault.order != ROWS_IN_ORDER)
        report_order(s, fault, before->packet);
    else
        report_order(s, compare_rows(view_of(s->row), view_of_record(after)), after->packet);
}

/* "Even across a removal": what a column held when it went is kept with the link. */
static void judge_columns(const sighting *s, const wire_row *earlier)
{
    for (size_t column = 0; column < s->row->count; column++) {
        trace_link *link = link_find(s->sender, s->row->peers[column]);
        uint32_t entry = s->row->entries[column];
        if (link && entry < link->removed_entry) {
            report_order(s, (row_fault){ENTRY_FALLS, s->row->peers[column], link->removed_entry, entry}, 0);
            link->removed_entry = 0;
        }
    }
    for (size_t column = 0; column < earlier->count; column++) {
        ghost_peer_id id = earlier->peers[column];
        trace_link *link = link_find(s->sender, id);
        if (link && earlier->entries[column] != WIRE_NO_ENTRY && wire_row_entry(s->row, id) == WIRE_NO_ENTRY)
            link->removed_entry = earlier->entries[column];
    }
}

void matrix_judge_row(const sighting *s)
{
    peer_history *history = s->sender->history;
    const wire_row *newest = &history->newest;
    if (newest->count && s->time - history->newest_time > LONG_SILENCE)
        history_forget_rows(history);
    if (newest->count && s->time < history->newest_time) {
        judge_old_row(s);
        return;
    }
    if (newest->count) {
        row_fault fault = compare_rows(view_of(newest), view_of(s->row));
        /* Two links' datagrams of one time may have been sent in either order. */
        bool ordered = s->time > history->newest_time || s->trace->witness;
        if (!ordered && fault.order != ROWS_IN_ORDER &&
            compare_rows(view_of(s->row), view_of(newest)).order == ROWS_IN_ORDER)
            return;
        report_order(s, fault, history->newest_packet);
        if (s->row->version > newest->version) {
            judge_columns(s, newest);
            if (!s->trace->witness)
                membership_infer_changes(s);
        }
        /* MEMBER-10: a peer that is told to leave broadcasts no more. */
        if (s->row->entries[s->row->own] > newest->entries[newest->own])
            peer_stayed_until(s->sender, history->newest_time - 1);
    }
    s->seen->row = history_add_row(history, s->time, s->row);
}

/* The recipient's row from before the datagram that this one echoes cannot cover a message yet to be made. */
static void infer_claims(const sighting *s)
{
    const datagram_seen *echoed = link_recall(s->back, s->header->echo_number);
    const row_record *row = echoed ? history_row(s->recipient, echoed->row) : NULL;
    uint32_t claimed = row ? row_entry(row, s->header->sender, s->row->own) : WIRE_NO_ENTRY;
    uint32_t newest = s->row->entries[s->row->own];
    if (claimed == WIRE_NO_ENTRY || s->header->echo_number == s->previous.echo_number)
        return;
    if (claimed <= newest || s->sender->unreliable) {
        /* It may still not have taken them. */
        judge_undecidable(s->recipient, REQ_MATRIX_1);
        return;
    }
    s->recipient->unreliable = true;
    judge_violated(s->recipient, REQ_MATRIX_1, row->packet,
                   "its entry for %u is %" PRIu32
                   ", but %u, having received that row, has broadcast only %" PRIu32,
                   s->header->sender, claimed, s->header->sender, newest);
}

static void note_rumours(const sighting *s, peer_history *owner, const wire_relayed_row *relayed)
{
    for (size_t column = 0, own = 0; column < s->row->count; column++) {
        while (own < owner->newest.count && owner->newest.peers[own] < s->row->peers[column])
            own++;
        uint32_t entry = relayed->entries[column];
        if (own < owner->newest.count && owner->newest.peers[own] == s->row->peers[column] &&
            entry != WIRE_NO_ENTRY && entry > owner->rumoured[own])
            owner->rumoured[own] = entry;
    }
}

static void infer_relayed_row(const sighting *s, const wire_relayed_row *relayed)
{
    ghost_peer_id id = s->row->peers[relayed->owner];
    const trace_link *link = link_find(s->sender, id);
    trace_peer *owner = link ? link->to : id_map_get(&s->game->peers, id);
    if (!owner)
        return;
    if (owner->history)
        note_rumours(s, owner->history, relayed);
    bool proven = link && link->accepted_version == s->row->version && link->accepted_at < s->time;
    const row_record *accepted = proven && !owner->unreliable ? history_row(owner, link->accepted_row) : NULL;
    if (!accepted) {
        judge_undecidable(s->sender, REQ_MATRIX_5);
        return;
    }
    for (size_t column = 0; column < s->row->count; column++) {
        uint32_t known = row_entry(accepted, s->row->peers[column], column);
        if (known != WIRE_NO_ENTRY && relayed->entries[column] < known) {
            judge_violated(s->sender, REQ_MATRIX_5, accepted->packet,
                           "it relays %u's entry for %u as %" PRIu32 ", having accepted a row with %" PRIu32,
                           id, s->row->peers[column], relayed->entries[column], known);
            return;
        }
    }
    judge_held(s->sender, REQ_MATRIX_5);
}

/* A peer that follows another has taken a STATUS of it, and so holds its own row. */
static void infer_row_deadline(const sighting *s)
{
    trace_link *link = s->link;
    link->rows_sent |= CONTENTS(s)->rows;
    if (!s->is_newest || s->header->trust == GHOST_TRUST_SIGNED ||
        (s->steady && !CONTENTS(s)->rows && s->time - link->rows.since <= ROW_SPAN))
        return;
    uint64_t owed = 0;
    for (size_t column = 0; column < s->row->count; column++)
        if (column != s->row->own && (int)column != s->column && s->row->entries[column] != WIRE_NO_ENTRY)
            owed |= UINT64_C(1) << column;
    uint64_t lacking = owed & ~link->rows_sent;
    duty missed;
    if (owed && duty_missed(s, &link->rows, ROW_SPAN, !lacking, REQ_MATRIX_6, &missed) && lacking) {
        size_t column = 0;
        while (!(lacking >> column & 1))
            column++;
        report_if_staying(s->sender, s->time, s->sender, REQ_MATRIX_6, missed.packet,
                          "it has not sent %u the row of %u for %.3f ms; the limit is 2 s",
                          s->header->recipient, s->row->peers[column], in_ms(s->time - missed.since));
    } else if (lacking && s->steady) {
        return;
    }
    duty_restart(&link->rows, s);
    link->rows_sent = 0;
}

void matrix_infer(sighting *s)
{
    infer_claims(s);
    wire_reader rows = wire_reader_of(s->opened->matrix.relayed);
    for (wire_relayed_row relayed; ghost_wire_next_relayed_row(&rows, s->row, &relayed);) {
        CONTENTS(s)->rows |= UINT64_C(1) << relayed.owner;
        infer_relayed_row(s, &relayed);
    }
    /* An entry that is too high may be another relay's, and what a peer ignores does not show. */
    if (CONTENTS(s)->rows)
        judge_undecidable(s->sender, REQ_MATRIX_4);
    if (CONTENTS(s)->rows && s->header->trust == GHOST_TRUST_SIGNED)
        judge_undecidable(s->recipient, REQ_SIGNED_5);
    infer_row_deadline(s);
}
