/* spec/ghost.md, "Messages". */
#include "ghost/sections.h"

#include <inttypes.h>

enum {
    /* MEMBER-10: a peer that is told to leave owes nothing, and may go on sending for this long. */
    LONGEST_LEAVING = 4 * SECOND
};

/* ---- STATE-1: a message is readable, with a true timestamp and frame ---- */

void state_judge_unreadable(const trace_message *message, const wire_ghost_message *ghost)
{
    /* A relay may have broken it. */
    if (!message->vouched && !message->origin->is_subject) {
        judge_undecidable(message->origin, REQ_STATE_1);
        return;
    }
    if (pipeline_judge_unreadable(message))
        return;
    judge_violated(message->origin, REQ_STATE_1, 0, "Ghost message %u is unreadable: %s %s", message->number,
                   ghost->fault.field ? ghost->fault.field : "it",
                   ghost->fault.problem ? ghost->fault.problem : "is broken");
}

void state_judge_between_rows(const issued_message *now, dated_entry earlier, ghost_time covered_at)
{
    if (now->time > covered_at + TRACE_SLACK)
        judge_violated(now->peer, REQ_STATE_1, now->packet,
                       "message %u has a timestamp %s after that of a datagram whose row covers it",
                       now->number, words_for_time(now->time - covered_at).text);
    if (earlier.entry && earlier.entry < now->number && now->time < earlier.time - TRACE_SLACK)
        judge_violated(
            now->peer, REQ_STATE_1, now->packet,
            "message %u has a timestamp %s before that of a datagram whose row does not yet cover it",
            now->number, words_for_time(earlier.time - now->time).text);
}

void state_judge_mistimed(const trace_message *message, ghost_time timestamp, span possible)
{
    judge_violated(message->origin, REQ_STATE_1, 0,
                   "message %u has timestamp %s, and was issued between game times %s and %s",
                   message->number, words_for_time(timestamp).text, words_for_time(possible.low).text,
                   words_for_time(possible.high).text);
}

void state_judge_between_steps(const trace_message *message, ghost_time timestamp)
{
    judge_violated(message->origin, REQ_STATE_1, message->packet,
                   "message %u has timestamp %s, a time at which the peer was not running", message->number,
                   words_for_time(timestamp).text);
}

static void judge_frame(const issuer_state *issuer, const issued_message *now,
                        const wire_ghost_message *ghost)
{
    uint32_t before = newest_frame(&issuer->frames)->frame;
    bool may_open = play_can_open(ghost->play);
    if (now->time < issuer->time)
        judge_violated(issuer->peer, REQ_STATE_1, issuer->packet,
                       "message %u has a timestamp %s before that of an earlier one", now->number,
                       words_for_time(issuer->time - now->time).text);
    else if (ghost->frame < before)
        judge_violated(issuer->peer, REQ_STATE_1, issuer->packet,
                       "message %u goes back from frame %u to frame %u", now->number, before, ghost->frame);
    else if (now->in_sequence && ghost->frame > before && !may_open)
        judge_violated(issuer->peer, REQ_STATE_1, issuer->packet,
                       "message %u raises the frame from %u to %u and opens nothing", now->number, before,
                       ghost->frame);
    else
        judge_held(issuer->peer, REQ_STATE_1);
}

/* ---- STATE-2: ACTIVE changes only by DROP and RESPAWN, and the application is told ---- */

/* A change is issued at once, so no frame that was in flight at a drop has advanced in its message. */
static fact has_oldest_frame(const issued_message *now, const wire_grounds *drop)
{
    uint64_t oldest = (uint64_t)now->advanced + 1;
    if (drop->frame == oldest)
        return YES;
    if (drop->frame > oldest)
        return known_if(now->opens || now->advanced != now->own.frame, false);
    /* With none in flight before this opening, it may be for the frame after the last, or the one opened. */
    if (!now->opens || (now->before.frame && drop->frame <= now->before.frame))
        return NO;
    return known_if(now->before.frame, drop->frame == now->before.frame + 1 || drop->frame == now->own.frame);
}

