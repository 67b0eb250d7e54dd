#include "trace/ghost/inference.h"

#include "trace/ghost/listener.h"

enum {
    /* A real peer may read its clock once for a sample and again for an echo. */
    CLOCK_READING = 1000
};

/* Whether the peer has followed the other without a gap since it last named a message. A capture can miss a
 * gap mark, but FORWARD-5 allows none while the peer is this near the head of the queue. */
static bool is_unbroken(const inferred_peer *inferred, const ghost_history *past, const issued_message *now,
                        const row_column *row)
{
    if (!inferred->consumed || !past)
        return false;
    if (inferred->stayed_active)
        return true;
    bool is_recent = (int32_t)((uint32_t)now->time - inferred->consumed_timestamp) < SECOND &&
                     now->time - inferred->named_at < SECOND;
    bool stayed_member = !now->game->cell_size || (row->follows && row->unchanged_since < inferred->named_at);
    return is_recent && stayed_member && inferred->gap_mark <= inferred->consumed &&
           past->newest < inferred->consumed + now->game->queue_limit / 2;
}

static void forget(inferred_peer *inferred)
{
    other_forget(&inferred->base);
    inferred->first_move = inferred->first_opened = inferred->shared = 0;
    inferred->first_is_exact = false;
}

/* Sets the bans and unreadable messages that those after `consumed`, up to `last`, give cause for. */
static void find_causes(const inferred_peer *inferred, const ghost_history *past, uint32_t last,
                        bool unbroken, knowledge *knows)
{
    bool is_complete = inferred->consumed && past && last - inferred->consumed <= past->mask;
    bool may_cheat = !is_complete;
    bool has_move = inferred->first_move;
    bool has_commitment = has_move;
    knows->possible_reasons &= is_complete ? ~REASON_BIT(GHOST_REASON_UNREADABLE) : ~0u;
    for (uint32_t number = inferred->consumed + 1; is_complete && number <= last; number++) {
        const past_message *message = history_message(past, number);
        if (!message || message->kind == MESSAGE_UNREADABLE)
            knows->possible_reasons |= REASON_BIT(GHOST_REASON_UNREADABLE);
        if (message && message->kind == MESSAGE_UNREADABLE && inferred->stayed_active && !may_cheat)
            knows->reasons |= REASON_BIT(GHOST_REASON_UNREADABLE);
        /* The peer can test only against what it is known to have consumed. */
        if (message && message->cheat && (message->tested || !message->after.is_pipelined) && unbroken &&
            !may_cheat && (breaks_commitment(message->cheat) ? has_commitment : has_move))
            knows->cause = (ghost_ban_cause)message->cheat;
        has_commitment |= message && message->play && !message->after.is_pipelined;
        has_move |= message && play_has_move(message->play);
        may_cheat |= !message || !message->tested || message->cheat || message->kind == MESSAGE_UNREADABLE;
    }
    knows->banned = knows->cause ? YES : known_if(!may_cheat, false);
}

static void find_first_move(inferred_peer *inferred, const past_message *message)
{
    const evidence *after = &message->after;
    if (!inferred->first_opened && message->play)
        inferred->first_opened = after->clock;
    if (message->move_count &&
        (!after->is_pipelined || (inferred->first_opened && after->queue.ended >= inferred->first_opened)))
        inferred->first_move = after->last_move;
}

static void consume_up_to(inferred_peer *inferred, const ghost_history *past, const issued_message *now,
                          uint32_t last, span last_at)
{
    span exactly = {last_at.low - CLOCK_READING, last_at.high + CLOCK_READING};
    span earlier = {min_of(inferred->named_at - CLOCK_READING, exactly.low), exactly.high};
    for (uint32_t number = inferred->consumed + 1; number <= last; number++) {
        const past_message *message = history_message(past, number);
        if (!message) {
            other_miss(&inferred->base, earlier);
        } else if (message->kind == MESSAGE_UNREADABLE) {
            inferred->first_move = inferred->first_opened = 0;
        } else if (message->kind == MESSAGE_READABLE) {
            other_consume(&inferred->base, now->peer, now->number - 1, past, message,
                          number == last ? exactly : earlier);
            if (!inferred->first_move)
                find_first_move(inferred, message);
        }
    }
}

