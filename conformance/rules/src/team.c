/* spec/teams.md. TEAM-7 is advice, and has no rule. */
#include "ghost/sections.h"

enum {
    MOST_OFFERS = 32
};

/* For TEAM-4, under which one that is out of reach may count as outside. */
static fact is_near(const peer_sphere *sphere)
{
    return sphere->out_of_reach == NO ? sphere->in_team_radius : both(sphere->in_team_radius, MAYBE);
}

/* TEAM-5: whether that state of a teammate keeps the peer from advancing `own`, if an opponent is near. */
static fact holds_back(const ghost_game *game, const knowledge *knows, const own_frame *own,
                       const own_frame *before)
{
    return both(sphere_for(game, knows, own).in_team_radius, opposite(sets_are_current(knows, own, before)));
}

static fact holds_subject_back(const ghost_run *run, const knowledge *knows, const frames_in_flight *frames)
{
    return run->frames->played
               ? holds_back(run->game, knows, oldest_frame(frames), frame_before_oldest(frames))
               : NO;
}

/* TEAM-5, for a frame that advanced with an opponent inside the team radius. */
static void judge_advance_near_opponent(trace_peer *peer, uint32_t frame, fact is_held,
                                        ghost_peer_id teammate, uint64_t packet)
{
    REQUIRE(peer, REQ_TEAM_5, opposite(is_held), packet,
            "advanced frame %u with an opponent inside the team radius, while teammate %u was inside it with "
            "sets that were not current",
            frame, teammate);
}

static bool has_stalled(const ghost_run *run, const own_frame *own, ghost_time time)
{
    return run->game->mode != GHOST_MODE_PLAIN_AS && time - own->opened_at >= run->game->stall_limit;
}

/* ---- TEAM-1: offers and bonds ---- */

void team_judge_message(const issued_message *now, const wire_ghost_message *ghost)
{
    if (ghost->team.count && !now->peer->is_subject)
        REQUIRE(now->peer, REQ_TEAM_1, known(ghost->team.count <= MOST_OFFERS), now->packet,
                "message %u offers a bond to %u peers; at most %u are allowed", now->number,
                ghost->team.count, MOST_OFFERS);
}

/* TEAM-4: whether the request ends a bond while a teammate is near. */
static fact must_refuse(const ghost_run *run, const wire_set *wanted, ghost_time time, ghost_peer_id *near)
{
    fact withdraws = NO;
    fact any_near = NO;
    /* A frame that opens in this instant, or a bond that stalls in it, may precede the request or follow.
     */
    bool may_stall =
        is_open(run->frames) && time - oldest_frame(run->frames)->opened_at >= run->game->stall_limit;
    bool frame_is_known =
        run->issuer.in_sequence && run->submitted_count <= count_in_flight(run->frames) && !may_stall;
    for (size_t i = 0; i < run->members.count; i++) {
        const run_member *other = member_at(run, i);
        if (!ghost_wire_set_has(&run->offers, other->base.id))
            continue;
        fact is_teammate = member_as_offered(run, other, other->count - 1, 0, time).is_teammate;
        peer_sphere sphere = sphere_for(run->game, &other->live, newest_frame(run->frames));
        fact stays_near = both(is_teammate, frame_is_known ? is_near(&sphere) : MAYBE);
        withdraws = either(withdraws, both(is_teammate, known(!ghost_wire_set_has(wanted, other->base.id))));
        any_near = either(any_near, stays_near);
        if (stays_near == YES)
            *near = other->base.id;
    }
    return both(withdraws, any_near);
}

void team_judge_offer(ghost_run *run, const trace_command *team, ghost_time time)
{
    trace_peer *subject = run->subject;
    ghost_peer_id near = 0;
    fact refusal = must_refuse(run, &team->peers, time, &near);
    bool is_odd =
        ghost_wire_set_has(&team->peers, subject->id) || ghost_wire_set_has(&team->peers, WIRE_SERVER);
    if (team->peers.count > MOST_OFFERS)
        REQUIRE(subject, REQ_TEAM_1, known(team->rejected), 0,
                "took an offer to %u peers from its application; at most %u are allowed", team->peers.count,
                MOST_OFFERS);
    else if (refusal == YES)
        REQUIRE(subject, REQ_TEAM_4, known(team->rejected), 0,
                "let its application end a bond while teammate %u is inside the team radius at frame %u",
                near, newest_frame(run->frames)->frame);
    else if (refusal == NO && !is_odd)
        REQUIRE(subject, REQ_TEAM_1, known(!team->rejected), 0,
                "refused its application's offer to %s, which ends no bond with a teammate near",
                words_for_set(&team->peers).text);
}

