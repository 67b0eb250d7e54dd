#include "ghost/proof.h"

#include "ghost/rules.h"

enum {
    /* A real peer may read its clock once for a sample and again for an echo. */
    CLOCK_READING = 1000
};

/* Whether the peer has followed the other without a gap since the last pin. A capture can miss a gap mark,
 * but FORWARD-5 allows none while the peer is this near the head of the queue. */
bool proof_is_unbroken(const tie *link, const history *past, const moment *now, const column *row)
{
    if (!link->consumed || !past)
        return false;
    if (link->stayed_active)
        return true;
    bool is_recent = (int32_t)((uint32_t)now->time - link->consumed_timestamp) < ONE_SECOND &&
                     now->time - link->pinned_at < ONE_SECOND;
    bool stayed_member = !now->game->cell_size || (row->follows && row->unchanged_since < link->pinned_at);
    return is_recent && stayed_member && link->gap_mark <= link->consumed &&
           past->newest < link->consumed + now->game->queue_limit / 2;
}

void proof_forget(tie *link)
{
    knowledge_forget(&link->pair.has);
    link->first_move = link->shared = 0;
    link->first_is_exact = false;
}

void proof_find_causes(const tie *link, const history *past, uint32_t last, bool unbroken, sight *seen)
{
    bool is_complete = link->consumed && past && last - link->consumed <= past->mask;
    bool may_cheat = !is_complete;
    bool has_move = link->first_move;
    bool has_commitment = has_move;
    seen->possible_breaks &= is_complete ? ~REASON_BIT(GHOST_REASON_UNREADABLE) : ~0u;
    for (uint32_t number = link->consumed + 1; is_complete && number <= last; number++) {
        const record *message = history_record(past, number);
        if (!message || message->kind == RECORD_UNREADABLE)
            seen->possible_breaks |= REASON_BIT(GHOST_REASON_UNREADABLE);
        if (message && message->kind == RECORD_UNREADABLE && link->stayed_active && !may_cheat)
            seen->breaks |= REASON_BIT(GHOST_REASON_UNREADABLE);
        /* The peer can test only against what it is proved to have consumed. */
        if (message && message->cheat && unbroken && !may_cheat &&
            (ban_requirement(message->cheat) == REQ_BAN_1 ? has_commitment : has_move))
            seen->cause = (ghost_ban_cause)message->cheat;
        has_commitment |= message && message->play;
        has_move |= message && message->play && message->play != WIRE_COMMIT;
        may_cheat |= !message || !message->tested || message->cheat || message->kind == RECORD_UNREADABLE;
    }
    seen->banned = seen->cause ? YES : known_if(!may_cheat, false);
}

static void consume_up_to(tie *link, const history *past, const moment *now, uint32_t last, span last_at)
{
    knowledge *has = &link->pair.has;
    span exactly = {last_at.low - CLOCK_READING, last_at.high + CLOCK_READING};
    span earlier = {min_of(link->pinned_at - CLOCK_READING, exactly.low), exactly.high};
    for (uint32_t number = link->consumed + 1; number <= last; number++) {
        const record *message = history_record(past, number);
        if (!message) {
            knowledge_miss(has, earlier);
        } else if (message->kind == RECORD_UNREADABLE) {
            link->first_move = 0;
        } else if (message->kind == RECORD_READABLE) {
            knowledge_consume(has, now->peer, now->number - 1, past, message,
                              number == last ? exactly : earlier);
            if (!link->first_move && message->play && message->play != WIRE_COMMIT)
                link->first_move = message->after.last_move;
        }
    }
}

/* Takes the stated basis as proof that the evidence reaches back to that move. */
static void take_basis(tie *link, const history *past, const evidence *newest, const claim *said)
{
    uint32_t frame = said->grounds.basis;
    const played_move *basis;
    if (!frame || frame == UINT32_MAX || !newest->last_move)
        return;
    if (history_move_before(past, 1, newest->last_move, frame + 1, &basis) != YES || basis->frame != frame) {
        link->first_move = link->first_move ? link->first_move : newest->last_move;
    } else if (!link->first_move || basis->counter <= link->first_move) {
        link->first_is_exact =
            frame >= said->own.frame || (link->first_is_exact && basis->counter == link->first_move);
        link->first_move = basis->counter;
    }
}

void proof_of_evidence(const tie *link, const history *past, const record *newest, bool has_sphere,
                       sight *seen)
{
    if (!newest || !newest->after.newest)
        return;
    seen->is_known = true;
    seen->evidence = newest->after;
    seen->packet = newest->packet;
    seen->moves = past->tainted ? NULL : past;
    seen->first_move = link->first_move || !has_sphere ? link->first_move : newest->after.last_move;
    seen->first_is_exact =
        link->first_move ? link->first_is_exact || link->first_move == 1 : seen->first_move == 1;
    if (!past->tainted)
        seen->last_shared.high = newest->after.clock;
}

