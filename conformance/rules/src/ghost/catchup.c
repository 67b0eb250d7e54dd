/* spec/ghost.md, "Catching up", and the first frame of RESPAWN-3. */
#include "ghost/rules.h"

#include <inttypes.h>

static bool skips(const moment *now)
{
    return now->opens && now->before.frame && now->own.frame - now->before.frame > 1;
}

void catchup_judge_message(const moment *now)
{
    if (!now->opens)
        return;
    if (now->game->mode == GHOST_MODE_PLAIN_AS && now->before.frame)
        REQUIRE(now->peer, REQ_CATCHUP_2, known(!skips(now)), now->packet,
                "skipped from frame %u to %u; plain AS has no catching up", now->before.frame,
                now->own.frame);
    int64_t limit = frame_limit(now->game, now->game_time);
    REQUIRE(now->peer, REQ_CATCHUP_3, known_if(now->game_time >= 0, now->own.frame <= limit), now->packet,
            "opened frame %u at game time %s, when its frame limit is %" PRId64, now->own.frame,
            words_for_time(now->game_time).text, limit);
}

/* The frame is chosen before the opening's respawns and boots. */
static fact was_active_at_choice(const trial *t)
{
    const claim *said = t->said;
    if (said->just_respawned)
        return NO;
    if (said->active)
        return t->now->linked ? YES : MAYBE;
    if (drops_for(said, GHOST_REASON_PROFILE))
        return YES;
    return said->just_dropped || !t->now->linked ? MAYBE : NO;
}

static words clock_against_time(const trial *t)
{
    const ghost_game *game = t->now->game;
    return words_of("its clock is %u, and racing starts above %" PRId64, t->seen->evidence.clock,
                    racing_limit(game, t->now->game_time) / game->frame_period);
}

void catchup_judge_claim(trial *t)
{
    const moment *now = t->now;
    if (drops_for(t->said, GHOST_REASON_CLOCK))
        EXPECT(t, REQ_CATCHUP_4, YES, either(t->racing, t->view.out_of_reach),
               "peer %u dropped for its clock at frame %u, though it is neither racing nor out of reach: %s",
               t->other, t->said->grounds.frame, clock_against_time(t).text);
    else if (t->said->active && t->seen->is_known && t->seen->evidence.clock > (uint64_t)now->own.frame + 1 &&
             either(t->racing, t->view.out_of_reach) == NO)
        trial_note(t, REQ_CATCHUP_4, YES);
    if (skips(now))
        EXPECT(t, REQ_CATCHUP_2, was_active_at_choice(t),
               leaves_clear(now->game, t->seen, &now->own, now->before.frame + 1),
               "skipped from frame %u to %u, though active peer %u does not leave all those frames clear; %s",
               now->before.frame, now->own.frame, t->other,
               words_for_sphere(now->game, &t->view, now->own.frame).text);
}

void catchup_survey(const trial *t, survey *part)
{
    const moment *now = t->now;
    if (!now->opens)
        return;
    fact active = was_active_at_choice(t);
    fact counts = all_of(t->seen->member, opposite(t->seen->banned), opposite(t->racing));
    if (now->first != YES)
        counts = either(active, respawn_is_candidate(t, agreed(t->bound, t->was_bound), now->first));
    part->reaches = both(counts, clock_reaches(t->seen, now->own.frame));
    part->reaches_next = both(counts, clock_reaches(t->seen, (uint64_t)now->own.frame + 1));
    if (counts == YES && t->seen->is_known)
        part->highest_clock = t->seen->evidence.clock;
    if (active != NO && now->own.frame < UINT32_MAX) {
        stance next = now->own;
        next.frame++;
        part->next_is_clear =
            either(opposite(active), leaves_clear(now->game, t->seen, &next, now->before.frame + 1));
    }
}

static words highest(const survey *all)
{
    if (!all->leader)
        return words_of("no peer's clock that counts is that high");
    return words_of("the highest clock that counts is %u, of peer %u", all->highest_clock, all->leader);
}

void catchup_conclude(const moment *now)
{
    const survey *all = &now->survey;
    if (!now->opens || !now->is_surveyed)
        return;
    uint32_t frame = now->own.frame;
    fact below_limit = known_if(now->game_time >= 0, frame < frame_limit(now->game, now->game_time));
    fact could_go_on = both(all->reaches_next, below_limit);
    if (now->first == YES) {
        REQUIRE(now->peer, REQ_RESPAWN_3,
                both(opposite(could_go_on), either(known(frame == 1), all->reaches)), now->packet,
                "its first frame is %u; %s", frame, highest(all).text);
        return;
    }
    if (!now->before.frame || now->game->mode == GHOST_MODE_PLAIN_AS)
        return;
    if (skips(now))
        REQUIRE(now->peer, REQ_CATCHUP_2, all->reaches, now->packet,
                "skipped from frame %u to %u, past the target: %s", now->before.frame, frame,
                highest(all).text);
    else if (all->reaches_next == YES)
        judge_held(now->peer, REQ_CATCHUP_2);
    if (skips(now) || all->reaches_next != NO)
        REQUIRE(now->peer, REQ_CATCHUP_1, opposite(both(could_go_on, all->next_is_clear)), now->packet,
                "opened frame %u after frame %u, though every frame up to %u is clear and %s", frame,
                now->before.frame, frame + 1, highest(all).text);
}

bool catchup_find_duty(const trial *t, duty *owed)
{
    owed->rule = REQ_CATCHUP_4;
    if (t->racing == YES) {
        owed->undone =
            words_of("peer %u is racing and still active: %s", t->other, clock_against_time(t).text);
        return true;
    }
    if (t->view.out_of_reach != YES)
        return false;
    /* Between frames the drop would be for the next one. */
    stance next = t->said->own;
    next.frame += next.frame < UINT32_MAX;
    if (!t->now->peer->is_subject && look_at(t->now->game, t->seen, &next).out_of_reach != YES)
        return false;
    owed->undone =
        words_of("peer %u is out of reach and still active: it has over %u moves for frame %u and later",
                 t->other, MOST_MOVES_AHEAD, t->said->own.frame);
    return true;
}
