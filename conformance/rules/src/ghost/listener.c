/* Which of Ghost's rules are applied to each thing that the trace tells, and in what order. */
#include "sections.h"

static void judge_issued(issuer_state *issuer, const issued_message *now, const wire_ghost_message *ghost)
{
    if (ghost->pipelined)
        pipeline_judge_message(issuer, now, ghost);
    state_judge_message(issuer, now, ghost);
    lockstep_judge_message(issuer, now, ghost);
    boot_judge_message(issuer, now, ghost);
    respawn_judge_message(now);
    catchup_judge_message(now);
    team_judge_message(now, ghost);
}

static void judge_combined(const issued_message *now)
{
    respawn_judge_combined(now);
    catchup_judge_combined(now);
    (now->is_pipelined ? pipeline_judge_combined : lockstep_judge_combined)(now);
    team_judge_combined(now);
}

static void judge_submitted(ghost_run *run, const trace_command *move)
{
    if (!state_judge_long_step(run, move))
        (run->frames->flight ? pipeline_judge_lawful_step : respawn_judge_lawful_step)(run, move);
}

static void judge_advanced(ghost_run *run, ghost_time time, ghost_time wait, const ghost_event *told,
                           const wire_ghost_message *next)
{
    lockstep_judge_advance(run, time, wait, told, next);
    team_judge_advance(run, time, next);
}

static void judge_advance_untold(ghost_run *run, const wire_ghost_message *ghost)
{
    if (ghost->frame > newest_frame(run->frames)->frame)
        lockstep_judge_advance_untold(run, ghost);
    else
        state_judge_early_change(run, ghost);
}

static void judge_issued_in_run(ghost_run *run, const issued_message *now, const wire_ghost_message *ghost)
{
    judge_issued(&run->issuer, now, ghost);
    if (now->opens) {
        state_judge_opening(run, now);
        respawn_judge_opening(run, now);
    }
    state_judge_in_run(run, now, ghost);
    if (ghost->digest_frame)
        pipeline_judge_digest_issued(run, now, ghost);
}

static size_t judge_run_statement(ghost_run *run, const instant *at, issued_message *now,
                                  const statement *said)
{
    size_t count;
    bool is_lawful;
    const knowledge *possible = member_states((run_member *)said->about, at->time, &count);
    size_t chosen = check_possibilities(now, said, possible, count, false, &is_lawful);
    if (said->grounds.type == WIRE_DROP && !is_lawful)
        boot_judge_unlawful_drop(now, said);
    if (said->grounds.type != WIRE_DROP && said->grounds.type != WIRE_RESPAWN)
        return chosen;
    const ghost_event *told = state_judge_change_told(run, at, &said->grounds);
    if (told && now->is_pipelined && said->grounds.type == WIRE_RESPAWN)
        pipeline_judge_respawn_told(now, said, &possible[chosen], told);
    return chosen;
}

/* An event that nothing in the instant accounts for. */
static void judge_stray_event(ghost_run *run, const instant *at, const ghost_event *told)
{
    const run_member *other = member_find(run, told->peer);
    if (other && is_uncertain(other, at->time))
        return;
    if (told->kind == GHOST_EVENT_ADVANCED)
        lockstep_judge_stray_event(run, told);
    else if (told->kind == GHOST_EVENT_DROP || told->kind == GHOST_EVENT_RESPAWN)
        state_judge_stray_event(run, told);
    else if (told->kind == GHOST_EVENT_DROPPED_BY)
        boot_judge_stray_event(run, told);
    else if (told->kind == GHOST_EVENT_BAN)
        ban_judge_stray_event(run, told);
    else if (told->kind == GHOST_EVENT_BOND || told->kind == GHOST_EVENT_UNBOND)
        team_judge_stray_event(run, told);
    else if (told->kind == GHOST_EVENT_OPENED)
        pipeline_judge_stray_opening(run, told);
    else if (told->kind == GHOST_EVENT_DIVERGED)
        pipeline_judge_stray_divergence(run, told);
}

static void judge_instant(ghost_run *run, const instant *at, bool is_complete)
{
    if (is_complete)
        team_judge_publishing(run, at->time);
    if (is_complete && run->issuer.announced)
        state_judge_no_opening(&run->issuer);
    for (size_t i = 0; i < run->members.count; i++) {
        run_member *other = member_at(run, i);
        if (!other->count)
            continue;
        ban_judge_told(run, at, other);
        team_judge_bond_told(run, at, other, is_complete);
    }
    for (const timeline_item *item = at->items; item && is_complete; item = item->next) {
        if (item->kind == ITEM_EVENT && !item->is_matched)
            judge_stray_event(run, at, &item->event);
        else if (item->kind == ITEM_EVENT && item->event.kind == GHOST_EVENT_DROPPED_BY)
            boot_judge_told_of_move(run, &item->event);
    }
}

static size_t find_offered(ghost_run *run, ghost_time time)
{
    size_t count = 0;
    for (size_t i = 0; i < run->members.count && run->issuer.sets.team.count; i++) {
        const run_member *other = member_at(run, i);
        if (ghost_wire_set_has(&run->issuer.sets.team, other->base.id))
            run->offered[count++] = member_as_offered(run, other, other->count - 1, 0, time);
    }
    return count;
}

