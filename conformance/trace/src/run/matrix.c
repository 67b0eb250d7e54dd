/* What the subject knows of other peers' entries. */
#include "run/model.h"

static void take_entry(trace_run *run, known_peer *owner, ghost_peer_id origin_id, uint32_t entry,
                       bool counts)
{
    known_entry *known = entry == WIRE_NO_ENTRY ? NULL : run_obtain_entry(run, owner, origin_id);
    if (!known)
        return;
    const known_peer *origin = run_find_peer(run, origin_id);
    bool is_highest = counts && owner->now.member && origin && origin->now.member && entry > known->highest;
    /* The duty to forward starts anew: from when the subject may learn of the entry, and from when it must.
     */
    if (is_highest || entry > known->ever)
        known->message.active = false;
    known->ever = max_of(known->ever, entry);
    if (is_highest) {
        known->highest = entry;
        known->packet = run->trace->packet;
    }
}

void matrix_take_row(trace_run *run, known_peer *owner, const wire_row *row, bool counts)
{
    for (size_t column = 0; column < row->count; column++)
        take_entry(run, owner, row->peers[column], row->entries[column], counts);
    if (!counts || !owner->now.member || (owner->has_row && row->version <= owner->row.version))
        return;
    owner->has_row = true;
    owner->row = *row;
    int column = ghost_wire_row_column(row, run->self->id);
    bool asking = column >= 0 && row->entries[column] == WIRE_NO_ENTRY;
    owner->asking_since = asking ? min_of(owner->asking_since, run->now) : TRACE_FAR_OFF;
    if (column >= 0 && !asking) {
        owner->has_had_start = true;
        owner->start_mark = UNKNOWN_ENTRY; /* if it asks again, it may be given another */
    }
}

void matrix_take(trace_run *run, known_peer *sender)
{
    const wire_matrix *matrix = &run->peer->arrival->matrix;
    matrix_take_row(run, sender, &matrix->row, true);
    wire_reader rows = wire_reader_of(matrix->relayed);
    for (wire_relayed_row row; ghost_wire_next_relayed_row(&rows, &matrix->row, &row);) {
        known_peer *owner = run_obtain_peer(run, matrix->row.peers[row.owner]);
        for (size_t column = 0; owner && owner != &run->peer->own && column < matrix->row.count; column++) {
            ghost_peer_id origin = matrix->row.peers[column];
            known_entry *known =
                row.entries[column] == WIRE_NO_ENTRY ? NULL : run_obtain_entry(run, owner, origin);
            if (known && run->subject.trust != GHOST_TRUST_SIGNED) {
                take_entry(run, owner, origin, row.entries[column], sender->now.member);
            } else if (known && row.entries[column] > max_of(known->ever, known->rumoured)) {
                known->rumoured = row.entries[column];
                TRACE_TELL(run->trace, ignored, run, CAUSE_UNSIGNED_ROW);
            }
        }
    }
}

static void forget(known_entry *known)
{
    if (!known)
        return;
    known->highest = known->before = UNKNOWN_ENTRY;
    known->lacked_column = false;
    known->message.active = known->row.active = known->status.active = known->introduction.active = false;
}

void matrix_forget(trace_run *run, known_peer *removed)
{
    known_entry *known;
    for (uint32_t at = 0; (known = id_map_next(&removed->entries, &at));)
        forget(known);
    for (size_t i = 0; i < run->peer->member_count; i++)
        forget(id_map_get(&run->peer->members[i]->entries, removed->id));
    removed->has_row = removed->has_view = false;
    removed->asking_since = TRACE_FAR_OFF;
}
