/* spec/ghost.md, "Catching up". CATCHUP-5 is advice to the application, and has no rule. */
#include "ghost/sections.h"

#include <inttypes.h>

/* CATCHUP-2 in plain AS, and CATCHUP-3. */
void catchup_judge_message(const issued_message *now)
{
    if (!now->opens)
        return;
    if (now->game->mode == GHOST_MODE_PLAIN_AS && now->before.frame)
        REQUIRE(now->peer, REQ_CATCHUP_2, known(!skips_frames(now)), now->packet,
                "skipped from frame %u to %u; plain AS has no catching up", now->before.frame,
                now->own.frame);
    int64_t limit = frame_limit(now->game, now->game_time);
    REQUIRE(now->peer, REQ_CATCHUP_3, known_if(now->game_time >= 0, now->own.frame <= limit), now->packet,
            "opened frame %u at game time %s, when its frame limit is %" PRId64, now->own.frame,
            words_for_time(now->game_time).text, limit);
}

/* CATCHUP-3: the move is held until the limit allows it, and no longer. */
bool catchup_judge_held_move(ghost_run *run, ghost_time time)
{
    uint32_t last = newest_frame(run->frames)->frame;
    if (last >= frame_limit(run->game, time)) {
        run->was_held_back = true;
        judge_held(run->subject, REQ_CATCHUP_3);
    } else if (run->was_held_back) {
        OVERDUE(run, REQ_CATCHUP_3,
                "still holds its move at game time %s, when its frame limit allows frame %u",
                words_for_time(time).text, last + 1);
    }
    return run->was_held_back;
}

/* The frame is chosen before the opening's respawns and boots. */
static fact was_active_at_choice(const statement_check *c)
{
    const statement *said = c->said;
    if (said->just_respawned)
        return NO;
    if (said->active)
        return c->now->in_sequence ? YES : MAYBE;
    if (drops_for(said, GHOST_REASON_PROFILE))
        return YES;
    return said->just_dropped || !c->now->in_sequence ? MAYBE : NO;
}

/* Whether the other has a say in which frames are clear. */
static fact counts_for_clear(const statement_check *c)
{
    return both(was_active_at_choice(c), c->now->is_pipelined ? plays_with(c->knows, c->now->peer->id) : YES);
}

static words clock_against_time(const statement_check *c)
{
    const ghost_game *game = c->now->game;
    return words_of("its clock is %u, and racing starts above %" PRId64, c->knows->evidence.clock,
                    racing_limit(game, c->now->game_time) / game->frame_period);
}

/* CATCHUP-4, for a drop that is made; and CATCHUP-2, for the frames that one peer leaves clear. */
void catchup_judge_statement(statement_check *c)
{
    const issued_message *now = c->now;
    if (drops_for(c->said, GHOST_REASON_CLOCK))
        EXPECT(c, REQ_CATCHUP_4, YES, either(c->racing, c->sphere.out_of_reach),
               "peer %u dropped for its clock at frame %u, though it is neither racing nor out of reach: %s",
               c->other, c->said->grounds.frame, clock_against_time(c).text);
    else if (c->said->active && c->knows->is_known &&
             c->knows->evidence.clock > (uint64_t)now->own.frame + 1 &&
             either(c->racing, c->sphere.out_of_reach) == NO)
        check_note(c, REQ_CATCHUP_4, YES);
    if (skips_frames(now))
        EXPECT(c, REQ_CATCHUP_2, counts_for_clear(c),
               leaves_clear(now->game, c->knows, &now->own, now->before.frame + 1),
               "skipped from frame %u to %u, though active peer %u does not leave all those frames clear; %s",
               now->before.frame, now->own.frame, c->other,
               words_for_sphere(now->game, &c->sphere, now->own.frame).text);
}

