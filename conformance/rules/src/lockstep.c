/* spec/ghost.md, "Lockstep". */
#include "ghost/sections.h"

/* LOCKSTEP-6 and LOCKSTEP-7; and LOCKSTEP-4, for an opening with the last move still hidden. */
void lockstep_judge_message(const issuer_state *issuer, const issued_message *now,
                            const wire_ghost_message *ghost)
{
    if (now->salt_is_new != MAYBE)
        REQUIRE(now->peer, REQ_LOCKSTEP_7, now->salt_is_new, 0,
                "the REVEAL for frame %u has the salt of an earlier commitment", now->revealed.frame);
    if (!ghost->play || ghost->pipelined)
        return;
    const past_message *before = history_message(issuer->past, now->number - 1);
    const past_message *own = history_message(issuer->past, now->number);
    commitment oldest = before && own ? before->after.pending : (commitment){.is_pending = MAYBE};
    if (ghost->play != WIRE_REVEAL) {
        if (oldest.is_pending == YES)
            judge_violated(now->peer, REQ_LOCKSTEP_6, issuer->packet,
                           "the COMMIT for frame %u is followed by a %s for frame %u, not by its REVEAL",
                           oldest.frame, ghost_wire_field_name(ghost->play), ghost->frame);
        if (oldest.is_pending == YES && now->opens)
            judge_violated(now->peer, REQ_LOCKSTEP_4, issuer->packet,
                           "opened frame %u without having issued its move for frame %u", ghost->frame,
                           oldest.frame);
        return;
    }
    if (oldest.is_pending != YES)
        REQUIRE(now->peer, REQ_LOCKSTEP_6, oldest.is_pending, issuer->packet,
                "the REVEAL for frame %u follows no COMMIT", ghost->frame);
    else
        REQUIRE(now->peer, REQ_LOCKSTEP_6,
                known(oldest.frame == ghost->frame && same_hash(&oldest.hash, &own->hash)), issuer->packet,
                "the REVEAL for frame %u does not hash to the COMMIT for frame %u", ghost->frame,
                oldest.frame);
}

/* LOCKSTEP-4, from the message that shows an advance. A sphere only shrinks as moves arrive, so a peer that
 * is awaited now was awaited when the frame advanced. */
static void judge_frame_passed(statement_check *c)
{
    const issued_message *now = c->now;
    const statement *said = c->said;
    fact was_kept = known(said->active ? !said->just_respawned : drops_for(said, GHOST_REASON_PROFILE));
    if (now->is_pipelined)
        was_kept = both(known(said->active), is_active_in(said->active_from, now->passed.frame));
    if (was_kept == NO || (!now->is_pipelined && c->sphere.in_team_radius == NO))
        return;
    peer_sphere sphere = sphere_for(now->game, c->knows, &now->passed);
    EXPECT(c, REQ_LOCKSTEP_4, all_of(was_kept, said->was_active, sphere.meets), sphere.done,
           "%s frame %u while it still awaited the move of peer %u for frame %u; that peer is active, %s",
           now->is_pipelined ? "advanced" : "opened", now->is_pipelined ? now->passed.frame : now->own.frame,
           c->other, now->passed.frame, words_for_distance(now->game, &sphere).text);
}

/* LOCKSTEP-2. A sphere grows as fast as a peer moves, so one that is awaited and has not answered a frame is
 * the same in each later one: it is enough to test the newest that is revealed. */
static void judge_reveal(statement_check *c)
{
    const issued_message *now = c->now;
    peer_sphere sphere = now->is_pipelined ? sphere_for(now->game, c->knows, &now->revealed) : c->sphere;
    EXPECT(c, REQ_LOCKSTEP_2, both(is_active_in(c->said->active_from, now->revealed.frame), sphere.meets),
           sphere.answered,
           "revealed its move for frame %u before peer %u had answered; that peer is active, %s",
           now->revealed.frame, c->other, words_for_distance(now->game, &sphere).text);
}

/* And LOCKSTEP-1, or PIPELINE-8. */
void lockstep_judge_statement(statement_check *c)
{
    const issued_message *now = c->now;
    if (now->passed.frame)
        judge_frame_passed(c);
    if (c->said->active && now->revealed.frame)
        judge_reveal(c);
    if (c->said->active && now->opens)
        EXPECT(
            c, now->is_pipelined ? REQ_PIPELINE_8 : REQ_LOCKSTEP_1, c->sphere.meets,
            either(c->sphere.answered, known(now->play == WIRE_COMMIT)),
            "opened frame %u with a MOVE, not a COMMIT, before peer %u had answered; that peer is active, %s",
            now->own.frame, c->other, words_for_distance(now->game, &c->sphere).text);
}