void proof_of_membership(const tie *link, const moment *now, const claim *said, const column *row,
                         sight *seen)
{
    sight_unknown(seen);
    bool has_stayed = row->is_member && row->unchanged_since < now->time_before;
    if (said->active || (is_pinned(said) && said->grounds.type != WIRE_DROP) ||
        (row->is_member && row->unchanged_since < now->time))
        seen->member = YES;
    if (has_stayed || said->active)
        seen->removed = NO;
    if (has_stayed && row->follows)
        seen->possible_breaks &= ~REMOVALS;
    if (!now->game->cell_size)
        seen->possible_breaks &= ~REASON_BIT(GHOST_REASON_CELL);
    /* A peer that has said it is leaving, and of which there is fresh news, has not timed out. */
    bool has_news =
        link->consumed && now->time - link->consumed_at.low < now->game->member_timeout - TRACE_SLACK;
    if (said->grounds.type == WIRE_DROP && has_news && link->other &&
        link->other->leaving_at != TRACE_FAR_OFF)
        seen->possible_breaks &= ~REASON_BIT(GHOST_REASON_TIMEOUT);
    if (said->grounds.type == WIRE_DROP && row->has_row && !row->follows)
        seen->breaks = seen->possible_breaks & REMOVALS;
    if (said->grounds.type == WIRE_DROP && link->gap_mark > link->consumed)
        seen->breaks |= REASON_BIT(GHOST_REASON_GAP);
    seen->banned = said->banned ? MAYBE : NO;
    seen->followed_since = link->is_followed ? link->followed_since : TRACE_FAR_OFF;
    seen->last_shared.low = link->stayed_active ? link->shared : 0;
    seen->consumed_at_opening = link->consumed_at_opening;
}

/* The nearest number to the stated one that the rows and the earlier pins allow. */
static uint32_t lawful_pin(const tie *link, const history *past, const moment *now, const claim *said,
                           const column *row)
{
    uint32_t pin = pin_of(said);
    if (row->follows && pin > row->entry)
        return row->entry;
    if (!link->stayed_active || !said->active)
        return pin;
    const record *shown =
        link->old_floor.time < now->time - TRACE_SLACK ? record_at(past, link->old_floor.entry) : NULL;
    return (uint32_t)max_of(pin, max_of(link->consumed, shown ? shown->after.newest : 0));
}

static void see_echoable(const tie *link, const record *newest, const moment *now, bool unbroken, sight *seen)
{
    if (!newest || newest->kind != RECORD_READABLE)
        return;
    seen->echoable_known = true;
    seen->echoable = newest->number;
    seen->echoable_timestamp = newest->after.timestamp;
    seen->echoable_at.high = now->time;
    if (unbroken && newest->number == link->consumed)
        seen->echoable_at = (span){link->consumed_at.low - TRACE_SLACK, link->consumed_at.high + TRACE_SLACK};
    else if (unbroken && newest->number > link->consumed)
        seen->echoable_at.low = link->pinned_at - TRACE_SLACK;
}

void proof_of_pin(tie *link, const history *past, const moment *now, const claim *said, const column *row,
                  sight *seen)
{
    uint32_t pin = lawful_pin(link, past, now, said, row);
    const record *newest = record_at(past, pin);
    bool is_broken = state_reason_omits_numbers(said->grounds.reason);
    bool unbroken = pin >= link->consumed && proof_is_unbroken(link, past, now, row) &&
                    pin - link->consumed <= past->mask;
    seen->consumed = pin;
    seen->consumed_known = pin != pin_of(said) || newest;
    if (pin != pin_of(said)) {
        seen->echoable_known = !said->grounds.type;
        seen->echoable = pin;
        return;
    }
    if (pin >= link->consumed)
        proof_find_causes(link, past, pin, unbroken, seen);
    if (!said->banned && seen->banned == MAYBE && !drops_for(said, GHOST_REASON_BAN))
        seen->banned = NO;
    if (said->banned || is_broken || !past || !pin) {
        link->consumed = 0;
        return;
    }
    see_echoable(link, newest, now, unbroken, seen);
    span consumed_at = {unbroken ? link->pinned_at : now->time - WIRE_MAX_DELAY, now->time};
    if (said->echo.number == pin)
        consumed_at.low = consumed_at.high = now->time - said->echo.held;
    if (!unbroken) {
        proof_forget(link);
        link->consumed = pin - 1;
    }
    if (pin > link->consumed) {
        consume_up_to(link, past, now, pin, consumed_at);
        link->consumed_at = consumed_at;
    }
    link->consumed = pin;
    link->consumed_timestamp = newest ? newest->after.timestamp : (uint32_t)consumed_at.high;
    link->pinned_at = now->time;
    if (newest && !past->tainted && said->grounds.type)
        take_basis(link, past, &newest->after, said);
    if (said->active || said->grounds.basis || (unbroken && (!said->grounds.type || link->first_move)))
        proof_of_evidence(link, past, newest, said->active, seen);
    else if (newest && newest->after.newest && !past->tainted)
        seen->evidence.clock = newest->after.clock;
    if (said->grounds.type)
        seen->profile = knowledge_profile(&link->pair.has);
    seen->aggrieved = link->pair.has.aggrieved;
    seen->echoed = link->pair.has.echoed;
    seen->echoed_known = link->pair.has.echoed_known;
    seen->extended = link->pair.has.extended == pin;
}