/* Takes the stated basis to show that the evidence reaches back to that move. */
static void take_basis(inferred_peer *inferred, const ghost_history *past, const evidence *newest,
                       const statement *said)
{
    uint32_t frame = said->grounds.basis;
    const played_move *basis;
    if (!frame || frame == UINT32_MAX || !newest->last_move)
        return;
    if (history_move_before(past, 1, newest->last_move, frame + 1, &basis) != YES || basis->frame != frame) {
        inferred->first_move = inferred->first_move ? inferred->first_move : newest->last_move;
    } else if (!inferred->first_move || basis->counter <= inferred->first_move) {
        inferred->first_is_exact =
            frame >= said->own.frame || (inferred->first_is_exact && basis->counter == inferred->first_move);
        inferred->first_move = basis->counter;
    }
}

void infer_evidence(const inferred_peer *inferred, const ghost_history *past, const past_message *newest,
                    bool has_sphere, knowledge *knows)
{
    if (!newest || !newest->after.newest)
        return;
    knows->is_known = true;
    knows->evidence = newest->after;
    knows->packet = newest->packet;
    knows->moves = past->has_cheated ? NULL : past;
    knows->first_move = inferred->first_move || !has_sphere ? inferred->first_move : newest->after.last_move;
    knows->first_is_exact =
        inferred->first_move ? inferred->first_is_exact || inferred->first_move == 1 : knows->first_move == 1;
    if (!past->has_cheated)
        knows->last_shared.high = newest->after.clock;
}

void infer_membership(const inferred_peer *inferred, const issued_message *now, const statement *said,
                      const row_column *row, knowledge *knows)
{
    know_nothing(knows);
    bool has_stayed = row->is_member && row->unchanged_since < now->time_before;
    if (said->active || (names_message(said) && said->grounds.type != WIRE_DROP) ||
        (row->is_member && row->unchanged_since < now->time))
        knows->member = YES;
    if (has_stayed || said->active)
        knows->removed = NO;
    if (has_stayed && row->follows)
        knows->possible_reasons &= ~REMOVALS;
    if (!now->game->cell_size)
        knows->possible_reasons &= ~REASON_BIT(GHOST_REASON_CELL);
    /* A peer that has said it is leaving, and of which there is fresh news, has not timed out. */
    bool has_news =
        inferred->consumed && now->time - inferred->consumed_at.low < now->game->member_timeout - TRACE_SLACK;
    if (said->grounds.type == WIRE_DROP && has_news && inferred->other &&
        inferred->other->leaving_at != TRACE_FAR_OFF)
        knows->possible_reasons &= ~REASON_BIT(GHOST_REASON_TIMEOUT);
    if (said->grounds.type == WIRE_DROP && row->has_row && !row->follows)
        knows->reasons = knows->possible_reasons & REMOVALS;
    if (said->grounds.type == WIRE_DROP && inferred->gap_mark > inferred->consumed)
        knows->reasons |= REASON_BIT(GHOST_REASON_GAP);
    knows->banned = said->banned ? MAYBE : NO;
    knows->followed_since = inferred->is_followed ? inferred->followed_since : TRACE_FAR_OFF;
    knows->last_shared.low = inferred->stayed_active ? inferred->shared : 0;
    knows->consumed_at_opening = inferred->consumed_at_opening;
}

/* The nearest number to the stated one that the rows and the messages named earlier allow. */
static uint32_t nearest_possible(const inferred_peer *inferred, const ghost_history *past,
                                 const issued_message *now, const statement *said, const row_column *row)
{
    uint32_t named = named_number(said);
    if (row->follows && named > row->entry)
        return row->entry;
    if (!inferred->stayed_active || !said->active)
        return named;
    const past_message *shown = inferred->old_floor.time < now->time - TRACE_SLACK
                                    ? message_at(past, inferred->old_floor.entry)
                                    : NULL;
    return (uint32_t)max_of(named, max_of(inferred->consumed, shown ? shown->after.newest : 0));
}