void team_judge_bond_told(ghost_run *run, const instant *at, run_member *other, bool is_complete)
{
    bool was_told = other->bond_told;
    other->may_have_stalled &= !is_complete;
    while (instant_match(at, other->bond_told ? GHOST_EVENT_UNBOND : GHOST_EVENT_BOND, other->base.id)) {
        other->may_have_stalled |= other->bond_told && !is_complete;
        other->bond_told = !other->bond_told;
    }
    bool is_offered = ghost_wire_set_has(&run->issuer.sets.team, other->base.id);
    fact is_teammate =
        is_offered ? member_as_offered(run, other, other->count - 1, 0, at->time).is_teammate : NO;
    if (!is_complete || is_teammate == MAYBE)
        return;
    if (is_teammate != known(other->bond_told))
        OVERDUE(run, other->stalled_at == at->time ? REQ_TEAM_6 : REQ_TEAM_1,
                "peer %u is %s, and the application %s", other->base.id,
                is_teammate == YES ? "a teammate by the consent of both" : "not a teammate",
                other->bond_told ? "believes that it is" : "has not been told");
    else if (was_told != other->bond_told || is_offered ||
             sets_offer(other->live.evidence.sets, run->subject->id))
        judge_held(run->subject, REQ_TEAM_1);
}

void team_judge_stray_event(ghost_run *run, const ghost_event *told)
{
    judge_violated(
        run->subject, REQ_TEAM_1, 0, "told the application that a bond with peer %u %s", told->peer,
        told->kind == GHOST_EVENT_BOND ? "began, though it could not" : "ended, though there was none");
}

/* ---- TEAM-2 and TEAM-3: refusals ---- */

fact team_bars(const statement_check *c)
{
    return both(c->said->barred, opposite(agreed(c->teammate, c->was_teammate)));
}

static void judge_refusal(statement_check *c)
{
    const statement *said = c->said;
    fact is_teammate = agreed(c->teammate, c->was_teammate);
    if (drops_for(said, GHOST_REASON_REFUSAL))
        EXPECT(c, REQ_TEAM_2, YES, both(said->refuser_named, opposite(is_teammate)),
               "peer %u dropped at frame %u for a refusal by peer %u, though %s", c->other,
               said->grounds.frame, said->grounds.detail,
               is_teammate == YES ? "it is itself a teammate" : "that is no teammate that refuses it");
    else if (said->grounds.type == WIRE_RESPAWN)
        EXPECT(c, REQ_TEAM_2, team_bars(c), NO, "peer %u respawned at frame %u while teammate %u refuses it",
               c->other, said->grounds.frame, said->refuser);
    else if (said->active && both(said->barred, is_teammate) == YES)
        check_note(c, REQ_TEAM_2, YES);
    if (!said->active && c->now->opens && said->grounds.type != WIRE_DROP &&
        said->grounds.type != WIRE_RESPAWN && both(team_bars(c), respawn_is_fit(c)) == YES)
        check_note(c, REQ_TEAM_2, YES);
    if (drops_for(said, GHOST_REASON_REFUSAL) && said->booted)
        EXPECT(c, REQ_TEAM_2, YES, NO, "peer %u dropped for a refusal, and put in BOOTED", c->other);
}

bool team_find_due_drop(const statement_check *c, due_drop *due)
{
    if (both(c->said->barred, opposite(c->teammate)) != YES)
        return false;
    due->rule = REQ_TEAM_2;
    due->undone = words_of("teammate %u refuses peer %u, which is still active", c->said->refuser, c->other);
    return true;
}

void team_judge_statement(statement_check *c)
{
    const statement *said = c->said;
    if (said->barred != NO || said->grounds.type == WIRE_DROP)
        judge_refusal(c);
    if (c->now->peer->supports_teams && (said->aggrieved || c->knows->aggrieved == YES))
        EXPECT(c, REQ_TEAM_3, YES, same(known(said->aggrieved), c->knows->aggrieved),
               "peer %u is %s AGGRIEVED of message %u, though it %s", c->other,
               said->aggrieved ? "in" : "not in", c->now->number,
               said->aggrieved ? "has not dropped this peer for wait and kept it in BOOTED ever since"
                               : "dropped this peer for wait and has kept it in BOOTED");
    if (drops_for(said, GHOST_REASON_STALL) && c->was_teammate != NO)
        check_note(c, REQ_TEAM_6, known_if(!said->offered && c->was_teammate == YES, true));
}

