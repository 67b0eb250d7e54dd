/* spec/i3p.md, The matrix. */
#include "i3p.h"

enum {
    ROW_SPAN = 2 * SECOND /* MATRIX-6 */
};

/* MATRIX-1. `where` is a signal's name. */
static void report_claim(trace_peer *peer, requirement_id rule, uint64_t packet, const char *where,
                         ghost_peer_id origin, uint32_t entry, uint32_t at_most)
{
    judge_violated(peer, rule, packet,
                   "its %s has entry %" PRIu32 " for %u, but it can have had evidence only up to %" PRIu32,
                   where, entry, origin, at_most);
}

/* In a capture the bound is what the origin had broadcast when it echoed that row. */
static void judge_echoed_claim(const trace_datagram *d)
{
    if (d->claim.is_false)
        report_claim(d->recipient, REQ_MATRIX_1, d->claim.packet, "row", d->header->sender, d->claim.entry,
                     d->row->entries[d->row->own]);
    else if (d->claim.entry != WIRE_NO_ENTRY)
        judge_undecidable(d->recipient, REQ_MATRIX_1);
}

void matrix_judge_status_row(trace_run *run, const wire_row *row)
{
    for (size_t column = 0; column < row->count; column++) {
        const known_peer *origin = run_find_peer(run, row->peers[column]);
        uint32_t entry = row->entries[column];
        uint32_t most = origin ? run_possible_entry(origin) : 0;
        if (entry != WIRE_NO_ENTRY && entry > most)
            report_claim(run->self, REQ_MATRIX_1, 0, "STATUS", row->peers[column], entry, most);
    }
}

/* MATRIX-2. `proof` says how it is known to have had that message. */
void matrix_report_stale(trace_peer *peer, requirement_id rule, uint64_t packet, ghost_peer_id origin,
                         uint32_t entry, uint32_t at_least, const char *proof)
{
    judge_violated(peer, rule, packet, "its entry for %u is still %" PRIu32 ", but %s message %" PRIu32,
                   origin, entry, proof, at_least);
}

void matrix_judge_message(const trace_datagram *d, const trace_signal *signal)
{
    uint32_t own = d->row->entries[d->row->own];
    uint32_t number = signal->wire->message.number;
    if (!signal->is_direct || !signal->author)
        return;
    if (number > own)
        matrix_report_stale(d->sender, REQ_MATRIX_2, 0, d->sender->id, own, number,
                            "beside that row it sends its");
    else
        judge_held(d->sender, REQ_MATRIX_2);
}

/* A run has both bounds of an entry, for MATRIX-1 and MATRIX-2. */
static void judge_entry(trace_run *run, const known_peer *origin, uint32_t entry)
{
    const origin_queue *queue = &origin->queue;
    uint32_t most = run_possible_entry(origin);
    if (entry > most) {
        report_claim(run->self,
                     blame_effect(run, WIRE_MESSAGE, origin->id, most + 1, TRACE_LONG_AGO, REQ_MATRIX_1),
                     queue->entry_packet, "row", origin->id, entry, most);
    } else if (origin->before.following && !origin->removed_now && entry < origin->before.entry) {
        matrix_report_stale(run->self, rule_for(queue->entry_cause, REQ_MATRIX_2), queue->entry_packet,
                            origin->id, entry, origin->before.entry, "it needs nothing up to");
    } else {
        judge_held(run->self, REQ_MATRIX_1);
        judge_held(run->self, REQ_MATRIX_2);
    }
}

static void judge_own_entry(trace_run *run, uint32_t entry)
{
    const known_peer *own = &run->peer->own;
    requirement_id rule = run->peer->strained ? REQ_DELIVER_5 : REQ_MATRIX_2;
    if (entry > own->now.entry)
        deliver_report_own_entry(run, entry, own->now.entry);
    else if (entry < own->before.entry)
        matrix_report_stale(run->self, rule, 0, own->id, entry, own->before.entry, "it has broadcast");
    else
        judge_held(run->self, rule);
}

