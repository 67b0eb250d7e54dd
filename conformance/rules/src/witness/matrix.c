/* spec/i3p.md, The matrix; and that a row shows the peer's members. */
#include "witness/peer.h"

enum {
    ROW_SPAN = 2 * SECOND /* MATRIX-6 */
};

static void take_entry(witness *w, other *owner, ghost_peer_id origin_id, uint32_t entry, bool counts)
{
    knowledge *known = entry == WIRE_NO_ENTRY ? NULL : knowledge_obtain(w, owner, origin_id);
    if (!known)
        return;
    const other *origin = other_find(w, origin_id);
    bool is_highest = counts && owner->now.member && origin && origin->now.member && entry > known->highest;
    /* FORWARD-1 runs anew for the next message: from when the subject may learn of it, and from when it must.
     */
    if (is_highest || entry > known->ever)
        known->message.active = false;
    known->ever = max_of(known->ever, entry);
    if (is_highest) {
        known->highest = entry;
        known->packet = w->trace->packet;
    }
}

void matrix_take_row(witness *w, other *owner, const wire_row *row, bool counts)
{
    for (size_t column = 0; column < row->count; column++)
        take_entry(w, owner, row->peers[column], row->entries[column], counts);
    if (!counts || !owner->now.member || (owner->has_row && row->version <= owner->row.version))
        return;
    owner->has_row = true;
    owner->row = *row;
    int column = ghost_wire_row_column(row, w->self->id);
    bool asking = column >= 0 && row->entries[column] == WIRE_NO_ENTRY;
    owner->asking_since = asking ? min_of(owner->asking_since, w->now) : TRACE_FAR_OFF;
    if (column >= 0 && !asking) {
        owner->has_had_start = true;
        owner->start_mark = UNKNOWN; /* if it asks again, it may be given another */
    }
}

void matrix_take(witness *w, other *sender)
{
    const wire_matrix *matrix = &w->peer->arrival->datagram.matrix;
    matrix_take_row(w, sender, &matrix->row, true);
    wire_reader rows = wire_reader_of(matrix->relayed);
    for (wire_relayed_row row; ghost_wire_next_relayed_row(&rows, &matrix->row, &row);) {
        other *owner = other_obtain(w, matrix->row.peers[row.owner]);
        for (size_t column = 0; owner && owner != &w->peer->own && column < matrix->row.count; column++) {
            ghost_peer_id origin = matrix->row.peers[column];
            knowledge *known =
                row.entries[column] == WIRE_NO_ENTRY ? NULL : knowledge_obtain(w, owner, origin);
            if (known && w->subject.trust != GHOST_TRUST_SIGNED) {
                take_entry(w, owner, origin, row.entries[column], sender->now.member);
            } else if (known && row.entries[column] > max_of(known->ever, known->rumoured)) {
                known->rumoured = row.entries[column];
                held(w, REQ_SIGNED_5);
            }
        }
    }
}

static void forget(knowledge *known)
{
    if (!known)
        return;
    known->highest = known->before = UNKNOWN;
    known->lacked_column = false;
    known->message.active = known->row.active = known->status.active = known->introduction.active = false;
}

void matrix_forget(witness *w, other *removed)
{
    knowledge *known;
    for (uint32_t at = 0; (known = id_map_next(&removed->knowledge, &at));)
        forget(known);
    for (size_t i = 0; i < w->peer->member_count; i++)
        forget(id_map_get(&w->peer->members[i]->knowledge, removed->id));
    removed->has_row = removed->has_view = false;
    removed->asking_since = TRACE_FAR_OFF;
}

static void judge_entry(witness *w, const other *origin, uint32_t entry)
{
    const standing *before = &origin->before;
    bool followed = before->following && !origin->removed_now;
    if (entry == WIRE_NO_ENTRY) {
        if (followed)
            FAULT(w, REQ_MEMBER_6, origin->queue.entry_packet,
                  "its row is still asking %u, whose mark it has taken", origin->id);
        return;
    }
    uint32_t most = deliver_possible_entry(origin);
    if (!before->following && !origin->now.following && !origin->removed_now) {
        FAULT(w, blame_effect(w, WIRE_STATUS, origin->id, 0, TRACE_LONG_AGO, REQ_MEMBER_6), 0,
              "its row follows %u from %" PRIu32 ", with no mark from it", origin->id, entry);
    } else if (entry > most) {
        FAULT(w, blame_effect(w, WIRE_MESSAGE, origin->id, most + 1, TRACE_LONG_AGO, REQ_MATRIX_1),
              origin->queue.entry_packet,
              "its entry for %u is %" PRIu32 ", but it has evidence only up to %" PRIu32, origin->id, entry,
              most);
    } else if (followed && entry < before->entry) {
        FAULT(w, rule_or(origin->queue.entry_rule, REQ_MATRIX_2), origin->queue.entry_packet,
              "its entry for %u is %" PRIu32 ", but it needs nothing up to %" PRIu32, origin->id, entry,
              before->entry);
    } else {
        held(w, REQ_MATRIX_1);
        held(w, REQ_MATRIX_2);
    }
}