/* For a capture. The answer was consumed no later than the newest message of that peer. */
void lockstep_gather(const statement_check *c, combined_facts *part)
{
    const statement *said = c->said;
    if (c->now->play != WIRE_REVEAL || (!said->active && said->was_active == NO))
        return;
    if (said->has_echo && (said->active || c->sphere.answered == YES))
        part->freed_at = c->now->time - said->echo.held;
    else if (!said->active || c->sphere.in_team_radius != NO)
        part->freed_at = c->now->time;
    else
        part->freed_at = c->knows->echoable_at.high;
}

/* LOCKSTEP-3. The deadline is a time by which every awaited peer had answered. */
static void judge_reveal_time(trace_peer *peer, uint32_t frame, timed_duty reveal, uint64_t packet)
{
    REQUIRE_IN_TIME(peer, REQ_LOCKSTEP_3, reveal, packet,
                    "had not revealed its move for frame %u %s after every awaited peer had answered", frame,
                    words_for_time(reveal.now - reveal.deadline).text);
}

/* A REVEAL bounds that time from above. A run has been judged as the time passed, and alone shows LOCKSTEP-5.
 */
void lockstep_judge_combined(const issued_message *now)
{
    if (now->play != WIRE_REVEAL)
        return;
    bool is_bounded = now->own.opened_at != TRACE_LONG_AGO;
    ghost_time due = now->own.opened_at;
    if (now->peer->is_subject)
        due = now->time;
    else if (now->is_combined && now->in_sequence)
        due = max_of(max_of(now->combined.freed_at, due), now->time_before);
    else
        is_bounded &= now->time - due <= TRACE_SLACK;
    if (!now->peer->is_subject)
        judge_undecidable(now->peer, REQ_LOCKSTEP_5);
    /* On a real clock, within the slack is at once. */
    if (is_bounded)
        judge_reveal_time(now->peer, now->own.frame,
                          (timed_duty){now->time - due <= TRACE_SLACK ? now->time : due, now->time, true},
                          now->packet);
    else
        judge_undecidable(now->peer, REQ_LOCKSTEP_3);
}

/* LOCKSTEP-2 to LOCKSTEP-5, while a frame of a run stays open. */
void lockstep_judge_open_frame(ghost_run *run, ghost_time time, const open_frame *frame)
{
    uint32_t number = oldest_frame(run->frames)->frame;
    bool is_plain = !run->frames->flight;
    bool has_moved = is_plain ? !lacks_own_move(run->frames) : run->frames->moved >= number;
    if (is_plain && !has_moved && frame->unanswered == NO)
        judge_reveal_time(run->subject, number, (timed_duty){time, time, false}, run->issuer.packet);
    else if (is_plain && !has_moved)
        tally_fact(run->subject, REQ_LOCKSTEP_2, frame->unanswered);
    else if (has_moved && either(frame->awaited, both(frame->opponent_near, frame->teammate_behind)) == NO)
        OVERDUE(run, REQ_LOCKSTEP_5,
                "has not advanced frame %u, though it has issued its move and nobody is awaited", number);
    if (frame->awaited == YES)
        judge_held(run->subject, REQ_LOCKSTEP_4);
}

fact lockstep_advanced_with(const ghost_run *run, const run_member *other, const wire_ghost_message *next)
{
    uint32_t frame = oldest_frame(run->frames)->frame;
    const wire_grounds *change = next ? ghost_wire_grounds_for(next, other->base.id) : NULL;
    return both(known(ghost_wire_set_has(&run->issuer.sets.active, other->base.id) &&
                      (!change || change->type != WIRE_DROP || change->frame > frame)),
                is_active_in(other->base.active_from, frame));
}

static fact is_what_it_holds(const trace *traffic, const ghost_move *given, fact has_move,
                             const played_move *move)
{
    if (has_move != YES || !given)
        return same(has_move, known(given));
    return known(is_same_place(move->position, given->position) &&
                 move->data == trace_digest(traffic, (wire_bytes){given->data, given->data_size}));
}

