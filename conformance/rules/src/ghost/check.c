#include "sections.h"

_Static_assert(REQUIREMENT_COUNT <= UINT8_MAX, "a finding holds a requirement in a byte");

static bool has_violated(const statement_check *c, requirement_id rule)
{
    for (size_t i = 0; c && i < c->count; i++)
        if (c->findings[i].rule == rule && c->findings[i].holds == NO)
            return true;
    return false;
}

bool check_note(statement_check *c, requirement_id rule, fact holds)
{
    bool is_new = holds == NO && c->reports && !has_violated(c, rule) && !has_violated(c->reported, rule);
    if (c->count < MOST_FINDINGS)
        c->findings[c->count++] = (finding){(uint8_t)rule, holds};
    c->violations += holds == NO;
    return is_new;
}

uint64_t check_evidence(const statement_check *c)
{
    trace *traffic = c->now->peer->game->trace;
    if (c->now->packet == trace_packet_number(traffic))
        return c->knows->packet;
    if (c->knows->packet && c->knows->packet != trace_packet_number(traffic))
        judge_cite(traffic, c->knows->packet);
    return c->now->packet;
}

bool tally_fact(trace_peer *peer, requirement_id rule, fact holds)
{
    if (holds == YES)
        judge_held(peer, rule);
    else if (holds == MAYBE)
        judge_undecidable(peer, rule);
    return holds != NO;
}

bool is_first_overdue(ghost_run *run, requirement_id rule)
{
    if (!run->notes)
        run->notes = trace_allocate(run->subject->game->trace, REQUIREMENT_COUNT * sizeof(bool));
    bool *was_reported = run->notes;
    if (!was_reported || was_reported[rule])
        return false;
    was_reported[rule] = true;
    return true;
}

/* What the stated basis tells where the other's moves are not known. */
static void take_stated_basis(statement_check *c)
{
    const wire_grounds *grounds = &c->said->grounds;
    if (c->sphere.basis || c->sphere.has_sphere == NO || c->sphere.out_of_reach == YES)
        return;
    if (!grounds->basis || (uint64_t)grounds->basis + c->now->game->depth >= c->said->own.frame)
        c->sphere.hold = NO;
    if (grounds->basis >= c->said->own.frame && grounds->basis)
        c->sphere.done = c->sphere.answered = YES;
    if (grounds->basis)
        c->sphere.has_sphere = YES;
    else if (c->sphere.out_of_reach == NO || grounds->type != WIRE_VIEW)
        c->sphere.has_sphere = c->sphere.meets = c->sphere.in_boot_radius = c->sphere.in_team_radius = NO;
}

static void begin_findings(statement_check *c, const issued_message *now, const statement *said,
                           const knowledge *knows)
{
    c->now = now;
    c->said = said;
    c->knows = knows;
    c->other = said->about->id;
    c->reports = c->misfits = false;
    c->count = c->violations = 0;
    c->reported = NULL;
}

void check_begin(statement_check *c, const issued_message *now, const statement *said, const knowledge *knows)
{
    begin_findings(c, now, said, knows);
    c->sphere = sphere_for(now->game, knows, &said->own);
    if (said->grounds.type)
        take_stated_basis(c);
    c->profile =
        profile_kind_of(now->peer, &knows->profile, said->grounds.type ? &said->grounds : NULL, now->time);
    c->racing = is_racing(now->game, knows, now->game_time);
    c->teammate = c->was_teammate = NO;
    if (said->offered || said->was_offered != NO) {
        fact consents = consents_to_bond(knows, now->peer->id);
        c->teammate = both(consents, known(said->offered));
        c->was_teammate = both(consents, said->was_offered);
    }
    fact all_are_bound = known(now->game->mode != GHOST_MODE_GHOST);
    c->bound = either(all_are_bound, c->teammate);
    c->was_bound = either(all_are_bound, c->was_teammate);
}

static void apply_rules(statement_check *c)
{
    state_judge_statement(c);
    profile_judge_statement(c);
    ban_judge_statement(c);
    boot_judge_statement(c);
    respawn_judge_statement(c);
    lockstep_judge_statement(c);
    catchup_judge_statement(c);
    team_judge_statement(c);
}

static void try_quietly(statement_check *c, const issued_message *now, const statement *said,
                        const knowledge *knows)
{
    check_begin(c, now, said, knows);
    apply_rules(c);
}

