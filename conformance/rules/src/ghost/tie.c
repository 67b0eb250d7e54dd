#include "ghost/proof.h"
#include "ghost/rules.h"

enum {
    MOST_HISTORIES = 24
};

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
        proof_find_causes(link, past, row->entry, proof_is_unbroken(link, past, now, row), seen);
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
    proof_of_evidence(link, past, record_at(past, row->entry), true, &sights[0]);
    if (!now->is_surveyed && trial_acquit(now, said, &sights[0]))
        return;
    size_t count = row->entry - low + 1;
    for (size_t i = 1; i < count; i++) {
        sights[i] = *base;
        proof_of_evidence(link, past, record_at(past, row->entry - (uint32_t)i), true, &sights[i]);
    }
    trial_judge(now, said, sights, count, false, &is_lawful);
}

static void settle_duty(tie *link, const moment *now, const claim *said)
{
    const duty *owed = link->owed;
    bool is_late =
        said->was_active == YES && trace_plainly_late(now->peer, owed->since, now->time - !said->active);
    if (is_late)
        judge_violated(now->peer, owed->rule, owed->packet, "%s; it was due %s before message %u",
                       owed->undone.text, words_for_time(now->time - owed->since).text, now->number);
    if (is_late || !said->active || said->was_active != YES) {
        trace_release(now->peer->game->trace, link->owed);
        link->owed = NULL;
    }
}

static void owe(tie *link, const moment *now, const claim *said, const duty *owed)
{
    link->owed = trace_allocate_spare(now->peer->game->trace, sizeof *owed);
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
           now->time - now->own.opened_at >= min_of(now->peer->ghost.max_wait, now->game->stall_limit);
}

static void note_distance(tie *link, const moment *now, const claim *said, const sight *seen)
{
    link->far_until = 0;
    if (!said->active || !now->opens)
        return;
    look view = look_at(now->game, seen, &now->own);
    if (view.in_team_radius == NO && view.basis && view.basis->frame < now->own.frame) {
        link->far_until =
            (uint32_t)min_of((int64_t)now->own.frame + frames_apart(now->game, &view), UINT32_MAX);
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
            min_of(link->owes_echo ? link->unechoed_since : now->time, now->time - said->echo.held);
    else if (!link->owes_echo || !now->linked || (!said->active && !is_news))
        link->unechoed_since = TRACE_FAR_OFF;
    link->owes_echo = link->unechoed_since != TRACE_FAR_OFF;
    ghost_time deadline = link->unechoed_since + now->game->echo_deadline;
    if (link->owes_echo && now->time > deadline &&
        trace_plainly_late(now->peer, deadline, now->time - is_news)) {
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
        link->floor = link->old_floor = (bound){0, TRACE_LONG_AGO};
    if (!row->has_row)
        return;
    if (!link->is_followed || (!link->stayed_active && row->unchanged_since > link->followed_since))
        link->followed_since = row->time;
    link->is_followed = row->follows;
    if (said->active && row->follows && row->is_prompt) {
        link->floor = (bound){row->entry, row->time};
        if (link->old_floor.time < now->time - TRACE_SLACK)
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
        now->opens && now->time - max_of(said->unviewed_since, link->followed_since) > ONE_SECOND;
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
        proof_forget(link);
        link->consumed = 0;
    }
    if (!now->linked || (!link->stayed_active && row->unchanged_since > link->followed_since))
        link->is_followed = link->is_followed && row->follows && row->unchanged_since <= link->followed_since;
    if (said->was_active != YES)
        link->floor = link->old_floor = (bound){0, TRACE_LONG_AGO};
    judge_echo_deadline(link, past, now, said, row);
    if (is_pinned(said)) {
        proof_of_membership(link, now, said, row, &seen);
        proof_of_pin(link, past, now, said, row, &seen);
        judge_pinned(link, now, said, &seen, previewed);
        link->stayed_active = said->active;
    } else if (is_quiet(link, now, said)) {
        judge_held(now->peer, REQ_STATE_2);
    } else if (said->active) {
        proof_of_membership(link, now, said, row, &seen);
        judge_between_bounds(link, past, now, said, row, &seen);
    } else if (!is_idle(now, said, link)) {
        proof_of_membership(link, now, said, row, &seen);
        judge_inactive(link, past, now, said, row, &seen);
    }
    link->stayed_active &= said->active;
    if (now->opens)
        link->consumed_at_opening = link->consumed;
    follow_rows(link, now, said, row);
}
