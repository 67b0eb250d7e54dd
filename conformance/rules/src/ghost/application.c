/* Witness mode: what the application asks of the subject, and what the subject tells it. */
#include "ghost/seat.h"

#include <inttypes.h>
#include <stdlib.h>

static bool is_in_world(ghost_point at)
{
    return llabs(at.x) <= WIRE_MAX_COORDINATE && llabs(at.y) <= WIRE_MAX_COORDINATE &&
           llabs(at.z) <= WIRE_MAX_COORDINATE;
}

static void submit(seat *witness, const trace_command *move)
{
    if (!is_in_world(move->point) || move->data.size > GHOST_MAX_MOVE_DATA)
        return;
    if (witness->has_position &&
        !is_within(distance_squared(witness->position, move->point), witness->game->radius))
        REQUIRE(witness->subject, REQ_STATE_4, known(move->rejected), 0,
                "took %s from its application; at most 1 l is allowed",
                words_for_step(witness->game, witness->position, move->point).text);
    else if (move->rejected && !witness->submitted_count)
        judge_violated(witness->subject, REQ_RESPAWN_4, 0, "refused a lawful move from its application, %s",
                       witness->has_position
                           ? words_for_step(witness->game, witness->position, move->point).text
                           : "its first");
    submitted_move *added =
        move->rejected ? NULL : trace_allocate(witness->subject->game->trace, sizeof *added);
    if (!added)
        return;
    witness->has_position = witness->has_acted = true;
    witness->position = move->point;
    *added = (submitted_move){NULL, move->point, hash_of_data(move->data.data, move->data.size)};
    *(witness->submitted ? &witness->last_submitted->next : &witness->submitted) = added;
    witness->last_submitted = added;
    witness->submitted_count++;
}

/* TEAM-4: whether the request ends a bond while a teammate is near. */
static fact must_refuse(const seat *witness, const wire_set *wanted, ghost_time time, ghost_peer_id *near)
{
    fact withdraws = NO;
    fact any_near = NO;
    /* A frame that opens in this instant, or a bond that stalls in it, may do so before the request or after.
     */
    bool may_stall = is_open(witness) && time - witness->run.playing.opened_at >= witness->game->stall_limit;
    bool frame_is_known = witness->run.linked && witness->submitted_count <= is_open(witness) && !may_stall;
    for (size_t i = 0; i < witness->members.count; i++) {
        const member *other = member_at(witness, i);
        if (!ghost_wire_set_has(&witness->offers, other->pair.id))
            continue;
        fact is_teammate = member_as_mate(witness, other, other->count - 1, 0, time).is_teammate;
        look view = look_at(witness->game, &other->live, &witness->run.playing);
        fact is_near = both(is_teammate, frame_is_known ? team_is_near(&view) : MAYBE);
        withdraws = either(withdraws, both(is_teammate, known(!ghost_wire_set_has(wanted, other->pair.id))));
        any_near = either(any_near, is_near);
        if (is_near == YES)
            *near = other->pair.id;
    }
    return both(withdraws, any_near);
}

static void offer(seat *witness, const trace_command *team, ghost_time time)
{
    trace_peer *subject = witness->subject;
    ghost_peer_id near = 0;
    fact refusal = must_refuse(witness, &team->peers, time, &near);
    bool is_odd =
        ghost_wire_set_has(&team->peers, subject->id) || ghost_wire_set_has(&team->peers, WIRE_SERVER);
    if (team->peers.count > MOST_OFFERS)
        REQUIRE(subject, REQ_TEAM_1, known(team->rejected), 0,
                "took an offer to %u peers from its application; at most %u are allowed", team->peers.count,
                MOST_OFFERS);
    else if (refusal == YES)
        REQUIRE(subject, REQ_TEAM_4, known(team->rejected), 0,
                "let its application end a bond while teammate %u is inside the team radius at frame %u",
                near, witness->run.playing.frame);
    else if (refusal == NO && !is_odd)
        REQUIRE(subject, REQ_TEAM_1, known(!team->rejected), 0,
                "refused its application's offer to %s, which ends no bond with a teammate near",
                words_for_set(&team->peers).text);
    if (team->rejected)
        return;
    witness->has_acted = true;
    witness->offered_at = time;
    witness->offers = team->peers;
    ghost_wire_set_remove(&witness->offers, subject->id);
}

