#include "ghost/seat.h"

seat *seat_create(trace_peer *subject)
{
    seat *witness = trace_allocate(subject->game->trace, sizeof *witness);
    if (!witness || !history_init(&witness->past, subject, 64)) {
        trace_release(subject->game->trace, witness);
        return NULL;
    }
    witness->subject = subject;
    witness->game = &subject->game->parameters;
    witness->members.size_of_each = sizeof(member);
    witness->issued_at = subject->joined_at;
    witness->offered_at = TRACE_LONG_AGO;
    journal_init(&witness->log, subject);
    course_init(&witness->run, subject, &witness->past);
    course_begin(&witness->run, TRACE_LONG_AGO);
    return witness;
}

void seat_destroy(seat *witness)
{
    while (witness->members.count) {
        member_release(witness, member_at(witness, witness->members.count - 1));
        pairs_remove(&witness->members, witness->subject, witness->members.count - 1);
    }
    while (witness->submitted)
        advance_untold(witness, 0);
    journal_release(&witness->log);
    history_release(&witness->past);
    trace_release(witness->subject->game->trace, witness);
}

static const history *history_of(trace_peer *subject, ghost_peer_id id)
{
    const seat *witness = subject->layer;
    const member *other = (const member *)pairs_find(&witness->members, id);
    return other && other->past.records ? &other->past : NULL;
}

static bool has_heard_all(const seat *witness, ghost_time time, bool gives_benefit)
{
    for (size_t i = 0; i < witness->members.count; i++) {
        const member *other = member_at(witness, i);
        if (other->live.member == YES && !other->is_heard && !(gives_benefit && is_blurred(other, time)))
            return false;
    }
    return !witness->game->cell_size || trace_cell_answered_at(witness->subject) <= time;
}

static void take_in(seat *witness, const instant *at)
{
    size_t steps = 0;
    for (const entry *item = at->entries; item; item = item->next) {
        steps += item->kind == ENTRY_STEP;
        if (item->kind == ENTRY_CHANGE)
            member_change(witness, item);
        else if (item->kind == ENTRY_DELIVERY)
            member_consume(witness, at, item, steps <= 1);
        else if (item->kind == ENTRY_COMMAND)
            application_command(witness, item);
        bool is_mid_welcome =
            item == at->entries || (item->kind == ENTRY_CHANGE && item->change.kind != TRACE_CHANGE_REMOVED);
        if (!witness->may_be_ready && (!is_mid_welcome || !item->next))
            witness->may_be_ready = has_heard_all(witness, at->time, true);
    }
    witness->is_ready = witness->is_ready || has_heard_all(witness, at->time, false);
}

static bool is_for_a_later_frame(const seat *witness, const wire_ghost_message *ghost)
{
    uint32_t frame = witness->run.playing.frame;
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (ghost->grounds[i].frame > frame)
            return true;
    return ghost->frame > frame;
}

/* The advance shows in no message, so it is put as late as the messages allow. */
static void advance_before(seat *witness, const instant *at, const wire_ghost_message *ghost)
{
    uint32_t frame = witness->run.playing.frame;
    if (!witness->run.linked || !is_open(witness) || !is_for_a_later_frame(witness, ghost) ||
        advance_judge(witness, at, ghost))
        return;
    if (ghost->frame > frame) {
        judge_violated(witness->subject, REQ_LOCKSTEP_5, witness->run.packet,
                       "opened frame %u, and never told the application that frame %u had advanced",
                       ghost->frame, frame);
        advance_untold(witness, frame);
    } else if (!ghost->grounds_count || !belongs_to_opening(&ghost->grounds[0])) {
        judge_violated(witness->subject, REQ_STATE_2, witness->run.packet,
                       "made a change for a later frame while it was still playing frame %u", frame);
    }
}

static void judge_opening(seat *witness, const moment *now)
{
    ghost_time waited = now->time - witness->subject->joined_at;
    if (!witness->submitted_count)
        judge_violated(now->peer, REQ_STATE_4, now->packet,
                       "opened frame %u, though the application had submitted no move", now->own.frame);
    if (now->first == YES)
        REQUIRE(now->peer, REQ_RESPAWN_4, known(witness->may_be_ready || waited >= ONE_SECOND), now->packet,
                "opened its first frame %s after its WELCOME, before it had consumed a Ghost message from "
                "every member",
                words_for_time(waited).text);
    else
        judge_held(now->peer, REQ_RESPAWN_4);
    witness->was_held_back = false;
}

static void bar_by_teammates(seat *witness, const moment *now)
{
    size_t count = 0;
    for (size_t i = 0; i < witness->members.count; i++) {
        const claim *said = &witness->claims[i];
        const member *other = member_at(witness, i);
        if (!said->offered && said->was_offered == NO)
            continue;
        mate *found = &witness->mates[count++];
        *found = member_as_mate(witness, other, other->cursor, said->echo.number, now->time);
        found->is_teammate = both(found->is_teammate, agreed(known(said->offered), said->was_offered));
    }
    for (size_t i = 0; i < witness->members.count; i++)
        team_bar(&witness->claims[i], witness->mates, count);
}

static void judge_claim(seat *witness, const instant *at, moment *now, const claim *said)
{
    member *other = (member *)said->pair;
    size_t count;
    bool is_lawful;
    const sight *sights = member_sights(other, at->time, &count);
    size_t chosen = trial_judge(now, said, sights, count, false, &is_lawful);
    member_move_cursor(other, chosen, said);
    if (now->play == WIRE_MOVE || now->play == WIRE_REVEAL)
        other->cursor_at_move = other->cursor;
    if (said->grounds.type == WIRE_DROP && !is_lawful && other->dropped_us_at == at->time)
        judge_violated(now->peer, REQ_BOOT_7, now->packet,
                       "dropped peer %u at frame %u in return for that peer's DROP", other->pair.id,
                       said->grounds.frame);
    if (drops_for(said, GHOST_REASON_STALL))
        other->stalled_at = at->time;
    if (said->grounds.type == WIRE_DROP || said->grounds.type == WIRE_RESPAWN)
        application_judge_change(witness, at, &said->grounds);
}

