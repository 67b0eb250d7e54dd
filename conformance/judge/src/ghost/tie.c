#include "ghost/tie.h"

#include "ghost/rules.h"

enum {
    MOST_HISTORIES = 24,
    /* A real peer may read its clock once for a sample and again for an echo. */
    CLOCK_READING = 1000
};

static uint32_t pin_of(const claim *said)
{
    return said->grounds.type ? said->grounds.consumed : said->echo.number;
}

static bool is_pinned(const claim *said)
{
    return said->grounds.type || said->has_echo;
}

static const record *record_at(const history *past, uint32_t number)
{
    return past ? history_record(past, number) : NULL;
}

static bool is_newly_banned(const claim *said)
{
    return said->banned && !said->ban_shown;
}

uint32_t tie_needs(const moment *now, const claim *said, const column *row)
{
    if (is_pinned(said))
        return row->follows && pin_of(said) > row->entry ? 0 : pin_of(said);
    return row->follows && (said->active || now->is_surveyed || is_newly_banned(said)) ? row->entry : 0;
}

bool tie_is_ahead(const tie *link, const history *past, const moment *now, const claim *said)
{
    if (!said->active && !said->grounds.type)
        return false;
    const record *newest = record_at(past, is_pinned(said) ? pin_of(said) : link->floor.entry);
    return newest && newest->after.clock > now->own.frame;
}

mate tie_as_mate(const tie *link, const history *past, const moment *now, const claim *said)
{
    const record *echoed = record_at(past, said->echo.number);
    mate found = {.id = link->pair.id, .is_teammate = MAYBE};
    if (said->banned || (!said->has_echo && !now->is_full && said->was_offered == YES && said->offered &&
                         !said->grounds.type)) {
        found.is_teammate = NO;
    } else if (echoed && echoed->kind == RECORD_READABLE && link->gap_mark < echoed->number) {
        found.sets_known = true;
        found.sets = echoed->after.sets;
        found.is_teammate = both(known(sets_offer(found.sets, now->peer->id)),
                                 agreed(known(said->offered), said->was_offered));
    }
    return found;
}

/* Whether the peer has followed the other without a gap since the last pin. A capture can miss a gap mark,
 * but FORWARD-5 allows none while the peer is this near the head of the queue. */
static bool is_unbroken(const tie *link, const history *past, const moment *now, const column *row)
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

static void forget(tie *link)
{
    knowledge_forget(&link->pair.has);
    link->first_move = link->shared = 0;
    link->first_is_exact = false;
}

/* What the messages after the last pin, up to `last`, give cause for. */
static void find_causes(const tie *link, const history *past, uint32_t last, bool unbroken, sight *seen)
{
    bool is_complete = link->consumed && past && last - link->consumed <= past->mask;
    bool may_cheat = !is_complete;
    seen->possible_breaks &= is_complete ? ~REASON_BIT(GHOST_REASON_UNREADABLE) : ~0u;
    for (uint32_t number = link->consumed + 1; is_complete && number <= last; number++) {
        const record *message = history_record(past, number);
        if (!message || message->kind == RECORD_UNREADABLE)
            seen->possible_breaks |= REASON_BIT(GHOST_REASON_UNREADABLE);
        if (message && message->kind == RECORD_UNREADABLE && link->stayed_active && !may_cheat)
            seen->breaks |= REASON_BIT(GHOST_REASON_UNREADABLE);
        if (message && message->cheat && unbroken && link->first_move && !may_cheat)
            seen->cause = (ghost_ban_cause)message->cheat;
        may_cheat |= !message || !message->tested || message->cheat || message->kind == RECORD_UNREADABLE;
    }
    seen->banned = seen->cause ? YES : known_if(!may_cheat, false);
}