void application_command(seat *witness, const entry *asked)
{
    if (asked->command.kind == TRACE_DO_MOVE)
        submit(witness, &asked->command);
    else if (asked->command.kind == TRACE_DO_TEAM && witness->subject->supports_teams)
        offer(witness, &asked->command, asked->time);
}

void application_judge_move(seat *witness, const moment *now, const wire_move *move)
{
    const submitted_move *given = witness->submitted;
    witness->moved = now->own.frame;
    if (now->play == WIRE_REVEAL)
        judge_held(now->peer, REQ_LOCKSTEP_3);
    if (given && (!is_same_place(given->position, move->position) ||
                  given->data != hash_of_data(move->data.data, move->data.size)))
        judge_violated(now->peer, REQ_STATE_4, now->packet,
                       "the move for frame %u is not the one that the application submitted", now->own.frame);
    else if (move->counter != witness->frames_played + 1)
        judge_violated(now->peer, REQ_STATE_4, now->packet,
                       "the move for frame %u has counter %u, expected %u", now->own.frame, move->counter,
                       witness->frames_played + 1);
    else if (witness->last_wait >= 0)
        REQUIRE(now->peer, REQ_STATE_4, known(move->wait == min_of(witness->last_wait, UINT32_MAX)),
                now->packet,
                "the move for frame %u gives a wait of %u us for the frame before, which was %" PRId64 " us",
                now->own.frame, move->wait, witness->last_wait);
}

void application_judge_change(seat *witness, const instant *at, const wire_grounds *change)
{
    bool drops = change->type == WIRE_DROP;
    const char *name = ghost_wire_field_name(change->type);
    const ghost_event *told = instant_match(at, drops ? GHOST_EVENT_DROP : GHOST_EVENT_RESPAWN, change->peer);
    if (!told)
        judge_violated(witness->subject, REQ_STATE_2, witness->run.packet,
                       "the application was not told at once of the %s of peer %u at frame %u", name,
                       change->peer, change->frame);
    else if (!at->is_blind && change->reason <= GHOST_REASON_UNREADABLE)
        REQUIRE(witness->subject, REQ_STATE_2,
                known(told->frame == change->frame && (!drops || told->reason == change->reason)),
                witness->run.packet,
                "the %s of peer %u is for frame %u%s%s; the application was told frame %u%s%s", name,
                change->peer, change->frame, drops ? " with reason " : "",
                drops ? ghost_reason_name(change->reason) : "", told->frame, drops ? " with reason " : "",
                drops ? ghost_reason_name(told->reason) : "");
}

static void judge_ban_told(seat *witness, const instant *at, member *other)
{
    const sight *live = &other->live;
    unsigned id = other->pair.id;
    bool is_new = live->banned == YES && other->states[0].banned == NO && !other->ban_told;
    const ghost_event *told = instant_match(at, GHOST_EVENT_BAN, other->pair.id);
    other->ban_told |= told != NULL;
    if (is_blurred(other, at->time))
        return;
    if (is_new && !told)
        judge_violated(
            witness->subject, other->pair.ban_shown ? REQ_BAN_4 : ban_requirement(live->cause), live->packet,
            "a message of peer %u fails the test `%s`, and the application was not told of a ban at once", id,
            ghost_ban_cause_name(live->cause));
    if (told && !is_new)
        judge_violated(witness->subject, live->banned == YES ? REQ_BAN_4 : REQ_BAN_3, live->packet,
                       "told the application of a ban of peer %u for `%s`, though %s", id,
                       ghost_ban_cause_name(told->detail),
                       live->banned == YES ? "that peer's ban came earlier"
                                           : "none of its messages fails a test");
    if (!told || !is_new)
        return;
    judge_held(witness->subject, ban_requirement(live->cause));
    REQUIRE(
        witness->subject, REQ_BAN_4, known(told->detail == (uint32_t)live->cause), live->packet,
        "told the application that peer %u is banned for `%s`; the first test that its message fails is `%s`",
        id, ghost_ban_cause_name(told->detail), ghost_ban_cause_name(live->cause));
}

