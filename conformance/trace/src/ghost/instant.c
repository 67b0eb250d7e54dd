#include "instant.h"

#include "advance.h"
#include "decisions.h"
#include "member.h"
#include "scoreboard.h"
#include "trace/ghost/listener.h"

#include <stdlib.h>

ghost_run *run_create(trace_peer *subject)
{
    ghost_run *run = trace_allocate(subject->game->trace, sizeof *run + sizeof(decisions_told));
    if (!run || !history_init(&run->past, subject, 64)) {
        trace_release(subject->game->trace, run);
        return NULL;
    }
    run->subject = subject;
    run->frames = &run->issuer.frames;
    run->told = (decisions_told *)(run + 1);
    run->game = &subject->game->parameters;
    run->members.size_of_each = sizeof(run_member);
    run->issued_at = subject->joined_at;
    run->offered_at = TRACE_LONG_AGO;
    timeline_init(&run->timeline, subject);
    issuer_init(&run->issuer, subject, &run->past);
    run->issuer.in_sequence = true;
    if (!subject->game->is_pipelined || issuer_keep_flight(&run->issuer))
        return run;
    run_destroy(run);
    return NULL;
}

void run_destroy(ghost_run *run)
{
    while (run->members.count)
        member_remove(run, run->members.count - 1);
    while (run->submitted)
        release_oldest_submitted(run);
    scoreboard_release(run);
    issuer_release(&run->issuer);
    trace_release(run->subject->game->trace, run->notes);
    timeline_release(&run->timeline);
    history_release(&run->past);
    trace_release(run->subject->game->trace, run);
}

static const ghost_history *history_of(trace_peer *subject, ghost_peer_id id)
{
    const ghost_run *run = subject->ghost_state;
    const run_member *other = member_find(run, id);
    return other && other->past.messages ? &other->past : NULL;
}

static bool has_heard_all(const ghost_run *run, ghost_time time, bool gives_benefit)
{
    for (size_t i = 0; i < run->members.count; i++) {
        const run_member *other = member_at(run, i);
        if (other->live.member == YES && !other->is_heard && !(gives_benefit && is_uncertain(other, time)))
            return false;
    }
    return !run->game->cell_size || trace_cell_answered_at(run->subject) <= time;
}

static bool is_in_world(ghost_point at)
{
    return llabs(at.x) <= WIRE_MAX_COORDINATE && llabs(at.y) <= WIRE_MAX_COORDINATE &&
           llabs(at.z) <= WIRE_MAX_COORDINATE;
}

static void submit(ghost_run *run, const trace_command *move)
{
    if (!is_in_world(move->point) || move->data.size > GHOST_MAX_MOVE_DATA)
        return;
    listener_of(run->subject)->submitted(run, move);
    submitted_move *added = move->rejected ? NULL : trace_allocate(run->subject->game->trace, sizeof *added);
    if (!added)
        return;
    run->has_position = run->has_acted = true;
    run->position = move->point;
    *added = (submitted_move){NULL, move->point, trace_digest(run->subject->game->trace, move->data), 0};
    *(run->submitted ? &run->last_submitted->next : &run->submitted) = added;
    run->last_submitted = added;
    run->submitted_count++;
}

static void offer(ghost_run *run, const trace_command *team, ghost_time time)
{
    listener_of(run->subject)->offered(run, team, time);
    if (team->rejected)
        return;
    run->has_acted = true;
    run->offered_at = time;
    run->offers = team->peers;
    ghost_wire_set_remove(&run->offers, run->subject->id);
}

static void take_in(ghost_run *run, const instant *at)
{
    size_t steps = 0;
    for (timeline_item *item = at->items; item; item = item->next) {
        steps += item->kind == ITEM_STEP;
        if (item->kind == ITEM_CHANGE)
            member_change(run, item);
        else if (item->kind == ITEM_DELIVERY)
            member_consume(run, at, item, steps <= 1);
        else if (item->kind == ITEM_COMMAND && item->command.kind == TRACE_DO_MOVE)
            submit(run, &item->command);
        else if (item->kind == ITEM_COMMAND && item->command.kind == TRACE_DO_TEAM &&
                 run->subject->supports_teams)
            offer(run, &item->command, item->time);
        else if (item->kind == ITEM_COMMAND && run->frames->flight)
            scoreboard_take_command(run, at, item);
        bool is_mid_welcome =
            item == at->items || (item->kind == ITEM_CHANGE && item->change.kind != TRACE_CHANGE_REMOVED);
        if (!run->may_be_ready && (!is_mid_welcome || !item->next))
            run->may_be_ready = has_heard_all(run, at->time, true);
    }
    run->is_ready = run->is_ready || has_heard_all(run, at->time, false);
}

static void find_all_refusals(ghost_run *run, const issued_message *now)
{
    size_t count = 0;
    for (size_t i = 0; i < run->members.count; i++) {
        const statement *said = &run->statements[i];
        const run_member *other = member_at(run, i);
        if (!said->offered && said->was_offered == NO)
            continue;
        offered_peer *found = &run->offered[count++];
        *found = member_as_offered(run, other, other->cursor, said->echo.number, now->time);
        found->is_teammate = both(found->is_teammate, agreed(known(said->offered), said->was_offered));
    }
    for (size_t i = 0; i < run->members.count; i++)
        find_refusals(&run->statements[i], run->offered, count);
}

