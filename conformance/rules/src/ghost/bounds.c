/* From a capture: chooses the histories in which a statement is checked, and keeps the drops that are due. */
#include "sections.h"

enum {
    MOST_HISTORIES = 24
};

static void judge_due_drop(inferred_peer *inferred, const issued_message *now, const statement *said)
{
    const due_drop *due = inferred->notes;
    bool is_late =
        said->was_active == YES && trace_plainly_late(now->peer, due->since, now->time - !said->active);
    if (is_late)
        judge_violated(now->peer, due->rule, due->packet, "%s; it was due %s before message %u",
                       due->undone.text, words_for_time(now->time - due->since).text, now->number);
    if (is_late || !said->active || said->was_active != YES) {
        trace_release(now->peer->game->trace, inferred->notes);
        inferred->notes = NULL;
    }
}

static void keep_due_drop(inferred_peer *inferred, const issued_message *now, const statement *said,
                          const due_drop *due)
{
    inferred->notes = trace_allocate_spare(now->peer->game->trace, sizeof *due);
    if (!inferred->notes)
        return;
    *(due_drop *)inferred->notes = *due;
    if (said->was_active == YES)
        judge_due_drop(inferred, now, said);
}

static bool may_have_timed_out(const issued_message *now)
{
    const own_frame *oldest = now->is_pipelined ? &now->oldest : &now->own;
    return oldest->frame <= now->own.frame &&
           now->time - oldest->opened_at >= min_of(now->peer->ghost.max_wait, now->game->stall_limit);
}

/* Most messages leave no doubt that nothing is due. */
static bool may_be_due(const issued_message *now, const statement *said, const knowledge *knows)
{
    return knows->reasons || knows->banned != NO || said->barred == YES ||
           knows->evidence.clock > (uint64_t)now->own.frame + 1 || may_have_timed_out(now);
}

/* Most statements say only that a far peer is still active, which no history of that peer can make wrong. */
static bool is_quiet(const inferred_peer *inferred, const issued_message *now, const statement *said)
{
    bool is_plain = said->active && inferred->stayed_active && !said->grounds.type && !said->offered &&
                    !said->booted && !said->aggrieved && !said->banned && said->barred == NO;
    return is_plain && now->own.frame <= inferred->far_until && !now->is_combined &&
           now->time - said->unviewed_since <= SECOND;
}

/* No rule turns on a peer that is not active, not named, and owed no VIEW. */
static bool is_idle(const issued_message *now, const statement *said, const inferred_peer *inferred)
{
    bool is_named = said->offered || said->booted || said->aggrieved || said->banned ||
                    said->was_booted == YES || said->ban_shown;
    bool may_lack_view =
        now->opens && now->time - max_of(said->unviewed_since, inferred->followed_since) > SECOND;
    return !is_named && said->was_active != YES && !now->is_combined && !may_lack_view &&
           !tests_pace(now, said);
}

static void judge_between_bounds(inferred_peer *inferred, const ghost_history *past, issued_message *now,
                                 const statement *said, const row_column *row, const knowledge *base)
{
    knowledge possible[MOST_HISTORIES];
    bool is_lawful;
    uint32_t low = inferred->stayed_active ? inferred->consumed : 0;
    if (inferred->floor.time < now->time && inferred->floor.entry > low)
        low = inferred->floor.entry;
    possible[0] = *base;
    if (!row->follows || !low || low > row->entry || row->entry - low >= MOST_HISTORIES) {
        check_possibilities(now, said, possible, 1, false, &is_lawful);
        return;
    }
    infer_evidence(inferred, past, message_at(past, row->entry), true, &possible[0]);
    if (!now->is_combined && check_passes(now, said, &possible[0]))
        return;
    size_t count = row->entry - low + 1;
    for (size_t i = 1; i < count; i++) {
        possible[i] = *base;
        infer_evidence(inferred, past, message_at(past, row->entry - (uint32_t)i), true, &possible[i]);
    }
    check_possibilities(now, said, possible, count, false, &is_lawful);
}

void judge_before_inference(inferred_peer *inferred, const ghost_history *past, const issued_message *now,
                            const statement *said, const row_column *row)
{
    if (inferred->notes)
        judge_due_drop(inferred, now, said);
    profile_judge_inferred_deadline(inferred, past, now, said, row);
}

static void note_removal(inferred_peer *inferred, const issued_message *now, const statement *said,
                         const row_column *row)
{
    if (!said->active || !row->has_row || row->follows || inferred->notes)
        return;
    due_drop due = boot_due_after_removal(now, inferred->base.id, row->time);
    keep_due_drop(inferred, now, said, &due);
}

void judge_named_statement(inferred_peer *inferred, issued_message *now, const statement *said,
                           const row_column *row, const knowledge *knows, bool previewed)
{
    bool is_lawful;
    if (!is_quiet(inferred, now, said) || knows->banned != NO || knows->aggrieved == YES || knows->extended ||
        !check_echo_passes(now, said, knows)) {
        check_possibilities(now, said, knows, 1, previewed, &is_lawful);
        infer_distance(inferred, now, said, knows);
    }
    if (said->active && !inferred->notes && may_be_due(now, said, knows)) {
        statement_check c;
        due_drop due;
        check_begin(&c, now, said, knows);
        if (find_due_drop(&c, &due))
            keep_due_drop(inferred, now, said, &due);
    }
    note_removal(inferred, now, said, row);
}

/* A peer that has fallen silent is not echoed in a pipelined game. One that is awaited even with all that the
 * row covers was awaited. */
static void note_timeout(inferred_peer *inferred, const ghost_history *past, const issued_message *now,
                         const statement *said, const row_column *row, knowledge *knows)
{
    if (inferred->notes || !row->follows || said->offered || !may_have_timed_out(now))
        return;
    statement_check c;
    due_drop due;
    infer_evidence(inferred, past, message_at(past, row->entry), true, knows);
    check_begin(&c, now, said, knows);
    if (pipeline_find_timeout(&c, &due))
        keep_due_drop(inferred, now, said, &due);
}

void judge_bounded_statement(inferred_peer *inferred, const ghost_history *past, issued_message *now,
                             const statement *said, const row_column *row)
{
    knowledge knows;
    bool is_lawful;
    if (is_quiet(inferred, now, said)) {
        judge_held(now->peer, REQ_STATE_2); /* it stays active, and nothing else applies */
    } else if (said->active) {
        infer_membership(inferred, now, said, row, &knows);
        judge_between_bounds(inferred, past, now, said, row, &knows);
        if (now->is_pipelined)
            note_timeout(inferred, past, now, said, row, &knows);
    } else if (!is_idle(now, said, inferred)) {
        infer_membership(inferred, now, said, row, &knows);
        infer_inactive(inferred, past, now, said, row, &knows);
        check_possibilities(now, said, &knows, 1, false, &is_lawful);
    }
    note_removal(inferred, now, said, row);
}
