/* spec/ghost.md, "Messages". */
#include "ghost/rules.h"

void state_judge_unreadable(const trace_message *message, const wire_ghost_message *ghost)
{
    /* A relay may have broken it. */
    if (!message->vouched && !message->origin->is_subject) {
        judge_undecidable(message->origin, REQ_STATE_1);
        return;
    }
    judge_violated(message->origin, REQ_STATE_1, 0, "Ghost message %u is unreadable: %s %s", message->number,
                   ghost->fault.field ? ghost->fault.field : "it",
                   ghost->fault.problem ? ghost->fault.problem : "is broken");
}

static void judge_frame(const course *run, const moment *now, const wire_ghost_message *ghost)
{
    uint32_t before = run->playing.frame;
    bool may_open = ghost->play == WIRE_MOVE || ghost->play == WIRE_COMMIT;
    if (now->time < run->time)
        judge_violated(run->peer, REQ_STATE_1, run->packet,
                       "message %u has a timestamp %s before that of an earlier one", now->number,
                       words_for_time(run->time - now->time).text);
    else if (ghost->frame < before)
        judge_violated(run->peer, REQ_STATE_1, run->packet, "message %u goes back from frame %u to frame %u",
                       now->number, before, ghost->frame);
    else if (now->linked && ghost->frame > before && !may_open)
        judge_violated(run->peer, REQ_STATE_1, run->packet,
                       "message %u raises the frame from %u to %u and opens nothing", now->number, before,
                       ghost->frame);
    else
        judge_held(run->peer, REQ_STATE_1);
    if (ghost->play && ghost->frame == before && run->moved_at != TRACE_LONG_AGO)
        judge_violated(run->peer, REQ_STATE_4, run->packet,
                       "message %u plays frame %u, in which the peer has already moved", now->number, before);
}

/* The frame advanced between the peer's move in it and its next opening. */
static span possible_wait(const course *run, const moment *now)
{
    if (now->before.opened_at == TRACE_LONG_AGO)
        return (span){0, UINT32_MAX};
    ghost_time moved_at = now->before.frame == run->playing.frame ? run->moved_at : run->moved_before_at;
    ghost_time next_at = now->own.opened_at == TRACE_LONG_AGO ? now->time : now->own.opened_at;
    return (span){min_of(max_of(moved_at - now->before.opened_at, 0), UINT32_MAX),
                  next_at - now->before.opened_at};
}

static void judge_move(const course *run, const moment *now, const wire_move *move)
{
    trace_peer *peer = run->peer;
    const record *before = history_record(run->past, now->number - 1);
    const played_move *last = history_move(run->past, move->counter - 1);
    span wait = move->counter == 1 ? (span){0, 0} : possible_wait(run, now);
    if (before && before->after.moves_known && move->counter - 1 != before->after.last_move)
        judge_violated(peer, REQ_STATE_4, run->packet, "the move for frame %u has counter %u, expected %u",
                       now->own.frame, move->counter, before->after.last_move + 1);
    else if (last && !is_within(distance_squared(last->position, move->position), now->game->radius))
        judge_violated(peer, REQ_STATE_4, run->packet,
                       "the move for frame %u is %s from the move for frame %u; at most 1 l is allowed",
                       now->own.frame, words_for_step(now->game, last->position, move->position).text,
                       last->frame);
    else if (!span_has(wait, move->wait))
        judge_violated(peer, REQ_STATE_4, run->packet,
                       "the move for frame %u gives a wait of %u us for the frame before, which was %s us",
                       now->own.frame, move->wait, words_for_span(wait).text);
    else
        tally_fact(peer, REQ_STATE_4, known_if(last || move->counter == 1, true));
}

void state_report_no_opening(course *run)
{
    judge_violated(run->peer, run->announced_respawn ? REQ_RESPAWN_2 : REQ_BOOT_2, run->packet,
                   "%s for frame %u, and did not open that frame at that time",
                   run->announced_respawn ? "respawned a peer" : "dropped a peer for its profile",
                   run->announced);
    run->announced = 0;
}

static void judge_announcement(course *run, const moment *now, const wire_ghost_message *ghost)
{
    for (size_t i = 0; run->announced_respawn && i < ghost->grounds_count; i++)
        if (ghost->grounds[i].type == WIRE_DROP && belongs_to_opening(&ghost->grounds[i]))
            judge_violated(
                run->peer, REQ_STATE_2, run->packet,
                "the changes for frame %u are split over messages, with a RESPAWN before the DROP of peer %u",
                run->announced, ghost->grounds[i].peer);
    if ((now->opens && ghost->frame != run->announced) ||
        trace_plainly_late(run->peer, run->announced_at, now->time - 1))
        state_report_no_opening(run);
}

void state_judge_message(course *run, const moment *now, const wire_ghost_message *ghost)
{
    judge_frame(run, now, ghost);
    if (ghost->play == WIRE_MOVE || ghost->play == WIRE_REVEAL)
        judge_move(run, now, &ghost->move);
    if (run->announced && now->linked)
        judge_announcement(run, now, ghost);
    /* A witness tests the deadline as time passes. */
    if (now->time_before != TRACE_LONG_AGO) {
        ghost_time deadline = now->time_before + now->game->ping_deadline;
        if (now->time <= deadline)
            judge_held(run->peer, REQ_STATE_5);
        else if (!run->peer->is_subject)
            REQUIRE(run->peer, REQ_STATE_5,
                    trace_plainly_late(run->peer, deadline, now->time - 1) ? NO : MAYBE, run->packet,
                    "issued no Ghost message for %s before message %u; ping_deadline is %s",
                    words_for_time(now->time - now->time_before).text, now->number,
                    words_for_time(now->game->ping_deadline).text);
    }
}