static void judge_own_row(trace_run *run, const wire_row *row)
{
    judge_own_entry(run, row->entries[row->own]);
    for (size_t column = 0; column < row->count; column++) {
        ghost_peer_id id = row->peers[column];
        if (column != row->own && member_judge_column(run, id, row->entries[column]))
            judge_entry(run, run_find_peer(run, id), row->entries[column]);
    }
    member_judge_missing_columns(run, row);
}

/* MATRIX-3. */
void matrix_judge_order(const trace_datagram *d, const row_comparison *rows)
{
    trace_peer *sender = d->sender;
    if (rows->order == ROWS_IN_ORDER) {
        judge_held(sender, REQ_MATRIX_3);
        return;
    }

    if (rows->order == VERSION_FALLS)
        judge_violated(sender, REQ_MATRIX_3, rows->packet,
                       "its row's version falls from %" PRIu32 " to %" PRIu32, rows->earlier, rows->later);
    else if (rows->order == COLUMNS_DIFFER)
        judge_violated(sender, REQ_MATRIX_3, rows->packet,
                       "two of its rows have version %" PRIu32
                       ", but differ in their columns or in whom they ask",
                       rows->later);
    else
        judge_violated(sender, REQ_MATRIX_3, rows->packet,
                       "its entry for %u falls from %" PRIu32 " to %" PRIu32, rows->origin, rows->earlier,
                       rows->later);
}

/* MATRIX-5. */
static void report_low_relayed_entry(trace_peer *peer, uint64_t packet, ghost_peer_id owner,
                                     ghost_peer_id origin, uint32_t entry, uint32_t at_least)
{
    judge_violated(peer, REQ_MATRIX_5, packet,
                   "it relays %u's entry for %u as %" PRIu32 ", having accepted a row with %" PRIu32, owner,
                   origin, entry, at_least);
}

/* A capture has only the lower bound, from a row of the owner that the sender has echoed. */
static void judge_relayed_row(const trace_datagram *d, const trace_relayed_row *relayed)
{
    const trace_link *link = relayed->link;
    bool proven = link && link->accepted_version == d->row->version && link->accepted_at < d->time &&
                  !relayed->owner->unreliable;
    const row_record *accepted = proven ? history_row(relayed->owner, link->accepted_row) : NULL;
    for (size_t column = 0; accepted && column < d->row->count; column++) {
        uint32_t known = row_entry(accepted, d->row->peers[column], column);
        if (known != WIRE_NO_ENTRY && relayed->row.entries[column] < known) {
            report_low_relayed_entry(d->sender, accepted->packet, relayed->owner->id, d->row->peers[column],
                                     relayed->row.entries[column], known);
            return;
        }
    }
    (accepted ? judge_held : judge_undecidable)(d->sender, REQ_MATRIX_5);
}

/* A run has both, for MATRIX-4 and MATRIX-5. What only a relayed row gave breaks SIGNED-5. */
static void judge_relayed_entry(trace_run *run, known_peer *owner, ghost_peer_id origin, uint32_t entry)
{
    const known_entry *known = run_obtain_entry(run, owner, origin);
    if (!known)
        return;
    /* An entry of 0 claims nothing. */
    if (entry > max_of(known->ever, 0))
        judge_violated(run->self, entry <= known->rumoured ? REQ_SIGNED_5 : REQ_MATRIX_4, known->packet,
                       "it relays %u's entry for %u as %" PRIu32 ", but has received at most %" PRId64,
                       owner->id, origin, entry, max_of(known->ever, 0));
    else if (entry < known->before)
        report_low_relayed_entry(run->self, known->packet, owner->id, origin, entry, (uint32_t)known->before);
    else
        judge_held(run->self, REQ_MATRIX_4);
    if (known->before != UNKNOWN_ENTRY && entry >= known->before)
        judge_held(run->self, REQ_MATRIX_5);
}

