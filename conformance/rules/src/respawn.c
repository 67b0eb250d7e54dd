/* spec/ghost.md, "Joining and respawning". RESPAWN-5 is advice to the application, and has no rule. */
#include "ghost/sections.h"

fact respawn_is_candidate(const statement_check *c)
{
    fact bound = agreed(c->bound, c->was_bound);
    fact will_do = either(c->profile.fast, either(both(c->profile.young, c->now->first),
                                                  both(bound, opposite(c->profile.stale))));
    fact is_sound = all_of(c->knows->member, opposite(c->knows->banned), opposite(c->racing));
    return all_of(is_sound, c->sphere.has_sphere, will_do);
}

fact respawn_is_fit(const statement_check *c)
{
    if (c->now->is_pipelined)
        return pipeline_is_fit(c);
    return all_of(opposite(c->sphere.out_of_reach), opposite(c->sphere.in_boot_radius),
                  respawn_is_candidate(c));
}

static const char *why_unfit(const statement_check *c)
{
    if (c->knows->member == NO)
        return "it is not a member";
    if (c->knows->banned == YES)
        return "it is banned";
    if (c->racing == YES)
        return "its clock is racing";
    if (c->sphere.has_sphere == NO)
        return "it has no sphere";
    if (c->sphere.out_of_reach == YES)
        return "it is out of reach";
    if (c->now->is_pipelined && c->now->game->rejoin_after)
        return "its profile is not fast";
    return c->sphere.in_boot_radius == YES ? "it is inside the boot radius" : "its profile is not fast";
}

/* RESPAWN-2 */
static void judge_respawn(statement_check *c)
{
    const issued_message *now = c->now;
    uint32_t frame = c->said->grounds.frame;
    fact fit = respawn_is_fit(c);
    if (!now->opens && frame <= now->own.frame) {
        EXPECT(c, REQ_RESPAWN_2, YES, NO, "peer %u respawned at frame %u by message %u, outside an opening",
               c->other, frame, now->number);
        return;
    }
    bool by_pipeline = pipeline_decides_fitness(c);
    EXPECT(c, by_pipeline ? REQ_PIPELINE_13 : REQ_RESPAWN_2, YES, fit, "%s; %s; peer %u respawned though %s",
           words_for_profile(now->peer, &c->profile).text,
           words_for_sphere(now->game, &c->sphere, frame).text, c->other,
           by_pipeline ? pipeline_why_unfit(c).text : why_unfit(c));
    if (fit != NO)
        check_note(c, now->first == YES ? REQ_RESPAWN_3 : REQ_RESPAWN_1, YES);
    if (fit != NO && now->is_pipelined)
        check_note(c, REQ_PIPELINE_13, YES);
}

void respawn_judge_no_opening(const issuer_state *issuer)
{
    judge_violated(issuer->peer, REQ_RESPAWN_2, issuer->packet,
                   "respawned a peer for frame %u, and did not open that frame at that time",
                   issuer->announced);
}

/* RESPAWN-1, or at the first opening RESPAWN-3. */
void respawn_judge_statement(statement_check *c)
{
    const statement *said = c->said;
    if (said->grounds.type == WIRE_RESPAWN) {
        judge_respawn(c);
        return;
    }
    if (said->active || !c->now->opens || said->grounds.type == WIRE_DROP)
        return;
    fact fit = respawn_is_fit(c);
    requirement_id rule = c->now->first == YES ? REQ_RESPAWN_3 : REQ_RESPAWN_1;
    EXPECT(c, pipeline_decides_fitness(c) ? REQ_PIPELINE_13 : rule, both(fit, opposite(team_bars(c))), NO,
           "%s; %s; peer %u is fit and still inactive", words_for_profile(c->now->peer, &c->profile).text,
           words_for_sphere(c->now->game, &c->sphere, said->own.frame).text, c->other);
    if (fit == NO && c->knows->is_known && c->knows->member == YES)
        check_note(c, pipeline_decides_fitness(c) ? REQ_PIPELINE_13 : REQ_RESPAWN_2, YES);
}

/* RESPAWN-3: the first frame. */
void respawn_judge_combined(const issued_message *now)
{
    if (now->opens && now->is_combined && now->first == YES)
        REQUIRE(now->peer, REQ_RESPAWN_3,
                both(opposite(catchup_could_go_on(now)),
                     either(known(now->own.frame == 1), now->combined.reaches)),
                now->packet, "its first frame is %u; %s", now->own.frame, catchup_target(now).text);
}

/* ---- RESPAWN-4: when a submitted move is opened. A capture shows only a first frame that is early ---- */

static void require_ready(const issued_message *now, bool is_ready, ghost_time waited)
{
    REQUIRE(now->peer, REQ_RESPAWN_4, known(is_ready || waited >= SECOND), now->packet,
            "opened its first frame %s after its WELCOME, before it had consumed a Ghost message from every "
            "member",
            words_for_time(waited).text);
}

void respawn_judge_message(const issued_message *now)
{
    const joiner_notes *joiner = &notes_of(now->peer)->joiner;
    if (now->opens && now->number <= joiner->unready_up_to && now->first == YES)
        require_ready(now, false, wire_signed((uint32_t)now->time - joiner->welcomed_at));
}

void respawn_judge_opening(ghost_run *run, const issued_message *now)
{
    if (now->first == YES)
        require_ready(now, run->may_be_ready, now->time - run->subject->joined_at);
    else
        judge_held(now->peer, REQ_RESPAWN_4);
}

void respawn_judge_lawful_step(ghost_run *run, const trace_command *move)
{
    if (move->rejected && !run->submitted_count)
        judge_violated(run->subject, REQ_RESPAWN_4, 0, "refused a lawful move from its application, %s",
                       run->has_position ? words_for_step(run->game, run->position, move->point).text
                                         : "its first");
}

void respawn_judge_held_move(ghost_run *run, ghost_time time)
{
    uint32_t last = newest_frame(run->frames)->frame;
    if (!last && !run->is_ready && time - run->subject->joined_at < SECOND) {
        judge_held(run->subject, REQ_RESPAWN_4);
    } else if (run->frames->flight) {
        pipeline_judge_held_move(run, time);
    } else if (!catchup_judge_held_move(run, time)) {
        OVERDUE(run, REQ_RESPAWN_4, "has not opened a frame for the submitted move, though %s",
                last            ? words_of("frame %u has advanced", last).text
                : run->is_ready ? "it has consumed a Ghost message from every member"
                                : "1 s has passed since its WELCOME");
    }
}
