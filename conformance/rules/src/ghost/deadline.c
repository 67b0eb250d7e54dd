/* Witness mode: what was due by a time, and is not done. */
#include "ghost/seat.h"

/* What all the members together do to the open frame. */
typedef struct frame_state {
    fact awaited, unanswered;
    fact opponent_near, teammate_behind;
    ghost_peer_id behind;
} frame_state;

fact holds_back(const seat *witness, const sight *seen, const stance *own, const stance *before)
{
    if (!witness->frames_played)
        return NO;
    return both(look_at(witness->game, seen, own).in_team_radius,
                opposite(team_is_current(seen, own, before)));
}

static size_t find_mates(seat *witness, ghost_time time)
{
    size_t count = 0;
    for (size_t i = 0; i < witness->members.count && witness->run.sets.team.count; i++) {
        const member *other = member_at(witness, i);
        if (ghost_wire_set_has(&witness->run.sets.team, other->pair.id))
            witness->mates[count++] = member_as_mate(witness, other, other->count - 1, 0, time);
    }
    return count;
}

static void judge_echo_deadline(seat *witness, const member *other, ghost_time time)
{
    if (other->unechoed && time - other->unechoed_since >= witness->game->echo_deadline)
        OVERDUE(witness, other->live.extended ? REQ_STATE_6 : REQ_PROFILE_3,
                "has not echoed message %u of peer %u%s within echo_deadline %s of consuming it",
                other->unechoed, other->pair.id,
                other->live.extended ? ", which has an unknown field that is not critical," : "",
                words_for_time(witness->game->echo_deadline).text);
}

static void weigh_member(seat *witness, const trial *t, frame_state *state)
{
    const course *run = &witness->run;
    fact active = known(t->said->active);
    fact awaited = both(active, is_awaited(&t->view));
    fact behind =
        t->teammate == NO ? NO : both(t->teammate, holds_back(witness, t->seen, &run->playing, &run->before));
    state->awaited = either(state->awaited, awaited);
    state->unanswered = either(state->unanswered, both(awaited, opposite(t->view.answered)));
    state->opponent_near =
        either(state->opponent_near, all_of(active, opposite(t->teammate), t->view.in_team_radius));
    state->teammate_behind = either(state->teammate_behind, behind);
    if (behind == YES)
        state->behind = t->said->pair->id;
    if (awaited == YES && t->bound != MAYBE)
        judge_held(witness->subject, t->bound == YES ? REQ_BOOT_5 : REQ_BOOT_4);
}

static frame_state judge_members(seat *witness, ghost_time time)
{
    const course *run = &witness->run;
    frame_state state = {0};
    moment now = {.peer = witness->subject,
                  .game = witness->game,
                  .packet = run->packet,
                  .time = time,
                  .game_time = time,
                  .own = run->playing};
    stance at = run->playing;
    if (!is_open(witness))
        at = course_stance(run, history_record(&witness->past, run->number), run->playing.frame + 1);
    size_t mate_count = find_mates(witness, time);
    for (size_t i = 0; i < witness->members.count; i++) {
        member *other = member_at(witness, i);
        claim said = {.pair = &other->pair, .own = at};
        said.active = ghost_wire_set_has(&run->sets.active, other->pair.id);
        said.offered = ghost_wire_set_has(&run->sets.team, other->pair.id);
        said.banned = ghost_wire_set_has(&run->sets.banned, other->pair.id);
        said.was_offered = known(said.offered);
        judge_echo_deadline(witness, other, time);
        if (!said.active && !said.offered)
            continue;
        team_bar(&said, witness->mates, mate_count);
        size_t count;
        trial t;
        duty owed;
        trial_begin(&t, &now, &said, member_sights(other, time, &count));
        if (trial_find_duty(&t, &owed))
            OVERDUE(witness, owed.rule, "%s", owed.undone.text);
        if (is_open(witness))
            weigh_member(witness, &t, &state);
    }
    return state;
}

static void judge_open_frame(seat *witness, ghost_time time, const frame_state *state)
{
    const stance *own = &witness->run.playing;
    trace_peer *subject = witness->subject;
    fact is_held = both(state->opponent_near, state->teammate_behind);
    if (own->opened_at == TRACE_LONG_AGO)
        return;
    if (lacks_own_move(witness) && state->unanswered == NO)
        OVERDUE(witness, REQ_LOCKSTEP_3,
                "has not revealed its move for frame %u, though every awaited peer has answered", own->frame);
    else if (lacks_own_move(witness))
        tally_fact(subject, REQ_LOCKSTEP_2, state->unanswered);
    else if (either(state->awaited, is_held) == NO)
        OVERDUE(witness, REQ_LOCKSTEP_5,
                "has not advanced frame %u, though it has issued its move and nobody is awaited", own->frame);
    if (state->awaited == YES)
        judge_held(subject, REQ_LOCKSTEP_4);
    if (is_held != YES)
        return;
    judge_held(subject, REQ_TEAM_5);
    if (witness->game->mode != GHOST_MODE_PLAIN_AS && time - own->opened_at >= witness->game->stall_limit)
        OVERDUE(
            witness, REQ_TEAM_6,
            "waited %s >= stall_limit %s at frame %u for the sets of teammate %u, and still offers it a bond",
            words_for_time(time - own->opened_at).text, words_for_time(witness->game->stall_limit).text,
            own->frame, state->behind);
    else
        judge_held(subject, REQ_TEAM_6);
}

