#include "instant.h"

#include "decisions.h"
#include "member.h"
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
    return run;
}

/* `told` is what the application was told of it, or NULL. */
static void advance(ghost_run *run, uint32_t frame, const ghost_event *told)
{
    frames_in_flight *frames = run->frames;
    frames->advanced = frame;
    frames->played++;
    frames->last_wait = -1;
    if (told)
        frames->moved = (uint32_t)max_of(frames->moved, frame);
    for (size_t i = 0; told && i < told->move_count; i++) {
        run_member *other = member_find(run, told->moves[i].peer);
        if (other)
            other->last_shared = frame;
    }
    submitted_move *played = run->submitted;
    if (!played)
        return;
    run->submitted = played->next;
    run->submitted_count--;
    trace_release(run->subject->game->trace, played);
}

void run_destroy(ghost_run *run)
{
    while (run->members.count)
        member_remove(run, run->members.count - 1);
    while (run->submitted)
        advance(run, 0, NULL);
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
    *added = (submitted_move){NULL, move->point, trace_digest(run->subject->game->trace, move->data)};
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
    for (const timeline_item *item = at->items; item; item = item->next) {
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
        bool is_mid_welcome =
            item == at->items || (item->kind == ITEM_CHANGE && item->change.kind != TRACE_CHANGE_REMOVED);
        if (!run->may_be_ready && (!is_mid_welcome || !item->next))
            run->may_be_ready = has_heard_all(run, at->time, true);
    }
    run->is_ready = run->is_ready || has_heard_all(run, at->time, false);
}

/* Where messages are missing, takes the advances of the frames below `before` on trust. */
static void advance_on_trust(ghost_run *run, const instant *at, uint32_t before)
{
    for (timeline_item *told = at->items; told; told = told->next) {
        if (told->kind == ITEM_EVENT && !told->is_matched && told->event.kind == GHOST_EVENT_ADVANCED &&
            told->event.frame < before) {
            told->is_matched = true;
            advance(run, told->event.frame, &told->event);
        }
    }
}

/* `next` is the message that follows the advance in this instant, or NULL. False if no advance was told. */
static bool advance_as_told(ghost_run *run, const instant *at, const wire_ghost_message *next)
{
    const own_frame *own = newest_frame(run->frames);
    const ghost_event *told = instant_match(at, GHOST_EVENT_ADVANCED, 0);
    if (!told)
        return false;
    ghost_time wait = own->opened_at == TRACE_LONG_AGO ? -1 : at->time - own->opened_at;
    listener_of(run->subject)->advanced(run, at->time, wait, told, next);
    advance(run, own->frame, told);
    run->frames->last_wait = wait;
    return true;
}

static bool is_for_a_later_frame(const ghost_run *run, const wire_ghost_message *ghost)
{
    uint32_t frame = newest_frame(run->frames)->frame;
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (ghost->grounds[i].frame > frame)
            return true;
    return ghost->frame > frame;
}

/* The advance shows in no message, so it is put as late as the messages allow. */
static void advance_before(ghost_run *run, const instant *at, const wire_ghost_message *ghost)
{
    uint32_t frame = newest_frame(run->frames)->frame;
    if (!run->issuer.in_sequence || !is_open(run->frames) || !is_for_a_later_frame(run, ghost) ||
        advance_as_told(run, at, ghost))
        return;
    listener_of(run->subject)->advance_untold(run, ghost);
    if (ghost->frame > frame)
        advance(run, frame, NULL);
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
    if (play_has_move(now->play))
        other->cursor_at_move = other->cursor;
    if (drops_for(said, GHOST_REASON_STALL))
        other->stalled_at = at->time;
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
    if (!issuer->in_sequence)
        advance_on_trust(run, at, ghost->frame);
    frames->has_first_position = !frames->played && !frames->moved && run->submitted_count;
    if (frames->has_first_position)
        frames->first_position = run->submitted->position;
    issued_message now = issuer_describe(issuer, &issued->message, ghost, at->time);
    now.is_combined = true;
    listener->issued_in_run(run, &now, ghost);
    frames->may_have_moved &= !ghost->play;
    if (play_has_move(ghost->play))
        frames->moved = now.own.frame;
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
}

/* Until the application acts, a message that was never seen can only have been a ping. */
static void pass_unseen(ghost_run *run, ghost_time time)
{
    run->issuer.in_sequence = !run->has_acted;
    run->frames->may_have_moved = run->has_acted;
    run->issuer.in_sequence_since = run->issued_at = time;
    run->issuer.time = TRACE_LONG_AGO;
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
        is_ghost && ghost_wire_read_ghost_message(message->payload, run->subject->id, &run->ghost) == WIRE_OK;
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
    run->at_start = *run->frames;
    take_in(run, at);
    for (const own_message *issued = at->own_messages; issued; issued = issued->next)
        take_own_message(run, at, issued);
    bool is_complete = run->issuer.in_sequence && !at->may_hide_message;
    if (!is_complete)
        advance_on_trust(run, at, UINT32_MAX);
    else if (is_open(run->frames))
        advance_as_told(run, at, NULL);
    listener->instant_ends(run, at, is_complete);
    for (size_t i = 0; i < run->members.count; i++)
        member_end_instant(run, member_at(run, i), at->time);
    if (is_complete)
        listener->time_reached(run, at->time);
    run->was_complete = is_complete;
    forget_the_departed(run);
}