static void take_statement(ghost_run *run, const instant *at, issued_message *now, const statement *said)
{
    run_member *other = (run_member *)said->about;
    member_move_cursor(other, listener_of(run->subject)->run_statement(run, at, now, said), said);
    if (play_has_move(now->play) || now->revealed.frame)
        other->cursor_at_move = other->cursor;
    if (drops_for(said, GHOST_REASON_STALL))
        other->stalled_at = at->time;
}

static void weigh_due_frame(const ghost_run *run, issued_message *now)
{
    span due = run_due_frame(run, now->time);
    int64_t frame = now->own.frame;
    now->combined.reaches = due.low >= frame ? YES : known_if(due.high < frame, false);
    now->combined.reaches_next = due.low > frame ? YES : known_if(due.high <= frame, false);
    now->combined.highest_clock = (uint32_t)(due.low > frame ? due.low : due.high);
}

static void take_ghost_message(ghost_run *run, const instant *at, const own_message *issued)
{
    const ghost_listener *listener = listener_of(run->subject);
    const wire_ghost_message *ghost = &run->ghost;
    issuer_state *issuer = &run->issuer;
    frames_in_flight *frames = run->frames;
    if (issued->latest != at->time)
        listener->issued_between_steps(&issued->message, issued->latest);
    advance_before(run, at, ghost);
    issued_message now = issuer_describe(issuer, &issued->message, ghost, at->time);
    now.is_combined = true;
    if (ghost->pipelined && now.opens)
        weigh_due_frame(run, &now);
    listener->issued_in_run(run, &now, ghost);
    frames->may_have_moved &= ghost->pipelined ? !count_moves(ghost) : !ghost->play;
    if (count_moves(ghost))
        frames->moved = move_at(ghost, count_moves(ghost) - 1).frame;
    run->was_held_back &= !now.opens;
    find_statements(issuer, &now, ghost, &run->members, run->statements);
    for (size_t i = 0; i < run->members.count; i++)
        member_get(run, run->members.items[i]->id);
    find_all_refusals(run, &now);
    for (size_t i = 0; i < run->members.count; i++)
        take_statement(run, at, &now, &run->statements[i]);
    listener->combined(&now);
    issuer_take(issuer, &now, ghost);
    tell_decisions(run->told, &run->past, &issued->message, ghost, history_of);
    if (!ghost->pipelined)
        return;
    scoreboard_take_own_message(run, &now, ghost);
    advance_after(run, at, &now);
    listener->flight_shown(run, at, &now);
}

/* Until the application acts, a message that was never seen can only have been a ping. */
static void pass_unseen(ghost_run *run, ghost_time time)
{
    run->issuer.in_sequence = !run->has_acted;
    run->frames->may_have_moved = run->has_acted;
    run->issuer.in_sequence_since = run->issued_at = time;
    run->issuer.time = TRACE_LONG_AGO;
    scoreboard_pass_unseen(run);
    for (size_t i = 0; i < run->members.count; i++) {
        run_member *other = member_at(run, i);
        other->echoed = other->live.echoable;
        other->unechoed = 0;
    }
}

static void take_own_message(ghost_run *run, const instant *at, const own_message *issued)
{
    const trace_message *message = &issued->message;
    issuer_reach(&run->issuer, message->number);
    if (!issued->is_seen) {
        pass_unseen(run, at->time);
        return;
    }
    bool is_ghost = message->channel == WIRE_CHANNEL_GHOST;
    bool is_readable =
        is_ghost && ghost_wire_read_game_message(message->payload, run->subject->id,
                                                 run->subject->game->is_pipelined, &run->ghost) == WIRE_OK;
    history_observe(&run->past, message, is_readable ? &run->ghost : NULL);
    if (is_readable) {
        take_ghost_message(run, at, issued);
        run->issued_at = at->time;
    } else if (is_ghost) {
        listener_of(run->subject)->unreadable(message, &run->ghost);
        pass_unseen(run, at->time);
    }
}

/* In a game with cells, many peers come and go. */
static void forget_the_departed(ghost_run *run)
{
    for (size_t i = run->members.count; run->members.count > MOST_OTHERS / 2 && i--;) {
        run_member *other = member_at(run, i);
        ghost_peer_id id = other->base.id;
        if (other->live.member == YES || other->live.banned == YES || other->was_removed ||
            ghost_wire_set_has(&run->offers, id))
            continue;
        member_remove(run, i);
    }
}

void run_take_instant(ghost_run *run, const instant *at)
{
    const ghost_listener *listener = listener_of(run->subject);
    if (at->time >= run->subject->leaving_at)
        return;
    if (run->was_complete && !at->may_hide_message)
        listener->time_reached(run, at->time - 1);
    uint32_t digest_before = digests_newest_frame(run->digests);
    run->at_start = *run->frames;
    take_in(run, at);
    for (const own_message *issued = at->own_messages; issued; issued = issued->next)
        take_own_message(run, at, issued);
    bool is_complete = run->issuer.in_sequence && !at->may_hide_message;
    advance_at_end(run, at, is_complete);
    if (run->frames->flight)
        scoreboard_end_instant(run, at, digest_before, is_complete);
    run->heard_at_start = run->heard;
    listener->instant_ends(run, at, is_complete);
    for (size_t i = 0; i < run->members.count; i++)
        member_end_instant(run, member_at(run, i), at->time);
    if (is_complete)
        listener->time_reached(run, at->time);
    run->was_complete = is_complete;
    forget_the_departed(run);
}