static requirement_id rule_for_column(witness *w, const other *peer, ghost_peer_id id)
{
    if (peer && peer->removed_for)
        return peer->removed_for == GHOST_REASON_LEAVE     ? REQ_MEMBER_8
               : peer->removed_for == GHOST_REASON_TIMEOUT ? REQ_MEMBER_9
                                                           : REQ_CELL_3;
    requirement_id usual = w->peer->game->cell_size ? REQ_CELL_2 : REQ_MEMBER_3;
    return blame_effect(w, WIRE_MATRIX, id, 0, TRACE_LONG_AGO, usual);
}

static void judge_own_row(witness *w, const wire_row *row)
{
    broadcast_judge_row(w, row);
    for (size_t column = 0; column < row->count; column++) {
        const other *origin = other_find(w, row->peers[column]);
        if (column == row->own)
            continue;
        if (origin && (origin->now.member || origin->removed_now))
            judge_entry(w, origin, row->entries[column]);
        else
            FAULT(w, rule_for_column(w, origin, row->peers[column]), 0,
                  "its row has a column for %u, which is not a member", row->peers[column]);
    }
    for (size_t i = 0; i < w->peer->member_count; i++) {
        const other *member = w->peer->members[i];
        if (!member->admitted_now && ghost_wire_row_column(row, member->id) < 0)
            FAULT(w, member->admissions > 1 || !member->has_row ? REQ_MEMBER_3 : REQ_MEMBER_9, 0,
                  "its row has no column for its member %u", member->id);
    }
}

static void judge_relayed_entry(witness *w, other *owner, ghost_peer_id origin, uint32_t entry)
{
    const knowledge *known = knowledge_obtain(w, owner, origin);
    if (!known)
        return;
    /* An entry of 0 claims nothing. */
    if (entry > max_of(known->ever, 0))
        FAULT(w, entry <= known->rumoured ? REQ_SIGNED_5 : REQ_MATRIX_4, known->packet,
              "it relays %u's entry for %u as %" PRIu32 ", but has received at most %" PRId64, owner->id,
              origin, entry, max_of(known->ever, 0));
    else if (entry < known->before)
        FAULT(w, REQ_MATRIX_5, known->packet,
              "it relays %u's entry for %u as %" PRIu32 ", but has received %" PRId64, owner->id, origin,
              entry, known->before);
    else
        held(w, REQ_MATRIX_4);
    if (known->before != UNKNOWN && entry >= known->before)
        held(w, REQ_MATRIX_5);
}

void matrix_judge_sent(witness *w, const passage *sent, other *to)
{
    const wire_row *own = &sent->datagram.matrix.row;
    judge_own_row(w, own);
    if (to->first_entry_sent == UNKNOWN && to->now.member && !to->removed_now &&
        ghost_wire_row_column(own, to->id) >= 0)
        to->first_entry_sent = own->entries[own->own];
    wire_reader rows = wire_reader_of(sent->datagram.matrix.relayed);
    for (wire_relayed_row row; ghost_wire_next_relayed_row(&rows, own, &row);) {
        other *owner = other_find(w, own->peers[row.owner]);
        knowledge *owed = owner ? knowledge_obtain(w, to, owner->id) : NULL;
        if (!owed)
            continue;
        obligation_met(w, &owed->row, to, owed->row.active ? REQ_MATRIX_6 : NO_RULE);
        for (size_t column = 0; column < own->count; column++)
            if (row.entries[column] != WIRE_NO_ENTRY)
                judge_relayed_entry(w, owner, own->peers[column], row.entries[column]);
    }
}

void matrix_review(witness *w, other *member)
{
    const peer_model *model = w->peer;
    for (size_t i = 0; w->subject.trust != GHOST_TRUST_SIGNED && i < model->member_count; i++) {
        const other *owner = model->members[i];
        knowledge *owed = owner == member ? NULL : knowledge_obtain(w, member, owner->id);
        if (owed &&
            obligation_missed(w, &owed->row, member,
                              (terms){member->has_address && owner->has_row, TRACE_FAR_OFF, ROW_SPAN}))
            FAULT(w, REQ_MATRIX_6, 0, "it has not sent %u the row of %u for 2 s", member->id, owner->id);
    }
}