static void judge_bond_told(seat *witness, const instant *at, member *other, bool is_clear)
{
    bool was_told = other->bond_told;
    other->may_have_stalled &= !is_clear;
    while (instant_match(at, other->bond_told ? GHOST_EVENT_UNBOND : GHOST_EVENT_BOND, other->pair.id)) {
        other->may_have_stalled |= other->bond_told && !is_clear;
        other->bond_told = !other->bond_told;
    }
    bool is_offered = ghost_wire_set_has(&witness->run.sets.team, other->pair.id);
    fact is_teammate =
        is_offered ? member_as_mate(witness, other, other->count - 1, 0, at->time).is_teammate : NO;
    if (!is_clear || is_teammate == MAYBE)
        return;
    if (is_teammate != known(other->bond_told))
        OVERDUE(witness, other->stalled_at == at->time ? REQ_TEAM_6 : REQ_TEAM_1,
                "peer %u is %s, and the application %s", other->pair.id,
                is_teammate == YES ? "a teammate by the consent of both" : "not a teammate",
                other->bond_told ? "believes that it is" : "has not been told");
    else if (was_told != other->bond_told || is_offered ||
             sets_offer(other->live.evidence.sets, witness->subject->id))
        judge_held(witness->subject, REQ_TEAM_1);
}

static void judge_unmatched(seat *witness, const instant *at, const ghost_event *told)
{
    trace_peer *subject = witness->subject;
    const member *other = (const member *)pairs_find(&witness->members, told->peer);
    if (other && is_blurred(other, at->time))
        return;
    if (told->kind == GHOST_EVENT_ADVANCED)
        judge_violated(subject, REQ_LOCKSTEP_4, 0,
                       "told the application that frame %u advanced, though it had issued no move for it",
                       told->frame);
    else if (told->kind == GHOST_EVENT_DROP || told->kind == GHOST_EVENT_RESPAWN)
        judge_violated(subject, REQ_STATE_2, 0,
                       "told the application of a %s of peer %u at frame %u, and issued none at that time",
                       told->kind == GHOST_EVENT_DROP ? "DROP" : "RESPAWN", told->peer, told->frame);
    else if (told->kind == GHOST_EVENT_DROPPED_BY)
        judge_violated(subject, other && other->live.banned == YES ? REQ_BAN_4 : REQ_BOOT_7, 0,
                       "told the application that peer %u had dropped it, though it consumed no such DROP "
                       "that takes effect",
                       told->peer);
    else if (told->kind == GHOST_EVENT_BAN)
        judge_violated(subject, REQ_BAN_3, 0, "told the application of a ban of peer %u that nothing caused",
                       told->peer);
    else if (told->kind == GHOST_EVENT_BOND || told->kind == GHOST_EVENT_UNBOND)
        judge_violated(subject, REQ_TEAM_1, 0, "told the application that a bond with peer %u %s", told->peer,
                       told->kind == GHOST_EVENT_BOND ? "began, though it could not"
                                                      : "ended, though there was none");
}

void application_judge_rest(seat *witness, const instant *at, bool is_clear, int64_t moved_before)
{
    for (size_t i = 0; i < witness->members.count; i++) {
        member *other = member_at(witness, i);
        if (!other->count)
            continue;
        judge_ban_told(witness, at, other);
        judge_bond_told(witness, at, other, is_clear);
    }
    for (const entry *item = at->entries; item && is_clear; item = item->next) {
        const ghost_event *told = &item->event;
        if (item->kind != ENTRY_EVENT)
            continue;
        if (!item->is_matched)
            judge_unmatched(witness, at, told);
        else if (told->kind == GHOST_EVENT_DROPPED_BY && moved_before >= 0)
            REQUIRE(witness->subject, REQ_BOOT_7,
                    known(told->revealed == (moved_before >= told->frame) ||
                          told->revealed == (witness->moved >= told->frame)),
                    0,
                    "told the application that it had %s its move when peer %u dropped it at frame %u; its "
                    "newest move was for frame %u",
                    told->revealed ? "issued" : "not issued", told->peer, told->frame,
                    (uint32_t)moved_before);
    }
}