static void gather_clock(const statement_check *c, combined_facts *part)
{
    const issued_message *now = c->now;
    fact counts = all_of(c->knows->member, opposite(c->knows->banned), opposite(c->racing));
    if (now->first != YES)
        counts = either(was_active_at_choice(c), respawn_is_candidate(c));
    part->reaches = both(counts, clock_reaches(c->knows, now->own.frame));
    part->reaches_next = both(counts, clock_reaches(c->knows, (uint64_t)now->own.frame + 1));
    if (counts == YES && c->knows->is_known)
        part->highest_clock = c->knows->evidence.clock;
}

void catchup_gather(const statement_check *c, combined_facts *part)
{
    const issued_message *now = c->now;
    if (!now->opens)
        return;
    /* A run knows the due frame. In a capture any member may have made a frame due. */
    if (!now->is_pipelined)
        gather_clock(c, part);
    else if (!now->peer->is_subject)
        part->reaches = c->said->banned ? MAYBE : clock_reaches(c->knows, now->own.frame);
    fact counts = counts_for_clear(c);
    if (counts != NO && now->own.frame < UINT32_MAX) {
        own_frame next = now->own;
        next.frame++;
        part->next_is_clear =
            either(opposite(counts), leaves_clear(now->game, c->knows, &next, now->before.frame + 1));
    }
}

words catchup_target(const issued_message *now)
{
    const combined_facts *all = &now->combined;
    if (now->is_pipelined && now->peer->is_subject)
        return words_of("the due frame is %u", all->highest_clock);
    if (now->is_pipelined)
        return words_of("game time %s makes frame %" PRId64 " due%s", words_for_time(now->game_time).text,
                        now->game_time / now->game->frame_period,
                        all->reaches == NO ? ", and no member's clock is that high" : "");
    if (!all->leader)
        return words_of("no peer's clock that counts is that high");
    return words_of("the highest clock that counts is %u, of peer %u", all->highest_clock, all->leader);
}

fact catchup_could_go_on(const issued_message *now)
{
    return both(now->combined.reaches_next,
                known_if(now->game_time >= 0, now->own.frame < frame_limit(now->game, now->game_time)));
}

/* CATCHUP-1, and CATCHUP-2 for the target. */
void catchup_judge_combined(const issued_message *now)
{
    const combined_facts *all = &now->combined;
    if (!now->opens || !now->is_combined || now->first == YES || !now->before.frame ||
        now->game->mode == GHOST_MODE_PLAIN_AS)
        return;
    uint32_t frame = now->own.frame;
    if (skips_frames(now))
        REQUIRE(now->peer, REQ_CATCHUP_2, all->reaches, now->packet,
                "skipped from frame %u to %u, past the target: %s", now->before.frame, frame,
                catchup_target(now).text);
    else if (all->reaches_next == YES)
        judge_held(now->peer, REQ_CATCHUP_2);
    if (skips_frames(now) || all->reaches_next != NO)
        REQUIRE(now->peer, REQ_CATCHUP_1, opposite(both(catchup_could_go_on(now), all->next_is_clear)),
                now->packet, "opened frame %u after frame %u, though every frame up to %u is clear and %s",
                frame, now->before.frame, frame + 1, catchup_target(now).text);
}

/* CATCHUP-4, for a drop that is not made. */
bool catchup_find_due_drop(const statement_check *c, due_drop *due)
{
    due->rule = REQ_CATCHUP_4;
    if (c->racing == YES) {
        due->undone =
            words_of("peer %u is racing and still active: %s", c->other, clock_against_time(c).text);
        return true;
    }
    if (c->sphere.out_of_reach != YES)
        return false;
    /* Between frames the drop would be for the next one. */
    own_frame next = c->said->own;
    next.frame += next.frame < UINT32_MAX;
    if (!c->now->peer->is_subject && sphere_for(c->now->game, c->knows, &next).out_of_reach != YES)
        return false;
    due->undone =
        words_of("peer %u is out of reach and still active: it has over %u moves for frame %u and later",
                 c->other, MOST_MOVES_AHEAD, c->said->own.frame);
    return true;
}