static fact has_right_frame(const moment *now, const wire_grounds *grounds)
{
    uint64_t frame = now->own.frame;
    if (belongs_to_opening(grounds))
        return known(now->opens ? grounds->frame == frame : grounds->frame >= frame);
    if (grounds->frame == frame || (!now->opens && grounds->frame == frame + 1))
        return YES;
    /* Before an opening that skips, or in one, for a change that was due before it. */
    if (!now->opens)
        return grounds->frame < frame ? NO : MAYBE;
    if (grounds->frame > frame)
        return NO;
    return known_if(now->before.frame, grounds->frame - now->before.frame <= 1);
}

static void judge_active_set(trial *t)
{
    const claim *said = t->said;
    uint8_t type = said->grounds.type;
    if (type != WIRE_DROP && type != WIRE_RESPAWN) {
        EXPECT(t, REQ_STATE_2, known(said->active || said->was_active == YES),
               same(said->was_active, known(said->active)), "peer %u %s ACTIVE in message %u with no %s",
               t->other, said->active ? "enters" : "leaves", t->now->number,
               said->active ? "RESPAWN" : "DROP");
        return;
    }
    bool respawns = type == WIRE_RESPAWN;
    const char *name = ghost_wire_field_name(type);
    EXPECT(t, REQ_STATE_2, YES, known(said->active == respawns),
           "message %u has a %s of peer %u, which is %s in its ACTIVE", t->now->number, name, t->other,
           respawns ? "not" : "still");
    EXPECT(t, REQ_STATE_2, YES, same(said->was_active, known(!respawns)),
           "message %u has a %s of peer %u, which was %s active", t->now->number, name, t->other,
           respawns ? "already" : "not");
    EXPECT(t, REQ_STATE_2, YES, has_right_frame(t->now, &said->grounds),
           "the %s of peer %u is for frame %u, in a message of frame %u", name, t->other, said->grounds.frame,
           t->now->own.frame);
}

bool state_reason_omits_numbers(uint8_t reason)
{
    static const unsigned reasons = REASON_BIT(GHOST_REASON_BAN) | REASON_BIT(GHOST_REASON_GAP) |
                                    REASON_BIT(GHOST_REASON_UNREADABLE) | REASON_BIT(GHOST_REASON_LEAVE) |
                                    REASON_BIT(GHOST_REASON_TIMEOUT) | REASON_BIT(GHOST_REASON_CELL);
    return reason <= GHOST_REASON_UNREADABLE && reasons & REASON_BIT(reason);
}

bool state_may_omit_numbers(const trial *t)
{
    return t->said->banned || state_reason_omits_numbers(t->said->grounds.reason);
}

static void judge_grounds(trial *t)
{
    const wire_grounds *grounds = &t->said->grounds;
    const sight *seen = t->seen;
    const char *name = ghost_wire_field_name(grounds->type);
    fact is_newest = known_if(seen->consumed_known, grounds->consumed == seen->consumed ||
                                                        (!grounds->consumed && seen->consumed_may_be_0));
    t->misfits |= is_newest == NO;
    EXPECT(t, REQ_STATE_3, YES, is_newest,
           "the %s of peer %u gives message %u as the newest consumed, which was %u", name, t->other,
           grounds->consumed, seen->consumed);
    look view = look_at(t->now->game, seen, &t->said->own);
    uint32_t basis = view.basis ? view.basis->frame : 0;
    /* What caused such a drop may also have emptied the evidence, before or after the basis was taken. */
    bool is_excused =
        state_may_omit_numbers(t) ? !grounds->basis || !basis : !grounds->basis && view.out_of_reach != NO;
    if (!is_excused)
        EXPECT(
            t, REQ_STATE_3, YES, known_if(view.basis || view.has_sphere == NO, grounds->basis == basis),
            "the %s of peer %u gives basis %u; for frame %u, with its message %u consumed, the basis is %u",
            name, t->other, grounds->basis, t->said->own.frame, seen->consumed, basis);
    if (grounds->type != WIRE_DROP)
        return;
    span shared = {seen->last_shared.low, min_of(seen->last_shared.high, grounds->frame - 1)};
    fact is_true = span_has(shared, grounds->last_shared) ? known_if(shared.low == shared.high, true) : NO;
    if (shared.low <= shared.high)
        EXPECT(t, REQ_STATE_3, YES, is_true,
               "the DROP of peer %u gives %u as the last shared frame, which was %s", t->other,
               grounds->last_shared, words_for_span(shared).text);
}

void state_judge_claim(trial *t)
{
    judge_active_set(t);
    if (t->said->grounds.type)
        judge_grounds(t);
    if (t->seen->extended)
        EXPECT(t, REQ_STATE_6, known(t->said->has_echo || t->said->grounds.type),
               known(!drops_for(t->said, GHOST_REASON_UNREADABLE) ||
                     t->seen->possible_breaks & REASON_BIT(GHOST_REASON_UNREADABLE)),
               "peer %u is dropped as unreadable for a field that is unknown and not critical", t->other);
}