static void judge_aggrieved_published(ghost_run *run, ghost_time time)
{
    const own_sets *published = &run->issuer.sets;
    bool has_teammate = false;
    for (size_t i = 0; i < run->members.count && published->team.count; i++) {
        const run_member *other = member_at(run, i);
        has_teammate |= ghost_wire_set_has(&published->team, other->base.id) &&
                        member_as_offered(run, other, 0, 0, time).is_teammate == YES;
    }
    for (size_t i = 0; i < run->members.count && has_teammate; i++) {
        const run_member *other = member_at(run, i);
        if (!other->count || is_uncertain(other, time) || other->states[0].aggrieved == other->live.aggrieved)
            continue;
        REQUIRE(run->subject, REQ_TEAM_3,
                same(other->live.aggrieved, known(ghost_wire_set_has(&published->aggrieved, other->base.id))),
                other->live.packet, "has a teammate, and did not publish at once that peer %u %s AGGRIEVED",
                other->base.id, other->live.aggrieved == YES ? "enters" : "leaves");
    }
}

/* ---- TEAM-4 and TEAM-5: the team radius ---- */

/* A peer has no sphere before its first move, which may have come only after the frame had advanced. */
static bool had_moved_at_opening(const knowledge *knows)
{
    if (!knows->moves || !knows->first_move)
        return false;
    for (uint32_t counter = knows->evidence.last_move; counter >= knows->first_move; counter--) {
        const played_move *move = history_move(knows->moves, counter);
        if (!move || move->number <= knows->consumed_at_opening)
            return move != NULL;
    }
    return false;
}

void team_gather(const statement_check *c, combined_facts *part)
{
    const issued_message *now = c->now;
    const statement *said = c->said;
    if (c->was_teammate == NO && !now->has_team)
        return;
    /* Grounds may be for another frame, and add to the statement's sphere. */
    peer_sphere here = said->grounds.type ? sphere_for(now->game, c->knows, &now->own) : c->sphere;
    peer_sphere before = now->opens ? sphere_for(now->game, c->knows, &now->before) : here;
    part->withdraws = both(c->was_teammate, known(!said->offered && said->withdraws));
    part->teammate_near = both(c->was_teammate, agreed(is_near(&here), is_near(&before)));
    if (!now->opens || !now->before.frame || now->peer->is_subject || now->is_pipelined)
        return;
    /* From the opening before until now, and so when that frame advanced. */
    fact lasted =
        known_if(c->knows->evidence.sets && c->knows->evidence.sets->since <= c->knows->consumed_at_opening &&
                     now->offers_since <= now->before.opened_at && now->before.opened_at != TRACE_LONG_AGO,
                 true);
    fact opponent = known(said->active && !said->just_respawned);
    part->opponent_near = all_of(both(opponent, said->was_active), before.in_team_radius,
                                 known_if(!said->offered && said->was_offered == NO, true));
    lasted = both(lasted, known_if(had_moved_at_opening(c->knows), true));
    part->teammate_behind =
        all_of(c->teammate, lasted, holds_back(now->game, c->knows, &now->before, &now->earlier));
}

void team_judge_combined(const issued_message *now)
{
    const combined_facts *all = &now->combined;
    if (!now->is_combined)
        return;
    if (all->withdraws != NO) {
        const own_frame *waiting = now->opens ? &now->before : &now->own;
        fact stalled = has_waited(now, now->is_pipelined ? &now->oldest : waiting, now->game->stall_limit);
        REQUIRE(now->peer, REQ_TEAM_4, either(opposite(both(all->withdraws, all->teammate_near)), stalled),
                now->packet,
                "message %u withdraws an offer from a teammate while teammate %u is inside the team radius "
                "at frame %u",
                now->number, all->near, now->own.frame);
    }
    if (both(all->opponent_near, all->teammate_near) == YES)
        judge_advance_near_opponent(now->peer, now->before.frame, all->teammate_behind, all->behind,
                                    now->packet);
}

void team_judge_advance(ghost_run *run, ghost_time time, const wire_ghost_message *next)
{
    const own_frame *own = oldest_frame(run->frames);
    if (!run->issuer.sets.team.count || has_stalled(run, own, time))
        return;
    bool opponent_near = false;
    ghost_peer_id behind = 0;
    for (size_t i = 0; i < run->members.count; i++) {
        const run_member *other = member_at(run, i);
        ghost_peer_id id = other->base.id;
        if (is_uncertain(other, time))
            continue;
        bool is_offered = ghost_wire_set_has(&run->issuer.sets.team, id);
        bool is_wanted = ghost_wire_set_has(&run->offers, id);
        bool is_active = lockstep_advanced_with(run, other, next) == YES;
        /* The frame may have advanced in any state since the move, so each must hold in all of them. */
        bool is_near_opponent = is_offered || !is_wanted;
        bool is_behind = is_wanted;
        for (size_t s = other->cursor_at_move; s < other->count; s++) {
            const knowledge *state = &other->states[s];
            bool is_teammate =
                is_offered && state->banned == NO && sets_offer(state->evidence.sets, run->subject->id);
            is_near_opponent &=
                is_active && !is_teammate && sphere_for(run->game, state, own).in_team_radius == YES;
            is_behind &= is_teammate && holds_subject_back(run, state, run->frames) == YES;
        }
        opponent_near |= is_near_opponent;
        behind = is_behind ? id : behind;
    }
    if (opponent_near)
        judge_advance_near_opponent(run->subject, own->frame, known(behind), behind, run->issuer.packet);
}

