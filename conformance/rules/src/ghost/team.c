/* spec/teams.md. What the application asks and is told, most of TEAM-1, shows only to a witness. */
#include "ghost/rules.h"

void team_bar(claim *said, const mate *mates, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fact refuses = both(mates[i].is_teammate,
                            known_if(mates[i].sets_known, sets_refuse(mates[i].sets, said->pair->id)));
        if (mates[i].id == said->pair->id)
            continue;
        said->barred = either(said->barred, refuses);
        if (refuses == YES)
            said->refuser = mates[i].id;
        if (said->grounds.detail == mates[i].id)
            said->refuser_named = refuses;
    }
}

fact team_is_current(const sight *seen, const stance *own, const stance *before)
{
    fact by_clock = clock_reaches(seen, own->frame - 1);
    if (!before->frame || !before->opening)
        return either(by_clock, MAYBE);
    return either(by_clock, seen->echoed >= before->opening ? YES : known_if(seen->echoed_known, false));
}

fact team_is_near(const look *view)
{
    return view->out_of_reach == NO ? view->in_team_radius : both(view->in_team_radius, MAYBE);
}

void team_judge_message(const moment *now, const wire_ghost_message *ghost)
{
    if (ghost->team.count && !now->peer->is_subject)
        REQUIRE(now->peer, REQ_TEAM_1, known(ghost->team.count <= MOST_OFFERS), now->packet,
                "message %u offers a bond to %u peers; at most %u are allowed", now->number,
                ghost->team.count, MOST_OFFERS);
}

static void judge_refusal(trial *t)
{
    const claim *said = t->said;
    fact is_teammate = agreed(t->teammate, t->was_teammate);
    if (drops_for(said, GHOST_REASON_REFUSAL))
        EXPECT(t, REQ_TEAM_2, YES, both(said->refuser_named, opposite(is_teammate)),
               "peer %u dropped at frame %u for a refusal by peer %u, though %s", t->other,
               said->grounds.frame, said->grounds.detail,
               is_teammate == YES ? "it is itself a teammate" : "that is no teammate that refuses it");
    else if (said->grounds.type == WIRE_RESPAWN)
        EXPECT(t, REQ_TEAM_2, both(said->barred, opposite(is_teammate)), NO,
               "peer %u respawned at frame %u while teammate %u refuses it", t->other, said->grounds.frame,
               said->refuser);
    else if (said->active && both(said->barred, is_teammate) == YES)
        trial_note(t, REQ_TEAM_2, YES);
    if (drops_for(said, GHOST_REASON_REFUSAL) && said->booted)
        EXPECT(t, REQ_TEAM_2, YES, NO, "peer %u dropped for a refusal, and put in BOOTED", t->other);
}

void team_judge_claim(trial *t)
{
    const claim *said = t->said;
    if (said->barred != NO || said->grounds.type == WIRE_DROP)
        judge_refusal(t);
    if (t->now->peer->supports_teams && (said->aggrieved || t->seen->aggrieved == YES))
        EXPECT(t, REQ_TEAM_3, YES, same(known(said->aggrieved), t->seen->aggrieved),
               "peer %u is %s AGGRIEVED of message %u, though it %s", t->other,
               said->aggrieved ? "in" : "not in", t->now->number,
               said->aggrieved ? "has not dropped this peer for wait and kept it in BOOTED ever since"
                               : "dropped this peer for wait and has kept it in BOOTED");
    if (drops_for(said, GHOST_REASON_STALL) && t->was_teammate != NO)
        trial_note(t, REQ_TEAM_6, known_if(!said->offered && t->was_teammate == YES, true));
}

void team_survey(const trial *t, survey *part)
{
    const moment *now = t->now;
    const claim *said = t->said;
    if (t->was_teammate == NO && !now->has_team)
        return;
    look here = look_at(now->game, t->seen, &now->own);
    look before = now->opens ? look_at(now->game, t->seen, &now->before) : here;
    part->withdraws = both(t->was_teammate, known(!said->offered && said->withdraws));
    part->teammate_near = both(t->was_teammate, agreed(team_is_near(&here), team_is_near(&before)));
    if (!now->opens || !now->before.frame || now->peer->is_subject)
        return;
    /* From the opening before until now, and so when that frame advanced. */
    fact lasted =
        known_if(t->seen->evidence.sets && t->seen->evidence.sets->since <= t->seen->consumed_at_opening &&
                     now->offers_since <= now->before.opened_at && now->before.opened_at != TRACE_LONG_AGO,
                 true);
    fact opponent = known(said->active && !said->just_respawned);
    part->opponent_near = all_of(both(opponent, said->was_active), before.in_team_radius,
                                 known_if(!said->offered && said->was_offered == NO, true));
    part->teammate_behind = all_of(both(t->teammate, lasted), before.in_team_radius,
                                   opposite(team_is_current(t->seen, &now->before, &now->earlier)));
}

void team_conclude(const moment *now)
{
    const survey *all = &now->survey;
    if (!now->is_surveyed)
        return;
    if (all->withdraws != NO) {
        fact has_stalled = has_waited(now, now->opens ? &now->before : &now->own, now->game->stall_limit);
        REQUIRE(now->peer, REQ_TEAM_4,
                either(opposite(both(all->withdraws, all->teammate_near)), has_stalled), now->packet,
                "message %u withdraws an offer from a teammate while teammate %u is inside the team radius "
                "at frame %u",
                now->number, all->near, now->own.frame);
    }
    if (both(all->opponent_near, all->teammate_near) == YES)
        REQUIRE(now->peer, REQ_TEAM_5, opposite(all->teammate_behind), now->packet,
                "advanced from frame %u with an opponent inside the team radius, while teammate %u was "
                "inside it with sets that were not current",
                now->before.frame, all->behind);
}

bool team_find_duty(const trial *t, duty *owed)
{
    if (both(t->said->barred, opposite(t->teammate)) != YES)
        return false;
    owed->rule = REQ_TEAM_2;
    owed->undone = words_of("teammate %u refuses peer %u, which is still active", t->said->refuser, t->other);
    return true;
}
