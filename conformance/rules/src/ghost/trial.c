#include "ghost/rules.h"

_Static_assert(REQUIREMENT_COUNT <= UINT8_MAX, "a finding holds a requirement in a byte");

static bool has_violated(const trial *t, requirement_id rule)
{
    for (size_t i = 0; t && i < t->count; i++)
        if (t->findings[i].rule == rule && t->findings[i].holds == NO)
            return true;
    return false;
}

bool trial_note(trial *t, requirement_id rule, fact holds)
{
    bool is_new = holds == NO && t->speaks && !has_violated(t, rule) && !has_violated(t->reported, rule);
    if (t->count < MOST_FINDINGS)
        t->findings[t->count++] = (finding){(uint8_t)rule, holds};
    t->violations += holds == NO;
    return is_new;
}

uint64_t trial_evidence(const trial *t)
{
    trace *traffic = t->now->peer->game->trace;
    if (t->now->packet == trace_packet_number(traffic))
        return t->seen->packet;
    if (t->seen->packet && t->seen->packet != trace_packet_number(traffic))
        judge_cite(traffic, t->seen->packet);
    return t->now->packet;
}

bool tally_fact(trace_peer *peer, requirement_id rule, fact holds)
{
    if (holds == YES)
        judge_held(peer, rule);
    else if (holds == MAYBE)
        judge_undecidable(peer, rule);
    return holds != NO;
}

/* What the stated basis tells where the other's moves are not known. */
static void take_stated_basis(trial *t)
{
    const wire_grounds *grounds = &t->said->grounds;
    if (t->view.basis || t->view.has_sphere == NO || t->view.out_of_reach == YES)
        return;
    if (!grounds->basis || (uint64_t)grounds->basis + 1 >= t->said->own.frame)
        t->view.hold = NO;
    if (grounds->basis >= t->said->own.frame && grounds->basis)
        t->view.done = t->view.answered = YES;
    if (grounds->basis)
        t->view.has_sphere = YES;
    else if (t->view.out_of_reach == NO || grounds->type != WIRE_VIEW)
        t->view.has_sphere = t->view.meets = t->view.in_boot_radius = t->view.in_team_radius = NO;
}

static void begin_findings(trial *t, const moment *now, const claim *said, const sight *seen)
{
    t->now = now;
    t->said = said;
    t->seen = seen;
    t->other = said->pair->id;
    t->speaks = t->misfits = false;
    t->count = t->violations = 0;
    t->reported = NULL;
}

void trial_begin(trial *t, const moment *now, const claim *said, const sight *seen)
{
    begin_findings(t, now, said, seen);
    t->view = look_at(now->game, seen, &said->own);
    if (said->grounds.type)
        take_stated_basis(t);
    t->profile = standing_of(now->peer, seen, said->grounds.type ? &said->grounds : NULL, now->time);
    t->racing = is_racing(now->game, seen, now->game_time);
    t->teammate = t->was_teammate = NO;
    if (said->offered || said->was_offered != NO) {
        fact consents = all_of(seen->member, opposite(seen->banned),
                               known_if(seen->is_known, sets_offer(seen->evidence.sets, now->peer->id)));
        t->teammate = both(consents, known(said->offered));
        t->was_teammate = both(consents, said->was_offered);
    }
    fact all_are_bound = known(now->game->mode != GHOST_MODE_GHOST);
    t->bound = either(all_are_bound, t->teammate);
    t->was_bound = either(all_are_bound, t->was_teammate);
}

static void apply_rules(trial *t)
{
    state_judge_claim(t);
    profile_judge_claim(t);
    ban_judge_claim(t);
    boot_judge_claim(t);
    respawn_judge_claim(t);
    lockstep_judge_claim(t);
    catchup_judge_claim(t);
    team_judge_claim(t);
}

static void try_quietly(trial *t, const moment *now, const claim *said, const sight *seen)
{
    trial_begin(t, now, said, seen);
    apply_rules(t);
}

static void count_findings(const trial *t)
{
    for (size_t i = 0; i < t->count; i++)
        tally_fact(t->now->peer, (requirement_id)t->findings[i].rule, t->findings[i].holds);
}

bool trial_acquit(const moment *now, const claim *said, const sight *seen)
{
    trial t;
    try_quietly(&t, now, said, seen);
    if (!t.violations)
        count_findings(&t);
    return !t.violations;
}

bool trial_acquit_echo(const moment *now, const claim *said, const sight *seen)
{
    trial t;
    begin_findings(&t, now, said, seen);
    profile_judge_echo(&t);
    if (!t.violations)
        count_findings(&t);
    return !t.violations;
}