static void consume_up_to(tie *link, const history *past, const moment *now, uint32_t last, span last_at)
{
    knowledge *has = &link->pair.has;
    span exactly = {last_at.low - CLOCK_READING, last_at.high + CLOCK_READING};
    span earlier = {lesser(link->pinned_at - CLOCK_READING, exactly.low), exactly.high};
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

static void see_evidence(const tie *link, const history *past, const record *newest, bool has_sphere,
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

static void see_membership(const tie *link, const moment *now, const claim *said, const column *row,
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
    if (said->grounds.type == WIRE_DROP && row->has_row && !row->follows)
        seen->breaks = seen->possible_breaks & REMOVALS;
    if (said->grounds.type == WIRE_DROP && link->gap_mark > link->consumed)
        seen->breaks |= REASON_BIT(GHOST_REASON_GAP);
    seen->banned = said->banned ? MAYBE : NO;
    seen->followed_since = link->is_followed ? link->followed_since : JUDGE_FAR_OFF;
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
        link->old_floor.time < now->time - JUDGE_SLACK ? record_at(past, link->old_floor.entry) : NULL;
    return (uint32_t)greater(pin, greater(link->consumed, shown ? shown->after.newest : 0));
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
        seen->echoable_at = (span){link->consumed_at.low - JUDGE_SLACK, link->consumed_at.high + JUDGE_SLACK};
    else if (unbroken && newest->number > link->consumed)
        seen->echoable_at.low = link->pinned_at - JUDGE_SLACK;
}

static void see_pinned(tie *link, const history *past, const moment *now, const claim *said,
                       const column *row, sight *seen)
{
    uint32_t pin = lawful_pin(link, past, now, said, row);
    const record *newest = record_at(past, pin);
    bool is_broken = state_reason_omits_numbers(said->grounds.reason);
    bool unbroken =
        pin >= link->consumed && is_unbroken(link, past, now, row) && pin - link->consumed <= past->mask;
    seen->consumed = pin;
    seen->consumed_known = pin != pin_of(said) || newest;
    if (pin != pin_of(said)) {
        seen->echoable_known = !said->grounds.type;
        seen->echoable = pin;
        return;
    }
    if (pin >= link->consumed)
        find_causes(link, past, pin, unbroken, seen);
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
        forget(link);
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
        see_evidence(link, past, newest, said->active, seen);
    else if (newest && newest->after.newest && !past->tainted)
        seen->evidence.clock = newest->after.clock;
    if (said->grounds.type)
        seen->profile = knowledge_profile(&link->pair.has);
    seen->aggrieved = link->pair.has.aggrieved;
    seen->echoed = link->pair.has.echoed;
    seen->echoed_known = link->pair.has.echoed_known;
    seen->extended = link->pair.has.extended == pin;
}

static void judge_inactive(tie *link, const history *past, moment *now, const claim *said, const column *row,
                           sight *seen)
{
    const record *newest = row->follows ? record_at(past, row->entry) : NULL;
    bool is_lawful;
    if (newest && newest->after.newest && !past->tainted)
        seen->evidence.clock = newest->after.clock;
    else if (row->is_member && !row->follows && !link->consumed)
        seen->evidence.clock = 0;
    if (is_newly_banned(said) && row->follows && row->entry >= link->consumed)
        find_causes(link, past, row->entry, is_unbroken(link, past, now, row), seen);
    trial_judge(now, said, seen, 1, false, &is_lawful);
}

static void judge_between_bounds(tie *link, const history *past, moment *now, const claim *said,
                                 const column *row, const sight *base)
{
    sight sights[MOST_HISTORIES];
    bool is_lawful;
    uint32_t low = link->stayed_active ? link->consumed : 0;
    if (link->floor.time < now->time && link->floor.entry > low)
        low = link->floor.entry;
    sights[0] = *base;
    if (!row->follows || !low || low > row->entry || row->entry - low >= MOST_HISTORIES) {
        trial_judge(now, said, sights, 1, false, &is_lawful);
        return;
    }
    see_evidence(link, past, record_at(past, row->entry), true, &sights[0]);
    if (!now->is_surveyed && trial_acquit(now, said, &sights[0]))
        return;
    size_t count = row->entry - low + 1;
    for (size_t i = 1; i < count; i++) {
        sights[i] = *base;
        see_evidence(link, past, record_at(past, row->entry - (uint32_t)i), true, &sights[i]);
    }
    trial_judge(now, said, sights, count, false, &is_lawful);
}

static void settle_duty(tie *link, const moment *now, const claim *said)
{
    const duty *owed = link->owed;
    bool is_late =
        said->was_active == YES && judge_plainly_late(now->peer, owed->since, now->time - !said->active);
    if (is_late)
        judge_violated(now->peer, owed->rule, owed->packet, "%s; it was due %s before message %u",
                       owed->undone.text, words_for_time(now->time - owed->since).text, now->number);
    if (is_late || !said->active || said->was_active != YES) {
        judge_release(now->peer->game->engine, link->owed);
        link->owed = NULL;
    }
}

static void owe(tie *link, const moment *now, const claim *said, const duty *owed)
{
    link->owed = judge_allocate_spare(now->peer->game->engine, sizeof *owed);
    if (!link->owed)
        return;
    *link->owed = *owed;
    if (said->was_active == YES)
        settle_duty(link, now, said);
}

/* Most messages leave no doubt that nothing is due. */
static bool may_owe(const moment *now, const claim *said, const sight *seen)
{
    return seen->breaks || seen->banned != NO || said->barred == YES ||
           seen->evidence.clock > (uint64_t)now->own.frame + 1 ||
           now->time - now->own.opened_at >= lesser(now->peer->ghost.max_wait, now->game->stall_limit);
}

static void note_distance(tie *link, const moment *now, const claim *said, const sight *seen)
{
    link->far_until = 0;
    if (!said->active || !now->opens)
        return;
    look view = look_at(now->game, seen, &now->own);
    if (view.in_team_radius == NO && view.basis && view.basis->frame < now->own.frame) {
        link->far_until =
            (uint32_t)lesser((int64_t)now->own.frame + frames_apart(now->game, &view), UINT32_MAX);
        return;
    }
    /* A peer that meets the sphere of another has waited for its move, if there is one. */
    const played_move *move;
    if (link->stayed_active && now->before.frame && holds_move_for(seen, now->before.frame, &move) == YES &&
        look_at(now->game, seen, &now->before).meets == YES)
        link->shared = now->before.frame;
}

/* Most claims say only that a far peer is still active, which no history of that peer can make wrong. */
static bool is_quiet(const tie *link, const moment *now, const claim *said)
{
    bool is_plain = said->active && link->stayed_active && !said->grounds.type && !said->offered &&
                    !said->booted && !said->aggrieved && !said->banned && said->barred == NO;
    return is_plain && now->own.frame <= link->far_until && !now->is_surveyed &&
           now->time - said->unviewed_since <= ONE_SECOND;
}

static void judge_pinned(tie *link, moment *now, const claim *said, sight *seen, bool previewed)
{
    bool is_lawful;
    if (!is_quiet(link, now, said) || seen->banned != NO || seen->aggrieved == YES || seen->extended ||
        !trial_acquit_echo(now, said, seen)) {
        trial_judge(now, said, seen, 1, previewed, &is_lawful);
        note_distance(link, now, said, seen);
    }
    if (said->active && !link->owed && may_owe(now, said, seen)) {
        trial t;
        duty owed;
        trial_begin(&t, now, said, seen);
        if (trial_find_duty(&t, &owed))
            owe(link, now, said, &owed);
    }
}

/* PROFILE-3. Only of an active peer does a row prove that a message was consumed, and not passed over. */
static void judge_echo_deadline(tie *link, const history *past, const moment *now, const claim *said,
                                const column *row)
{
    bool is_news = said->has_echo && said->echo.number > link->consumed;
    if (is_news && link->consumed && link->pinned_at >= now->linked_since && now->linked)
        link->unechoed_since =
            lesser(link->owes_echo ? link->unechoed_since : now->time, now->time - said->echo.held);
    else if (!link->owes_echo || !now->linked || (!said->active && !is_news))
        link->unechoed_since = JUDGE_FAR_OFF;
    link->owes_echo = link->unechoed_since != JUDGE_FAR_OFF;
    ghost_time deadline = link->unechoed_since + now->game->echo_deadline;
    if (link->owes_echo && now->time > deadline &&
        judge_plainly_late(now->peer, deadline, now->time - is_news)) {
        judge_violated(now->peer, REQ_PROFILE_3, now->packet,
                       "had not echoed a message of peer %u %s after it consumed it; echo_deadline is %s",
                       link->pair.id, words_for_time(now->time - link->unechoed_since).text,
                       words_for_time(now->game->echo_deadline).text);
        link->owes_echo = false;
    } else if (link->owes_echo && is_news) {
        tally_fact(now->peer, REQ_PROFILE_3, known_if(now->time <= deadline, true));
        link->owes_echo = false;
    }
    if (link->owes_echo || said->has_echo || !said->active || !row->follows || !link->stayed_active ||
        link->pinned_at < now->linked_since)
        return;
    const record *newest = record_at(past, row->entry);
    link->owes_echo = newest && link->consumed && newest->after.newest > link->consumed && row->is_prompt;
    link->unechoed_since = row->time;
}

static void follow_rows(tie *link, const moment *now, const claim *said, const column *row)
{
    if (!said->active || said->was_active != YES)
        link->floor = link->old_floor = (bound){0, JUDGE_LONG_AGO};
    if (!row->has_row)
        return;
    if (!link->is_followed || (!link->stayed_active && row->unchanged_since > link->followed_since))
        link->followed_since = row->time;
    link->is_followed = row->follows;
    if (said->active && row->follows && row->is_prompt) {
        link->floor = (bound){row->entry, row->time};
        if (link->old_floor.time < now->time - JUDGE_SLACK)
            link->old_floor = link->floor;
    }
    if (said->active && !row->follows && !link->owed)
        owe(link, now, said,
            &(duty){REQ_BOOT_6, row->time, now->packet,
                    words_of("peer %u is still active after its removal", link->pair.id)});
}

static bool is_idle(const moment *now, const claim *said, const tie *link)
{
    bool is_named = said->offered || said->booted || said->aggrieved || said->banned ||
                    said->was_booted == YES || said->ban_shown;
    bool may_lack_view =
        now->opens && now->time - greater(said->unviewed_since, link->followed_since) > ONE_SECOND;
    return !is_named && said->was_active != YES && !now->is_surveyed && !may_lack_view;
}

void tie_judge(tie *link, const history *past, moment *now, const claim *said, const column *row,
               bool previewed)
{
    sight seen;
    link->stayed_active &= said->was_active == YES;
    if (link->owed)
        settle_duty(link, now, said);
    if (!link->stayed_active && said->active && !is_pinned(said)) {
        forget(link);
        link->consumed = 0;
    }
    if (!now->linked || (!link->stayed_active && row->unchanged_since > link->followed_since))
        link->is_followed = link->is_followed && row->follows && row->unchanged_since <= link->followed_since;
    if (said->was_active != YES)
        link->floor = link->old_floor = (bound){0, JUDGE_LONG_AGO};
    judge_echo_deadline(link, past, now, said, row);
    if (is_pinned(said)) {
        see_membership(link, now, said, row, &seen);
        see_pinned(link, past, now, said, row, &seen);
        judge_pinned(link, now, said, &seen, previewed);
        link->stayed_active = said->active;
    } else if (is_quiet(link, now, said)) {
        judge_held(now->peer, REQ_STATE_2);
    } else if (said->active) {
        see_membership(link, now, said, row, &seen);
        judge_between_bounds(link, past, now, said, row, &seen);
    } else if (!is_idle(now, said, link)) {
        see_membership(link, now, said, row, &seen);
        judge_inactive(link, past, now, said, row, &seen);
    }
    link->stayed_active &= said->active;
    if (now->opens)
        link->consumed_at_opening = link->consumed;
    follow_rows(link, now, said, row);
}