/* LOCKSTEP-4 and LOCKSTEP-5, for one member as a frame advances. `given` is its move, or NULL. */
static void judge_move_given(ghost_run *run, const run_member *other, bool is_active, const ghost_move *given)
{
    const own_frame *own = oldest_frame(run->frames);
    unsigned id = other->base.id;
    peer_sphere sphere = {0};
    fact always_awaited = YES;
    fact is_right = NO;
    fact has_move = NO;
    for (size_t i = other->cursor_at_move; i < other->count; i++) {
        const played_move *move = NULL;
        sphere = sphere_for(run->game, &other->states[i], own);
        has_move = is_active ? holds_move_for(&other->states[i], own->frame, &move) : NO;
        fact awaited = both(known(is_active), is_awaited(&sphere));
        always_awaited = both(always_awaited, awaited);
        is_right = either(is_right, both(opposite(awaited),
                                         is_what_it_holds(run->subject->game->trace, given, has_move, move)));
    }
    if (always_awaited == YES) {
        judge_violated(run->subject, REQ_LOCKSTEP_4, run->issuer.packet,
                       "advanced frame %u while it awaited peer %u, which is active, %s", own->frame, id,
                       words_for_distance(run->game, &sphere).text);
        return;
    }
    if (is_active && sphere.meets == YES)
        judge_held(run->subject, REQ_LOCKSTEP_4);
    if (is_right != NO)
        return;
    const char *fault = "that is not the one it holds";
    if (!is_active)
        fault = "which is not active";
    else if (has_move == NO)
        fault = "though it holds none for that frame";
    if (given)
        judge_violated(run->subject, REQ_LOCKSTEP_5, run->issuer.packet,
                       "gave the application, for frame %u, a move of peer %u %s", own->frame, id, fault);
    else
        judge_violated(run->subject, REQ_LOCKSTEP_5, run->issuer.packet,
                       "did not give the application the move of active peer %u for frame %u", id,
                       own->frame);
}

void lockstep_judge_advance(ghost_run *run, ghost_time time, ghost_time wait, const ghost_event *told,
                            const wire_ghost_message *next)
{
    const own_frame *own = oldest_frame(run->frames);
    if (lacks_own_move(run->frames) && own->opened_at != TRACE_LONG_AGO)
        judge_violated(run->subject, REQ_LOCKSTEP_4, run->issuer.packet,
                       "advanced frame %u before it had issued its own move", own->frame);
    if (told->frame > own->frame && flown_at(run->frames->flight, told->frame))
        judge_violated(run->subject, REQ_PIPELINE_6, run->issuer.packet, "advanced frame %u before frame %u",
                       told->frame, own->frame);
    REQUIRE(run->subject, REQ_LOCKSTEP_5,
            known(told->frame == own->frame && (wait < 0 || told->wait == wait)), run->issuer.packet,
            "frame %u advanced after a wait of %s; the application was told frame %u and %s", own->frame,
            words_for_time(wait).text, told->frame, words_for_time(told->wait).text);
    size_t accounted = 0;
    for (size_t i = 0; i < run->members.count; i++) {
        const run_member *other = member_at(run, i);
        const ghost_move *given = NULL;
        for (size_t m = 0; m < told->move_count; m++)
            given = told->moves[m].peer == other->base.id ? &told->moves[m] : given;
        accounted += given != NULL;
        fact is_active = lockstep_advanced_with(run, other, next);
        if (!is_uncertain(other, time) && is_active != MAYBE)
            judge_move_given(run, other, is_active == YES, given);
    }
    if (accounted != told->move_count)
        judge_violated(run->subject, REQ_LOCKSTEP_5, run->issuer.packet,
                       "gave the application a move for frame %u twice, or from a peer that is no member",
                       own->frame);
}

void lockstep_judge_advance_untold(ghost_run *run, const wire_ghost_message *ghost)
{
    judge_violated(run->subject, REQ_LOCKSTEP_5, run->issuer.packet,
                   "opened frame %u, and never told the application that frame %u had advanced", ghost->frame,
                   newest_frame(run->frames)->frame);
}

void lockstep_judge_stray_event(ghost_run *run, const ghost_event *told)
{
    judge_violated(run->subject, REQ_LOCKSTEP_4, 0,
                   "told the application that frame %u advanced, though it had issued no move for it",
                   told->frame);
}