bool trial_preview(const moment *now, const claim *said)
{
    sight nothing;
    trial t;
    sight_unknown(&nothing);
    trial_begin(&t, now, said, &nothing);
    t.speaks = true;
    apply_rules(&t);
    return t.violations;
}

static survey survey_of(const trial *t)
{
    survey part = {.next_is_clear = YES, .freed_at = TRACE_LONG_AGO};
    catchup_survey(t, &part);
    lockstep_survey(t, &part);
    team_survey(t, &part);
    return part;
}

static void keep_agreed(survey *kept, const survey *other)
{
    kept->reaches = agreed(kept->reaches, other->reaches);
    kept->reaches_next = agreed(kept->reaches_next, other->reaches_next);
    kept->next_is_clear = agreed(kept->next_is_clear, other->next_is_clear);
    kept->withdraws = agreed(kept->withdraws, other->withdraws);
    kept->teammate_near = agreed(kept->teammate_near, other->teammate_near);
    kept->opponent_near = agreed(kept->opponent_near, other->opponent_near);
    kept->teammate_behind = agreed(kept->teammate_behind, other->teammate_behind);
    kept->freed_at = max_of(kept->freed_at, other->freed_at);
}

static void add_part(survey *whole, const survey *part, ghost_peer_id other)
{
    whole->reaches = either(whole->reaches, part->reaches);
    whole->reaches_next = either(whole->reaches_next, part->reaches_next);
    whole->next_is_clear = both(whole->next_is_clear, part->next_is_clear);
    whole->withdraws = either(whole->withdraws, part->withdraws);
    whole->teammate_near = either(whole->teammate_near, part->teammate_near);
    whole->opponent_near = either(whole->opponent_near, part->opponent_near);
    whole->teammate_behind = either(whole->teammate_behind, part->teammate_behind);
    whole->freed_at = max_of(whole->freed_at, part->freed_at);
    if (part->highest_clock > whole->highest_clock) {
        whole->highest_clock = part->highest_clock;
        whole->leader = other;
    }
    if (part->teammate_near == YES)
        whole->near = other;
    if (part->teammate_behind == YES)
        whole->behind = other;
}

static survey report(const moment *now, const claim *said, const sight *seen, bool previewed)
{
    sight nothing;
    trial preview;
    trial t;
    trial_begin(&t, now, said, seen);
    if (previewed) {
        sight_unknown(&nothing);
        try_quietly(&preview, now, said, &nothing);
        t.reported = &preview;
    }
    t.speaks = true;
    apply_rules(&t);
    count_findings(&t);
    return survey_of(&t);
}

size_t trial_judge(moment *now, const claim *said, const sight *sights, size_t count, bool previewed,
                   bool *is_lawful)
{
    size_t chosen = 0;
    size_t least_fault = SIZE_MAX;
    survey part = {0};
    *is_lawful = false;
    for (size_t i = 0; i < count && (!*is_lawful || now->is_surveyed); i++) {
        trial t;
        try_quietly(&t, now, said, &sights[i]);
        size_t fault = t.violations + (t.misfits ? MOST_FINDINGS : 0);
        if (!t.violations && *is_lawful) {
            survey other = survey_of(&t);
            keep_agreed(&part, &other);
        } else if (!t.violations) {
            *is_lawful = true;
            chosen = i;
            count_findings(&t);
            if (now->is_surveyed)
                part = survey_of(&t);
        } else if (!*is_lawful && fault <= least_fault) {
            least_fault = fault;
            chosen = i;
        }
    }
    if (!*is_lawful)
        part = report(now, said, &sights[chosen], previewed);
    if (now->is_surveyed)
        add_part(&now->survey, &part, said->pair->id);
    return chosen;
}

void trial_conclude(const moment *now)
{
    catchup_conclude(now);
    lockstep_conclude(now);
    team_conclude(now);
}

bool trial_find_duty(const trial *t, duty *owed)
{
    if (!t->said->active)
        return false;
    owed->since = t->now->time;
    owed->packet = t->now->packet;
    return ban_find_duty(t, owed) || catchup_find_duty(t, owed) || team_find_duty(t, owed) ||
           boot_find_duty(t, owed);
}

void rules_judge_message(course *run, const moment *now, const wire_ghost_message *ghost)
{
    state_judge_message(run, now, ghost);
    lockstep_judge_message(run, now, ghost);
    boot_judge_message(now, ghost);
    catchup_judge_message(now);
    team_judge_message(now, ghost);
}