void team_gather_open_frame(const ghost_run *run, const statement_check *c, open_frame *frame)
{
    fact behind = c->teammate == NO ? NO : both(c->teammate, holds_subject_back(run, c->knows, run->frames));
    frame->opponent_near =
        either(frame->opponent_near,
               all_of(is_active_in_frame(c->said), opposite(c->teammate), c->sphere.in_team_radius));
    frame->teammate_behind = either(frame->teammate_behind, behind);
    if (behind == YES)
        frame->behind = c->said->about->id;
}

/* ---- TEAM-6: a bond ends at stall_limit ---- */

void team_judge_open_frame(ghost_run *run, ghost_time time, const open_frame *frame)
{
    const own_frame *own = oldest_frame(run->frames);
    if (both(frame->opponent_near, frame->teammate_behind) != YES)
        return;
    judge_held(run->subject, REQ_TEAM_5);
    if (has_stalled(run, own, time))
        OVERDUE(
            run, REQ_TEAM_6,
            "waited %s >= stall_limit %s at frame %u for the sets of teammate %u, and still offers it a bond",
            words_for_time(time - own->opened_at).text, words_for_time(run->game->stall_limit).text,
            own->frame, frame->behind);
    else
        judge_held(run->subject, REQ_TEAM_6);
}

static bool may_withdraw_for_stall(const ghost_run *run, const run_member *other, ghost_time time)
{
    const own_frame *waiting = oldest_frame(&run->at_start);
    if (!is_open(&run->at_start) || !has_stalled(run, waiting, time))
        return false;
    return other->stalled_at == time ||
           holds_subject_back(run, &other->states[other->on_time], &run->at_start) != NO;
}

/* An offer leaves the published set only as TEAM-6 allows, or as the application asks (TEAM-1). */
static void judge_offers(ghost_run *run, ghost_time time)
{
    const own_frame *waiting = oldest_frame(&run->at_start);
    const wire_set *published = &run->issuer.sets.team;
    for (size_t i = run->offers.count; i--;) {
        ghost_peer_id id = run->offers.ids[i];
        run_member *other = member_find(run, id);
        if (ghost_wire_set_has(published, id)) {
            if (other && other->stalled_at == time && run->offered_at != time &&
                sets_offer(other->live.evidence.sets, run->subject->id))
                OVERDUE(run, REQ_TEAM_6, "dropped teammate %u for stall, and still offers it a bond", id);
        } else if (!other || !other->count || other->live.member == NO || other->live.banned == YES ||
                   other->may_have_stalled) {
            ghost_wire_set_remove(&run->offers, id);
        } else if (may_withdraw_for_stall(run, other, time)) {
            other->stalled_at = time;
            judge_held(run->subject, REQ_TEAM_6);
            ghost_wire_set_remove(&run->offers, id);
        } else if (is_open(&run->at_start) && other->base.withdrawn_at == time) {
            OVERDUE(run, REQ_TEAM_6,
                    "withdrew its offer from peer %u unasked after a wait of %s at frame %u; stall_limit is "
                    "%s, and ends only the bonds that hold the frame up",
                    id, words_for_time(time - waiting->opened_at).text, waiting->frame,
                    words_for_time(run->game->stall_limit).text);
            ghost_wire_set_remove(&run->offers, id);
        }
    }
    if (!ghost_wire_sets_equal(published, &run->offers))
        OVERDUE(run, REQ_TEAM_1, "its application offers a bond to %s, and its newest message to %s",
                words_for_set(&run->offers).text, words_for_set(published).text);
}

void team_judge_publishing(ghost_run *run, ghost_time time)
{
    judge_offers(run, time);
    judge_aggrieved_published(run, time);
}

/* ---- TEAM-8: the capability ---- */

/* A capture does not show that a peer without it claims the level. */
void team_judge_status(const trace_datagram *d, const trace_signal *signal)
{
    const wire_status_record *status = signal->status;
    bool has_capability = status->capabilities & WIRE_CAN_TEAMS;
    if (signal->is_new && status->plays_ghost && (has_capability || d->sender->supports_teams))
        JUDGE_REQUIRE(d->sender, REQ_TEAM_8, has_capability, 0,
                      "its STATUS %" PRIu32 " lacks the teams capability", status->serial);
}