static void infer_echoable(const inferred_peer *inferred, const past_message *newest,
                           const issued_message *now, bool unbroken, knowledge *knows)
{
    if (!newest || newest->kind != MESSAGE_READABLE)
        return;
    knows->echoable_known = true;
    knows->echoable = newest->number;
    knows->echoable_timestamp = newest->after.timestamp;
    knows->echoable_at.high = now->time;
    if (unbroken && newest->number == inferred->consumed)
        knows->echoable_at =
            (span){inferred->consumed_at.low - TRACE_SLACK, inferred->consumed_at.high + TRACE_SLACK};
    else if (unbroken && newest->number > inferred->consumed)
        knows->echoable_at.low = inferred->named_at - TRACE_SLACK;
}

/* Completes what the peer knew at a statement that names a message, and moves on to that message. */
static void infer_from_named(inferred_peer *inferred, const ghost_history *past, const issued_message *now,
                             const statement *said, const row_column *row, knowledge *knows)
{
    uint32_t named = nearest_possible(inferred, past, now, said, row);
    const past_message *newest = message_at(past, named);
    bool is_broken = reason_omits_numbers(said->grounds.reason);
    bool unbroken = named >= inferred->consumed && is_unbroken(inferred, past, now, row) &&
                    named - inferred->consumed <= past->mask;
    knows->consumed = named;
    knows->consumed_known = named != named_number(said) || newest;
    if (named != named_number(said)) {
        knows->echoable_known = !said->grounds.type;
        knows->echoable = named;
        return;
    }
    if (named >= inferred->consumed)
        find_causes(inferred, past, named, unbroken, knows);
    if (!said->banned && knows->banned == MAYBE && !drops_for(said, GHOST_REASON_BAN))
        knows->banned = NO;
    if (said->banned || is_broken || !past || !named) {
        inferred->consumed = 0;
        return;
    }
    infer_echoable(inferred, newest, now, unbroken, knows);
    span consumed_at = {unbroken ? inferred->named_at : now->time - WIRE_MAX_DELAY, now->time};
    if (said->echo.number == named)
        consumed_at.low = consumed_at.high = now->time - said->echo.held;
    if (!unbroken) {
        forget(inferred);
        inferred->consumed = named - 1;
    }
    if (named > inferred->consumed) {
        consume_up_to(inferred, past, now, named, consumed_at);
        inferred->consumed_at = consumed_at;
    }
    inferred->consumed = named;
    inferred->consumed_timestamp = newest ? newest->after.timestamp : (uint32_t)consumed_at.high;
    inferred->named_at = now->time;
    if (newest && !past->has_cheated && said->grounds.type)
        take_basis(inferred, past, &newest->after, said);
    if (said->active || said->grounds.basis || (unbroken && (!said->grounds.type || inferred->first_move)))
        infer_evidence(inferred, past, newest, said->active, knows);
    else if (newest && newest->after.newest && !past->has_cheated)
        knows->evidence.clock = newest->after.clock;
    if (said->grounds.type)
        knows->profile = profile_bounds_of(&inferred->base.profile);
    knows->aggrieved = inferred->base.aggrieved;
    knows->echoed = inferred->base.profile.echoed;
    knows->echoed_known = inferred->base.profile.echoed_known;
    knows->extended = inferred->base.extended == named;
}

offered_peer inferred_as_offered(const inferred_peer *inferred, const ghost_history *past,
                                 const issued_message *now, const statement *said)
{
    const past_message *echoed = message_at(past, said->echo.number);
    offered_peer found = {.id = inferred->base.id, .is_teammate = MAYBE};
    if (said->banned || (!said->has_echo && !now->is_full && said->was_offered == YES && said->offered &&
                         !said->grounds.type)) {
        found.is_teammate = NO;
    } else if (echoed && echoed->kind == MESSAGE_READABLE && inferred->gap_mark < echoed->number) {
        found.sets_known = true;
        found.sets = echoed->after.sets;
        found.is_teammate = both(known(sets_offer(found.sets, now->peer->id)),
                                 agreed(known(said->offered), said->was_offered));
    }
    return found;
}

void infer_inactive(const inferred_peer *inferred, const ghost_history *past, const issued_message *now,
                    const statement *said, const row_column *row, knowledge *knows)
{
    const past_message *newest = row->follows ? message_at(past, row->entry) : NULL;
    if (newest && newest->after.newest && !past->has_cheated)
        knows->evidence.clock = newest->after.clock;
    else if (row->is_member && !row->follows && !inferred->consumed)
        knows->evidence.clock = 0;
    if (is_newly_banned(said) && row->follows && row->entry >= inferred->consumed)
        find_causes(inferred, past, row->entry, is_unbroken(inferred, past, now, row), knows);
}