static void gather_open_frame(ghost_run *run, const statement_check *c, open_frame *frame)
{
    fact awaited = both(is_active_in_frame(c->said), is_awaited(&c->sphere));
    frame->awaited = either(frame->awaited, awaited);
    frame->unanswered = either(frame->unanswered, both(awaited, opposite(c->sphere.answered)));
    team_gather_open_frame(run, c, frame);
    if (awaited == YES)
        boot_judge_waiting(c);
}

/* Checks each member as if a message now repeated the sets of the last. */
static open_frame judge_members(ghost_run *run, ghost_time time)
{
    const issuer_state *issuer = &run->issuer;
    open_frame frame = {0};
    issued_message now = {.peer = run->subject,
                          .game = run->game,
                          .issuer = issuer,
                          .number = issuer->number,
                          .is_pipelined = run->subject->game->is_pipelined,
                          .advanced = run->frames->advanced,
                          .packet = issuer->packet,
                          .time = time,
                          .game_time = time,
                          .own = *newest_frame(&issuer->frames)};
    own_frame at = *oldest_frame(&issuer->frames);
    if (!is_open(run->frames))
        at = issuer_frame(issuer, issuer->number, newest_frame(&issuer->frames)->frame + 1);
    size_t offered_count = find_offered(run, time);
    for (size_t i = 0; i < run->members.count; i++) {
        run_member *other = member_at(run, i);
        statement said = {.about = &other->base, .own = at, .active_from = other->base.active_from};
        said.active = ghost_wire_set_has(&issuer->sets.active, other->base.id);
        said.offered = ghost_wire_set_has(&issuer->sets.team, other->base.id);
        said.banned = ghost_wire_set_has(&issuer->sets.banned, other->base.id);
        said.was_offered = known(said.offered);
        profile_judge_deadline(run, other, time);
        if (!said.active && !said.offered)
            continue;
        find_refusals(&said, run->offered, offered_count);
        size_t count;
        statement_check c;
        due_drop due;
        check_begin(&c, &now, &said, member_states(other, time, &count));
        if (find_due_drop(&c, &due))
            OVERDUE(run, due.rule, "%s", due.undone.text);
        if (is_open(run->frames))
            gather_open_frame(run, &c, &frame);
    }
    return frame;
}

static void judge_deadlines(ghost_run *run, ghost_time time)
{
    state_judge_deadline(run, time);
    open_frame frame = judge_members(run, time);
    if (run->frames->flight ? run_find_submitted(run, 0) != NULL
                            : !is_open(run->frames) && run->submitted_count)
        respawn_judge_held_move(run, time);
    if (is_open(run->frames) && oldest_frame(run->frames)->opened_at != TRACE_LONG_AGO) {
        lockstep_judge_open_frame(run, time, &frame);
        team_judge_open_frame(run, time, &frame);
    }
    if (run->frames->flight) {
        pipeline_judge_hidden_moves(run, time);
        pipeline_judge_digest_deadline(run, time);
    }
}

static void report_decision(trace_peer *peer, const ghost_decision *made, const char *story)
{
    static const judge_event_kind kinds[] = {
        [DECISION_DROP] = JUDGE_DROP,        [DECISION_RESPAWN] = JUDGE_RESPAWN,
        [DECISION_BAN] = JUDGE_BAN,          [DECISION_SKIP] = JUDGE_SKIP,
        [DECISION_BOND] = JUDGE_BOND,        [DECISION_UNBOND] = JUDGE_UNBOND,
        [DECISION_REFUSE] = JUDGE_REFUSE,    [DECISION_UNREFUSE] = JUDGE_UNREFUSE,
        [DECISION_DIVERGED] = JUDGE_DIVERGED};
    judge_tell(peer,
               &(judge_decision){kinds[made->kind], made->subject, made->time, made->frame, made->reason},
               "%s", story);
}

static const ghost_listener listener = {
    .decided = report_decision,
    .unreadable = state_judge_unreadable,
    .combined = judge_combined,
    .between_rows = state_judge_between_rows,
    .issued = judge_issued,
    .silent = state_judge_silence,
    .postponed = check_preview,
    .before_inference = judge_before_inference,
    .named_statement = judge_named_statement,
    .bounded_statement = judge_bounded_statement,
    .mistimed = state_judge_mistimed,
    .issued_between_steps = state_judge_between_steps,
    .submitted = judge_submitted,
    .offered = team_judge_offer,
    .digest_given = pipeline_judge_digest_given,
    .diverged = pipeline_judge_divergence,
    .asked = pipeline_judge_answer,
    .dropped_by = boot_judge_dropped_by,
    .advanced = judge_advanced,
    .advance_untold = judge_advance_untold,
    .issued_in_run = judge_issued_in_run,
    .flight_shown = pipeline_judge_flight,
    .run_statement = judge_run_statement,
    .instant_ends = judge_instant,
    .echoed = profile_judge_echoed,
    .time_reached = judge_deadlines,
};

void ghost_rules_listen(trace *traffic)
{
    trace_follow_ghost(traffic, &listener);
}