static void judge_relayed_in_run(const trace_datagram *d, const wire_relayed_row *row)
{
    known_peer *owner = run_find_peer(d->run, d->row->peers[row->owner]);
    known_entry *owed = owner ? run_obtain_entry(d->run, d->to, owner->id) : NULL;
    if (!owed)
        return;
    duty_met(d->run, &owed->row, d->to, owed->row.active ? REQ_MATRIX_6 : NO_RULE);
    for (size_t column = 0; column < d->row->count; column++)
        if (row->entries[column] != WIRE_NO_ENTRY)
            judge_relayed_entry(d->run, owner, d->row->peers[column], row->entries[column]);
}

/* MATRIX-6. */
static void report_no_row(const missed_duty *missed, ghost_peer_id owner)
{
    REPORT_MISSED(missed, REQ_MATRIX_6, "it has not sent %u the row of %u for %.3f ms; the limit is 2 s",
                  missed->to, owner, missed_ms(missed));
}

/* A peer that follows another has taken a STATUS of it, and so holds its own row. */
static void review_link(const trace_datagram *d, uint64_t relayed)
{
    trace_link *link = d->link;
    link_notes_of(link)->rows_sent |= relayed;
    if (!d->is_newest || d->header->trust == GHOST_TRUST_SIGNED ||
        (d->steady && !relayed && d->time - link_notes_of(link)->rows.since <= ROW_SPAN))
        return;
    uint64_t owed = 0;
    for (size_t column = 0; column < d->row->count; column++)
        if (column != d->row->own && (int)column != d->column && d->row->entries[column] != WIRE_NO_ENTRY)
            owed |= UINT64_C(1) << column;
    uint64_t lacking = owed & ~link_notes_of(link)->rows_sent;
    missed_duty missed;
    if (owed &&
        duty_missed_on_link(d, &link_notes_of(link)->rows, ROW_SPAN, !lacking, REQ_MATRIX_6, &missed) &&
        lacking) {
        size_t column = 0;
        while (!(lacking >> column & 1))
            column++;
        report_no_row(&missed, d->row->peers[column]);
    } else if (lacking && d->steady) {
        return;
    }
    duty_restart(&link_notes_of(link)->rows, d);
    link_notes_of(link)->rows_sent = 0;
}

void matrix_review_run(trace_run *run, known_peer *member)
{
    const subject_peer *model = run->peer;
    for (size_t i = 0; run->subject.trust != GHOST_TRUST_SIGNED && i < model->member_count; i++) {
        const known_peer *owner = model->members[i];
        known_entry *owed = owner == member ? NULL : run_obtain_entry(run, member, owner->id);
        duty_terms terms = {member->has_address && owner->has_row, TRACE_FAR_OFF, ROW_SPAN};
        missed_duty missed;
        if (owed && duty_missed_in_run(run, &owed->row, member, terms, &missed))
            report_no_row(&missed, owner->id);
    }
}

void matrix_judge_rows(const trace_datagram *d)
{
    if (d->to)
        judge_own_row(d->run, d->row);
    for (size_t i = 0; d->to && i < d->relayed_count; i++)
        judge_relayed_in_run(d, &d->relayed[i].row);
    if (d->run)
        return;
    judge_echoed_claim(d);
    uint64_t columns = 0;
    for (const trace_relayed_row *relayed = d->relayed; relayed < d->relayed + d->relayed_count; relayed++) {
        columns |= UINT64_C(1) << relayed->row.owner;
        if (relayed->owner)
            judge_relayed_row(d, relayed);
    }
    /* An entry that is too high may be another relay's, and what a peer ignores does not show. */
    if (columns)
        judge_undecidable(d->sender, REQ_MATRIX_4);
    if (columns && d->header->trust == GHOST_TRUST_SIGNED)
        judge_undecidable(d->recipient, REQ_SIGNED_5);
    review_link(d, columns);
}