static fact has_right_frame(const issued_message *now, const wire_grounds *grounds)
{
    uint64_t frame = now->own.frame;
    if (now->is_pipelined && grounds->type == WIRE_DROP)
        return has_oldest_frame(now, grounds);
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

static void judge_active_set(statement_check *c)
{
    const statement *said = c->said;
    uint8_t type = said->grounds.type;
    if (type != WIRE_DROP && type != WIRE_RESPAWN) {
        EXPECT(c, REQ_STATE_2, known(said->active || said->was_active == YES),
               same(said->was_active, known(said->active)), "peer %u %s ACTIVE in message %u with no %s",
               c->other, said->active ? "enters" : "leaves", c->now->number,
               said->active ? "RESPAWN" : "DROP");
        return;
    }
    bool respawns = type == WIRE_RESPAWN;
    const char *name = ghost_wire_field_name(type);
    EXPECT(c, REQ_STATE_2, YES, known(said->active == respawns),
           "message %u has a %s of peer %u, which is %s in its ACTIVE", c->now->number, name, c->other,
           respawns ? "not" : "still");
    EXPECT(c, REQ_STATE_2, YES, same(said->was_active, known(!respawns)),
           "message %u has a %s of peer %u, which was %s active", c->now->number, name, c->other,
           respawns ? "already" : "not");
    EXPECT(c, REQ_STATE_2, YES, has_right_frame(c->now, &said->grounds),
           "the %s of peer %u is for frame %u, in a message of frame %u%s", name, c->other,
           said->grounds.frame, c->now->own.frame,
           c->now->is_pipelined ? words_of(" with ADVANCED %u", c->now->advanced).text : "");
}

void state_judge_no_opening(issuer_state *issuer)
{
    if (issuer->announced_respawn)
        respawn_judge_no_opening(issuer);
    else
        boot_judge_no_opening(issuer);
    issuer->announced = 0;
}

static void judge_announcement(issuer_state *issuer, const issued_message *now,
                               const wire_ghost_message *ghost)
{
    for (size_t i = 0; issuer->announced_respawn && i < ghost->grounds_count; i++)
        if (ghost->grounds[i].type == WIRE_DROP && belongs_to_opening(&ghost->grounds[i]))
            judge_violated(
                issuer->peer, REQ_STATE_2, issuer->packet,
                "the changes for frame %u are split over messages, with a RESPAWN before the DROP of peer %u",
                issuer->announced, ghost->grounds[i].peer);
    bool names_frame = !ghost->pipelined || issuer->announced_respawn;
    if ((now->opens && names_frame && ghost->frame != issuer->announced) ||
        trace_plainly_late(issuer->peer, issuer->announced_at, now->time - 1))
        state_judge_no_opening(issuer);
}

void state_judge_early_change(ghost_run *run, const wire_ghost_message *ghost)
{
    if (!ghost->grounds_count || !belongs_to_opening(&ghost->grounds[0]))
        judge_violated(run->subject, REQ_STATE_2, run->issuer.packet,
                       "made a change for a later frame while it was still playing frame %u",
                       newest_frame(run->frames)->frame);
}

static void judge_late_drops(const ghost_run *run, const issued_message *now, const wire_ghost_message *ghost)
{
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (ghost->grounds[i].type == WIRE_DROP && ghost->grounds[i].frame <= run->at_start.advanced)
            judge_violated(now->peer, REQ_STATE_2, now->packet,
                           "the DROP of peer %u is for frame %u, which had already advanced",
                           ghost->grounds[i].peer, ghost->grounds[i].frame);
}

const ghost_event *state_judge_change_told(ghost_run *run, const instant *at, const wire_grounds *change)
{
    bool drops = change->type == WIRE_DROP;
    const char *name = ghost_wire_field_name(change->type);
    const ghost_event *told = instant_match(at, drops ? GHOST_EVENT_DROP : GHOST_EVENT_RESPAWN, change->peer);
    if (!told)
        judge_violated(run->subject, REQ_STATE_2, run->issuer.packet,
                       "the application was not told at once of the %s of peer %u at frame %u", name,
                       change->peer, change->frame);
    else if (!at->may_hide_message && change->reason <= GHOST_REASON_UNREADABLE)
        REQUIRE(run->subject, REQ_STATE_2,
                known(told->frame == change->frame && (!drops || told->reason == change->reason)),
                run->issuer.packet,
                "the %s of peer %u is for frame %u%s%s; the application was told frame %u%s%s", name,
                change->peer, change->frame, drops ? " with reason " : "",
                drops ? ghost_reason_name(change->reason) : "", told->frame, drops ? " with reason " : "",
                drops ? ghost_reason_name(told->reason) : "");
    return told;
}

void state_judge_stray_event(ghost_run *run, const ghost_event *told)
{
    judge_violated(run->subject, REQ_STATE_2, 0,
                   "told the application of a %s of peer %u at frame %u, and issued none at that time",
                   told->kind == GHOST_EVENT_DROP ? "DROP" : "RESPAWN", told->peer, told->frame);
}

/* ---- STATE-3: grounds are true ---- */

bool state_may_omit_numbers(const statement_check *c)
{
    return c->said->banned || reason_omits_numbers(c->said->grounds.reason);
}

static void judge_grounds(statement_check *c)
{
    const wire_grounds *grounds = &c->said->grounds;
    const knowledge *knows = c->knows;
    const char *name = ghost_wire_field_name(grounds->type);
    fact is_newest = known_if(knows->consumed_known, grounds->consumed == knows->consumed ||
                                                         (!grounds->consumed && knows->consumed_may_be_0));
    c->misfits |= is_newest == NO;
    EXPECT(c, REQ_STATE_3, YES, is_newest,
           "the %s of peer %u gives message %u as the newest consumed, which was %u", name, c->other,
           grounds->consumed, knows->consumed);
    peer_sphere sphere = sphere_for(c->now->game, knows, &c->said->own);
    uint32_t basis = sphere.basis ? sphere.basis->frame : 0;
    /* What caused such a drop may also have emptied the evidence, before or after the basis was taken. */
    bool is_excused =
        state_may_omit_numbers(c) ? !grounds->basis || !basis : !grounds->basis && sphere.out_of_reach != NO;
    if (!is_excused)
        EXPECT(
            c, REQ_STATE_3, YES, known_if(sphere.basis || sphere.has_sphere == NO, grounds->basis == basis),
            "the %s of peer %u gives basis %u; for frame %u, with its message %u consumed, the basis is %u",
            name, c->other, grounds->basis, c->said->own.frame, knows->consumed, basis);
    if (grounds->type != WIRE_DROP)
        return;
    span shared = {knows->last_shared.low, min_of(knows->last_shared.high, grounds->frame - 1)};
    fact is_true = span_has(shared, grounds->last_shared) ? known_if(shared.low == shared.high, true) : NO;
    if (shared.low <= shared.high)
        EXPECT(c, REQ_STATE_3, YES, is_true,
               "the DROP of peer %u gives %u as the last shared frame, which was %s", c->other,
               grounds->last_shared, words_for_span(shared).text);
}

/* ---- STATE-4: one move in each frame, counted, within l of the last ---- */

static void judge_second_play(const issuer_state *issuer, const issued_message *now)
{
    if (now->own.frame == newest_frame(&issuer->frames)->frame &&
        (issuer->frames.moved_at[0] != TRACE_LONG_AGO || flown_at(issuer->frames.flight, now->own.frame)))
        judge_violated(now->peer, REQ_STATE_4, issuer->packet,
                       "message %u plays frame %u, in which the peer has already moved", now->number,
                       now->own.frame);
}

static void judge_move(const issuer_state *issuer, const issued_message *now, const wire_ghost_message *ghost,
                       size_t index)
{
    trace_peer *peer = issuer->peer;
    wire_reveal played = move_at(ghost, index);
    const wire_move *move = &played.move;
    const played_move *last = history_move(issuer->past, move->counter - 1);
    move_bounds due = issuer_move_bounds(issuer, now, ghost, index);
    if (due.counter && move->counter != due.counter)
        judge_violated(peer, REQ_STATE_4, issuer->packet, "the move for frame %u has counter %u, expected %u",
                       played.frame, move->counter, due.counter);
    else if (last && !is_within(distance_squared(last->position, move->position), now->game->radius))
        judge_violated(peer, REQ_STATE_4, issuer->packet,
                       "the move for frame %u is %s from the move for frame %u; at most 1 l is allowed",
                       played.frame, words_for_step(now->game, last->position, move->position).text,
                       last->frame);
    else if (!span_has(due.wait, move->wait))
        judge_violated(peer, REQ_STATE_4, issuer->packet,
                       "the move for frame %u gives a wait of %u us for %s, which was %s us", played.frame,
                       move->wait,
                       ghost->pipelined ? "the newest frame that had advanced" : "the frame before",
                       words_for_span(due.wait).text);
    else
        tally_fact(peer, REQ_STATE_4, known_if(last || move->counter == 1, true));
}

bool state_judge_long_step(ghost_run *run, const trace_command *move)
{
    if (!run->has_position || is_within(distance_squared(run->position, move->point), run->game->radius))
        return false;
    REQUIRE(run->subject, REQ_STATE_4, known(move->rejected), 0,
            "took %s from its application; at most 1 l is allowed",
            words_for_step(run->game, run->position, move->point).text);
    return true;
}

void state_judge_opening(ghost_run *run, const issued_message *now)
{
    if (now->is_pipelined ? !run_find_submitted(run, 0) : !run->submitted_count)
        judge_violated(now->peer, REQ_STATE_4, now->packet,
                       "opened frame %u, though the application had submitted no move", now->own.frame);
}

/* ---- STATE-5: a message within ping_deadline ---- */

static void judge_pause(const issuer_state *issuer, ghost_time since, ghost_time now, bool issues)
{
    uint32_t limit = issuer->peer->game->parameters.ping_deadline;
    timed_duty ping = {since + limit, now, issues};
    REQUIRE_IN_TIME(issuer->peer, REQ_STATE_5, ping, issuer->packet,
                    "issued no Ghost message in the %s after %s; ping_deadline is %s",
                    words_for_time(now - since).text, issuer->number ? "the one before" : "its WELCOME",
                    words_for_time(limit).text);
}

/* For a peer that never issues another message. */
void state_judge_silence(issuer_state *issuer, ghost_time time)
{
    trace_peer *peer = issuer->peer;
    uint32_t limit = peer->game->parameters.ping_deadline;
    if (!issuer->in_sequence || issuer->time == TRACE_LONG_AGO || issuer->silence_told ||
        peer->leaving_at != TRACE_FAR_OFF)
        return;
    /* A process that was held up may be told to leave only as it wakes, long after the deadline. */
    if (!issuer->overdue_at && trace_plainly_late(peer, issuer->time + limit, time))
        issuer->overdue_at = time;
    if (!issuer->overdue_at || !trace_plainly_late(peer, issuer->overdue_at + LONGEST_LEAVING, time))
        return;
    issuer->silence_told = true;
    judge_pause(issuer, issuer->time, time, false);
}

void state_judge_deadline(ghost_run *run, ghost_time time)
{
    judge_pause(&run->issuer, run->issued_at, time, false);
}

/* ---- STATE-6: an unknown field that is not critical is skipped ---- */

static void judge_unknown_field(statement_check *c)
{
    EXPECT(c, REQ_STATE_6, known(c->said->has_echo || c->said->grounds.type),
           known(!drops_for(c->said, GHOST_REASON_UNREADABLE) ||
                 c->knows->possible_reasons & REASON_BIT(GHOST_REASON_UNREADABLE)),
           "peer %u is dropped as unreadable for a field that is unknown and not critical", c->other);
}

/* ---- STATE-7: the move is the application's, which only a run shows ---- */

static void judge_submitted_move(ghost_run *run, const issued_message *now, wire_reveal played)
{
    const wire_move *move = &played.move;
    bool is_opened_now = now->opens && played.frame == now->own.frame;
    const submitted_move *given =
        now->is_pipelined ? run_find_submitted(run, is_opened_now ? 0 : played.frame) : run->submitted;
    if (given)
        REQUIRE(now->peer, REQ_STATE_7,
                known(is_same_place(given->position, move->position) &&
                      given->data == trace_digest(now->peer->game->trace, move->data)),
                now->packet, "the move for frame %u is not the one that the application submitted",
                played.frame);
}

/* ---- The order in which they are applied ---- */

void state_judge_message(issuer_state *issuer, const issued_message *now, const wire_ghost_message *ghost)
{
    judge_frame(issuer, now, ghost);
    if (ghost->play)
        judge_second_play(issuer, now);
    for (size_t i = 0; i < count_moves(ghost); i++)
        judge_move(issuer, now, ghost, i);
    if (issuer->announced && now->in_sequence)
        judge_announcement(issuer, now, ghost);
    if (now->time_before != TRACE_LONG_AGO)
        judge_pause(issuer, now->time_before, now->time, true);
}

void state_judge_in_run(ghost_run *run, const issued_message *now, const wire_ghost_message *ghost)
{
    for (size_t i = 0; i < count_moves(ghost); i++)
        judge_submitted_move(run, now, move_at(ghost, i));
    judge_late_drops(run, now, ghost);
}

void state_judge_statement(statement_check *c)
{
    judge_active_set(c);
    if (c->said->grounds.type)
        judge_grounds(c);
    if (c->knows->extended)
        judge_unknown_field(c);
}