static void judge_held_move(seat *witness, ghost_time time)
{
    uint32_t last = witness->run.playing.frame;
    if (!last && !witness->is_ready && time - witness->subject->joined_at < ONE_SECOND) {
        judge_held(witness->subject, REQ_RESPAWN_4);
    } else if (last >= frame_limit(witness->game, time)) {
        witness->was_held_back = true;
        judge_held(witness->subject, REQ_CATCHUP_3);
    } else if (witness->was_held_back) {
        OVERDUE(witness, REQ_CATCHUP_3,
                "still holds its move at game time %s, when its frame limit allows frame %u",
                words_for_time(time).text, last + 1);
    } else {
        OVERDUE(witness, REQ_RESPAWN_4, "has not opened a frame for the submitted move, though %s",
                last                ? words_of("frame %u has advanced", last).text
                : witness->is_ready ? "it has consumed a Ghost message from every member"
                                    : "1 s has passed since its WELCOME");
    }
}

void deadlines_judge(seat *witness, ghost_time time)
{
    if (time - witness->issued_at >= witness->game->ping_deadline)
        OVERDUE(witness, REQ_STATE_5,
                "has issued no Ghost message within ping_deadline %s of %s, which was at game time %s",
                words_for_time(witness->game->ping_deadline).text,
                witness->run.number ? "the one before" : "its WELCOME",
                words_for_time(witness->issued_at).text);
    frame_state state = judge_members(witness, time);
    if (is_open(witness))
        judge_open_frame(witness, time, &state);
    else if (witness->submitted_count)
        judge_held_move(witness, time);
}

static bool may_withdraw_for_stall(const seat *witness, const member *other, ghost_time time,
                                   const stance *waiting, const stance *before)
{
    if (!waiting->frame || witness->game->mode == GHOST_MODE_PLAIN_AS ||
        time - waiting->opened_at < witness->game->stall_limit)
        return false;
    return other->stalled_at == time ||
           holds_back(witness, &other->states[other->on_time], waiting, before) != NO;
}

static void judge_offers(seat *witness, ghost_time time, const stance *waiting, const stance *before)
{
    const wire_set *published = &witness->run.sets.team;
    for (size_t i = witness->offers.count; i--;) {
        ghost_peer_id id = witness->offers.ids[i];
        member *other = (member *)pairs_find(&witness->members, id);
        if (ghost_wire_set_has(published, id)) {
            if (other && other->stalled_at == time && witness->offered_at != time &&
                sets_offer(other->live.evidence.sets, witness->subject->id))
                OVERDUE(witness, REQ_TEAM_6, "dropped teammate %u for stall, and still offers it a bond", id);
        } else if (!other || !other->count || other->live.member == NO || other->live.banned == YES ||
                   other->may_have_stalled) {
            ghost_wire_set_remove(&witness->offers, id);
        } else if (may_withdraw_for_stall(witness, other, time, waiting, before)) {
            other->stalled_at = time;
            judge_held(witness->subject, REQ_TEAM_6);
            ghost_wire_set_remove(&witness->offers, id);
        } else if (waiting->frame && other->pair.withdrawn_at == time) {
            OVERDUE(witness, REQ_TEAM_6,
                    "withdrew its offer from peer %u unasked after a wait of %s at frame %u; stall_limit is "
                    "%s, and ends only the bonds that hold the frame up",
                    id, words_for_time(time - waiting->opened_at).text, waiting->frame,
                    words_for_time(witness->game->stall_limit).text);
            ghost_wire_set_remove(&witness->offers, id);
        }
    }
    if (!ghost_wire_sets_equal(published, &witness->offers))
        OVERDUE(witness, REQ_TEAM_1, "its application offers a bond to %s, and its newest message to %s",
                words_for_set(&witness->offers).text, words_for_set(published).text);
}

void deadlines_judge_publishing(seat *witness, ghost_time time, const stance *waiting, const stance *before)
{
    const own_sets *published = &witness->run.sets;
    bool has_teammate = false;
    judge_offers(witness, time, waiting, before);
    for (size_t i = 0; i < witness->members.count && published->team.count; i++) {
        const member *other = member_at(witness, i);
        has_teammate |= ghost_wire_set_has(&published->team, other->pair.id) &&
                        member_as_mate(witness, other, 0, 0, time).is_teammate == YES;
    }
    for (size_t i = 0; i < witness->members.count && has_teammate; i++) {
        const member *other = member_at(witness, i);
        if (!other->count || is_blurred(other, time) || other->states[0].aggrieved == other->live.aggrieved)
            continue;
        REQUIRE(witness->subject, REQ_TEAM_3,
                same(other->live.aggrieved, known(ghost_wire_set_has(&published->aggrieved, other->pair.id))),
                other->live.packet, "has a teammate, and did not publish at once that peer %u %s AGGRIEVED",
                other->pair.id, other->live.aggrieved == YES ? "enters" : "leaves");
    }
}