static void count_findings(const statement_check *c)
{
    for (size_t i = 0; i < c->count; i++)
        tally_fact(c->now->peer, (requirement_id)c->findings[i].rule, c->findings[i].holds);
}

bool check_passes(const issued_message *now, const statement *said, const knowledge *knows)
{
    statement_check c;
    try_quietly(&c, now, said, knows);
    if (!c.violations)
        count_findings(&c);
    return !c.violations;
}

bool check_echo_passes(const issued_message *now, const statement *said, const knowledge *knows)
{
    statement_check c;
    begin_findings(&c, now, said, knows);
    profile_judge_echo(&c);
    if (!c.violations)
        count_findings(&c);
    return !c.violations;
}

bool check_preview(const issued_message *now, const statement *said)
{
    knowledge nothing;
    statement_check c;
    know_nothing(&nothing);
    check_begin(&c, now, said, &nothing);
    c.reports = true;
    apply_rules(&c);
    return c.violations;
}

static combined_facts facts_of(const statement_check *c)
{
    combined_facts part = {.next_is_clear = YES, .freed_at = TRACE_LONG_AGO};
    catchup_gather(c, &part);
    lockstep_gather(c, &part);
    team_gather(c, &part);
    return part;
}

static void keep_agreed(combined_facts *kept, const combined_facts *other)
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

static void add_part(combined_facts *whole, const combined_facts *part, ghost_peer_id other)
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

static combined_facts report(const issued_message *now, const statement *said, const knowledge *knows,
                             bool previewed)
{
    knowledge nothing;
    statement_check preview;
    statement_check c;
    check_begin(&c, now, said, knows);
    if (previewed) {
        know_nothing(&nothing);
        try_quietly(&preview, now, said, &nothing);
        c.reported = &preview;
    }
    c.reports = true;
    apply_rules(&c);
    count_findings(&c);
    return facts_of(&c);
}

size_t check_possibilities(issued_message *now, const statement *said, const knowledge *possible,
                           size_t count, bool previewed, bool *is_lawful)
{
    size_t chosen = 0;
    size_t least_fault = SIZE_MAX;
    combined_facts part = {0};
    bool follows_pace = tests_pace(now, said);
    span began = {TRACE_FAR_OFF, TRACE_LONG_AGO};
    *is_lawful = false;
    for (size_t i = 0; i < count && (!*is_lawful || now->is_combined || follows_pace); i++) {
        statement_check c;
        try_quietly(&c, now, said, &possible[i]);
        if (follows_pace && !c.violations) {
            span own = pipeline_run_began(&c);
            began = (span){min_of(began.low, own.low), max_of(began.high, own.high)};
        }
        size_t fault = c.violations + (c.misfits ? MOST_FINDINGS : 0);
        if (!c.violations && *is_lawful) {
            combined_facts other = facts_of(&c);
            keep_agreed(&part, &other);
        } else if (!c.violations) {
            *is_lawful = true;
            chosen = i;
            count_findings(&c);
            if (now->is_combined)
                part = facts_of(&c);
        } else if (!*is_lawful && fault <= least_fault) {
            least_fault = fault;
            chosen = i;
        }
    }
    if (!*is_lawful)
        part = report(now, said, &possible[chosen], previewed);
    if (now->is_combined)
        add_part(&now->combined, &part, said->about->id);
    if (now->is_pipelined)
        pipeline_follow_pace(now, said,
                             *is_lawful && follows_pace ? began : (span){TRACE_LONG_AGO, TRACE_FAR_OFF});
    return chosen;
}

bool find_due_drop(const statement_check *c, due_drop *due)
{
    if (!c->said->active)
        return false;
    due->since = c->now->time;
    due->packet = c->now->packet;
    return ban_find_due_drop(c, due) || catchup_find_due_drop(c, due) || team_find_due_drop(c, due) ||
           boot_find_due_drop(c, due);
}

bool is_newly_late(trace_peer *peer, requirement_id rule, timed_duty owed)
{
    if (trace_plainly_late(peer, owed.deadline, owed.now - owed.is_done))
        return !peer->is_subject || is_first_overdue(peer->ghost_state, rule);
    if (owed.is_done)
        tally_fact(peer, rule, known_if(owed.now <= owed.deadline, true));
    return false;
}
