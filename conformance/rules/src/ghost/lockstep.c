/* spec/ghost.md, "Lockstep". What the application is given, LOCKSTEP-5, shows only to a witness. */
#include "ghost/rules.h"

#include <string.h>

static void judge_salt(course *run, const moment *now, const uint8_t *salt)
{
    uint64_t halves[2];
    memcpy(halves, salt, sizeof halves);
    uint64_t folded = halves[0] * UINT64_C(0x9e3779b97f4a7c15) + halves[1];
    bool is_new = true;
    for (size_t i = 0; i < SALTS_KEPT && i < run->salts_seen; i++)
        is_new &= run->salts[i] != folded;
    if (run->salts_seen)
        REQUIRE(run->peer, REQ_LOCKSTEP_7, known(is_new), 0,
                "the REVEAL for frame %u has the salt of an earlier commitment", now->own.frame);
    run->salts[run->salts_seen++ % SALTS_KEPT] = folded;
}

void lockstep_judge_message(course *run, const moment *now, const wire_ghost_message *ghost)
{
    if (!ghost->play)
        return;
    const record *before = history_record(run->past, now->number - 1);
    const record *own = history_record(run->past, now->number);
    fact pending = before && own ? before->after.pending : MAYBE;
    if (ghost->play != WIRE_REVEAL) {
        if (pending == YES)
            judge_violated(run->peer, REQ_LOCKSTEP_6, run->packet,
                           "the COMMIT for frame %u is followed by a %s for frame %u, not by its REVEAL",
                           before->after.clock, ghost_wire_field_name(ghost->play), ghost->frame);
        if (pending == YES && now->opens)
            judge_violated(run->peer, REQ_LOCKSTEP_4, run->packet,
                           "opened frame %u without having issued its move for frame %u", ghost->frame,
                           before->after.clock);
        return;
    }
    judge_salt(run, now, ghost->salt);
    if (pending != YES)
        REQUIRE(run->peer, REQ_LOCKSTEP_6, pending, run->packet, "the REVEAL for frame %u follows no COMMIT",
                ghost->frame);
    else
        REQUIRE(run->peer, REQ_LOCKSTEP_6,
                known(before->after.clock == ghost->frame && before->after.commitment == own->digest),
                run->packet, "the REVEAL for frame %u does not hash to the COMMIT for frame %u", ghost->frame,
                before->after.clock);
}

/* A sphere only shrinks as moves arrive, so a peer that is awaited now was awaited when the frame advanced.
 */
static void judge_frame_before(trial *t)
{
    const moment *now = t->now;
    const claim *said = t->said;
    bool was_kept = said->active ? !said->just_respawned : drops_for(said, GHOST_REASON_PROFILE);
    if (!was_kept || !now->before.frame || t->view.in_team_radius == NO)
        return;
    look view = look_at(now->game, t->seen, &now->before);
    EXPECT(t, REQ_LOCKSTEP_4, both(said->was_active, view.meets), view.done,
           "opened frame %u while it still awaited the move of peer %u for frame %u; that peer is active, %s",
           now->own.frame, t->other, now->before.frame, words_for_distance(now->game, &view).text);
}

void lockstep_judge_claim(trial *t)
{
    const moment *now = t->now;
    if (now->opens)
        judge_frame_before(t);
    if (!t->said->active || !now->play || t->view.meets == NO)
        return;
    if (now->play == WIRE_REVEAL)
        EXPECT(t, REQ_LOCKSTEP_2, t->view.meets, t->view.answered,
               "revealed its move for frame %u before peer %u had answered; that peer is active, %s",
               now->own.frame, t->other, words_for_distance(now->game, &t->view).text);
    else if (now->opens)
        EXPECT(
            t, REQ_LOCKSTEP_1, t->view.meets, either(t->view.answered, known(now->play == WIRE_COMMIT)),
            "opened frame %u with a MOVE, not a COMMIT, before peer %u had answered; that peer is active, %s",
            now->own.frame, t->other, words_for_distance(now->game, &t->view).text);
}

/* For a capture. The answer was consumed no later than the newest message of that peer. */
void lockstep_survey(const trial *t, survey *part)
{
    const claim *said = t->said;
    if (t->now->play != WIRE_REVEAL || (!said->active && said->was_active == NO))
        return;
    if (said->has_echo && (said->active || t->view.answered == YES))
        part->freed_at = t->now->time - said->echo.held;
    else if (!said->active || t->view.in_team_radius != NO)
        part->freed_at = t->now->time;
    else
        part->freed_at = t->seen->echoable_at.high;
}

void lockstep_conclude(const moment *now)
{
    if (now->play != WIRE_REVEAL || now->peer->is_subject)
        return;
    judge_undecidable(now->peer, REQ_LOCKSTEP_5);
    ghost_time due = max_of(max_of(now->survey.freed_at, now->own.opened_at), now->time_before);
    fact holds = MAYBE;
    if (now->is_surveyed && now->linked && now->own.opened_at != TRACE_LONG_AGO)
        holds = trace_plainly_late(now->peer, due, now->time - 1)
                    ? NO
                    : known_if(now->time - due <= TRACE_SLACK, true);
    else if (now->own.opened_at != TRACE_LONG_AGO && now->time - now->own.opened_at <= TRACE_SLACK)
        holds = YES;
    REQUIRE(now->peer, REQ_LOCKSTEP_3, holds, now->packet,
            "revealed its move for frame %u at least %s after every awaited peer had answered",
            now->own.frame, words_for_time(now->time - due).text);
}