void infer_distance(inferred_peer *inferred, const issued_message *now, const statement *said,
                    const knowledge *knows)
{
    inferred->far_until = 0;
    if (!said->active || (!now->passed.frame && !now->opens))
        return;
    /* With frames in flight, a peer that is far now may still matter to an earlier one. */
    peer_sphere sphere = now->is_pipelined ? (peer_sphere){0} : sphere_for(now->game, knows, &now->own);
    if (sphere.in_team_radius == NO && sphere.basis && sphere.basis->frame < now->own.frame) {
        inferred->far_until =
            (uint32_t)min_of((int64_t)now->own.frame + frames_apart(now->game, &sphere), UINT32_MAX);
        return;
    }
    /* A peer that meets the sphere of another has waited for its move, if there is one. */
    const played_move *move;
    const own_frame *passed = &now->passed;
    if (inferred->stayed_active && passed->frame && is_active_in(said->active_from, passed->frame) == YES &&
        holds_move_for(knows, passed->frame, &move) == YES &&
        sphere_for(now->game, knows, passed).meets == YES)
        inferred->shared = passed->frame;
}

static void follow_rows(inferred_peer *inferred, const issued_message *now, const statement *said,
                        const row_column *row)
{
    if (!said->active || said->was_active != YES)
        inferred->floor = inferred->old_floor = (dated_entry){0, TRACE_LONG_AGO};
    if (!row->has_row)
        return;
    if (!inferred->is_followed ||
        (!inferred->stayed_active && row->unchanged_since > inferred->followed_since))
        inferred->followed_since = row->time;
    inferred->is_followed = row->follows;
    if (said->active && row->follows && row->is_prompt) {
        inferred->floor = (dated_entry){row->entry, row->time};
        if (inferred->old_floor.time < now->time - TRACE_SLACK)
            inferred->old_floor = inferred->floor;
    }
}

/* A row shows what an active peer had answered by the row's time. */
static void bound_answers(const ghost_history *past, issued_message *now, const row_column *row)
{
    const past_message *newest = row->follows ? message_at(past, row->entry) : NULL;
    bool has_clock = newest && newest->after.newest && newest->after.clock && !past->has_cheated;
    combined_facts *all = &now->combined;
    all->answered_through =
        has_clock ? (uint32_t)min_of(all->answered_through, newest->after.clock - !newest->play) : 0;
    all->answered_by = max_of(all->answered_by, row->time);
}

void infer_statement(inferred_peer *inferred, const ghost_history *past, issued_message *now,
                     const statement *said, const row_column *row, bool previewed)
{
    const ghost_listener *listener = listener_of(now->peer);
    inferred->stayed_active &= said->was_active == YES;
    if (now->is_pipelined && said->active)
        bound_answers(past, now, row);
    if (!inferred->stayed_active && said->active && !names_message(said)) {
        forget(inferred);
        inferred->consumed = 0;
    }
    if (!now->in_sequence || (!inferred->stayed_active && row->unchanged_since > inferred->followed_since))
        inferred->is_followed =
            inferred->is_followed && row->follows && row->unchanged_since <= inferred->followed_since;
    if (said->was_active != YES)
        inferred->floor = inferred->old_floor = (dated_entry){0, TRACE_LONG_AGO};
    if (said->active || said->has_echo || inferred->owes_echo || inferred->notes)
        listener->before_inference(inferred, past, now, said, row);
    if (names_message(said)) {
        knowledge knows;
        infer_membership(inferred, now, said, row, &knows);
        infer_from_named(inferred, past, now, said, row, &knows);
        listener->named_statement(inferred, now, said, row, &knows, previewed);
        inferred->stayed_active = said->active;
    } else {
        listener->bounded_statement(inferred, past, now, said, row);
        inferred->stayed_active &= said->active;
    }
    if (now->opens)
        inferred->consumed_at_opening = inferred->consumed;
    follow_rows(inferred, now, said, row);
}