static void judge_ghost_message(seat *witness, const instant *at, const issue *issued,
                                uint32_t advanced_before)
{
    const wire_ghost_message *ghost = &witness->ghost;
    course *run = &witness->run;
    if (issued->latest != at->time)
        judge_violated(witness->subject, REQ_STATE_1, issued->message.packet,
                       "message %u has timestamp %s, a time at which the peer was not running",
                       issued->message.number, words_for_time(issued->latest).text);
    advance_before(witness, at, ghost);
    while (!run->linked && advance_on_trust(witness, at, ghost->frame))
        ;
    run->has_first_position = !witness->frames_played && !witness->moved && witness->submitted_count;
    if (run->has_first_position)
        run->first_position = witness->submitted->position;
    moment now = course_moment(run, &issued->message, ghost, at->time);
    now.is_surveyed = true;
    rules_judge_message(run, &now, ghost);
    witness->may_have_moved &= !ghost->play;
    if (now.opens)
        judge_opening(witness, &now);
    if (ghost->play == WIRE_MOVE || ghost->play == WIRE_REVEAL)
        application_judge_move(witness, &now, &ghost->move);
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (ghost->grounds[i].type == WIRE_DROP && ghost->grounds[i].frame <= advanced_before)
            judge_violated(now.peer, REQ_STATE_2, now.packet,
                           "the DROP of peer %u is for frame %u, which had already advanced",
                           ghost->grounds[i].peer, ghost->grounds[i].frame);
    course_claims(run, &now, ghost, &witness->members, witness->claims);
    for (size_t i = 0; i < witness->members.count; i++)
        member_get(witness, witness->members.items[i]->id);
    bar_by_teammates(witness, &now);
    for (size_t i = 0; i < witness->members.count; i++)
        judge_claim(witness, at, &now, &witness->claims[i]);
    trial_conclude(&now);
    course_advance(run, &now, ghost);
    story_tell(&witness->told, &witness->past, &issued->message, ghost, history_of);
}

/* Until the application acts, a message that was never seen can only have been a ping. */
static void pass_unseen(seat *witness, ghost_time time)
{
    witness->run.linked = !witness->has_acted;
    witness->may_have_moved = witness->has_acted;
    witness->run.linked_since = witness->issued_at = time;
    witness->run.time = TRACE_LONG_AGO;
    for (size_t i = 0; i < witness->members.count; i++) {
        member *other = member_at(witness, i);
        other->echoed = other->live.echoable;
        other->unechoed = 0;
    }
}

static void judge_issue(seat *witness, const instant *at, const issue *issued, uint32_t advanced_before)
{
    const trace_message *message = &issued->message;
    course_reach(&witness->run, message->number);
    if (!issued->is_seen) {
        pass_unseen(witness, at->time);
        return;
    }
    bool is_ghost = message->channel == WIRE_CHANNEL_GHOST;
    bool is_readable = is_ghost && ghost_wire_read_ghost_message(message->payload, witness->subject->id,
                                                                 &witness->ghost) == WIRE_OK;
    history_observe(&witness->past, message, is_readable ? &witness->ghost : NULL);
    if (is_readable) {
        judge_ghost_message(witness, at, issued, advanced_before);
        witness->issued_at = at->time;
    } else if (is_ghost) {
        state_judge_unreadable(message, &witness->ghost);
        pass_unseen(witness, at->time);
    }
}

/* In a game with cells, many peers come and go. */
static void forget_the_departed(seat *witness)
{
    for (size_t i = witness->members.count; witness->members.count > MOST_PAIRS / 2 && i--;) {
        member *other = member_at(witness, i);
        ghost_peer_id id = other->pair.id;
        if (other->live.member == YES || other->live.banned == YES || other->was_removed ||
            ghost_wire_set_has(&witness->offers, id))
            continue;
        member_release(witness, other);
        pairs_remove(&witness->members, witness->subject, i);
    }
}

void seat_judge(seat *witness, const instant *at)
{
    course *run = &witness->run;
    if (at->time >= witness->subject->leaving_at)
        return;
    if (witness->was_clear && !at->is_blind)
        deadlines_judge(witness, at->time - 1);
    uint32_t moved_before = witness->moved;
    bool knew_moves = witness->was_clear && !witness->may_have_moved;
    uint32_t advanced_before = witness->advanced;
    stance waiting = is_open(witness) ? run->playing : (stance){.opened_at = TRACE_LONG_AGO};
    stance before = run->before;
    take_in(witness, at);
    for (const issue *issued = at->issues; issued; issued = issued->next)
        judge_issue(witness, at, issued, advanced_before);
    bool is_clear = run->linked && !at->is_blind;
    if (is_clear && is_open(witness))
        advance_judge(witness, at, NULL);
    while (!is_clear && advance_on_trust(witness, at, UINT32_MAX))
        ;
    if (is_clear) {
        deadlines_judge_publishing(witness, at->time, &waiting, &before);
        if (run->announced)
            state_report_no_opening(run);
    }
    application_judge_rest(witness, at, is_clear, knew_moves ? (int64_t)moved_before : -1);
    for (size_t i = 0; i < witness->members.count; i++)
        member_end_instant(witness, member_at(witness, i), at->time);
    if (is_clear)
        deadlines_judge(witness, at->time);
    witness->was_clear = is_clear;
    forget_the_departed(witness);
}
