/* spec/pipeline.md, "Frames in flight", and LOCKSTEP-6 as that page reads it. PIPELINE-9 is advice. */
#include "ghost/sections.h"

/* ---- PIPELINE-4: the form of a message ---- */

bool pipeline_judge_unreadable(const trace_message *message)
{
    wire_ghost_message plain;
    if (!message->origin->game->is_pipelined ||
        ghost_wire_read_ghost_message(message->payload, message->origin->id, &plain) != WIRE_OK)
        return false;
    judge_violated(message->origin, REQ_PIPELINE_4, 0,
                   "the game is pipelined, and Ghost message %u does not begin with ADVANCED",
                   message->number);
    return true;
}

void pipeline_judge_echo_of_plain(statement_check *c)
{
    EXPECT(c, REQ_PIPELINE_4, YES, NO,
           "message %u echoes message %u of peer %u, which is not pipelined and so is unreadable",
           c->now->number, c->said->echo.number, c->other);
}

/* ---- PIPELINE-5: when a frame is opened ---- */

static void judge_depth(const issuer_state *issuer, const issued_message *now)
{
    flight_log *flight = issuer->frames.flight;
    uint32_t depth = now->game->depth;
    uint32_t count = count_flown_after(flight, now->advanced);
    bool is_counted =
        now->own.frame - now->advanced <= depth || (flight && flight->whole_above <= now->advanced);
    REQUIRE(now->peer, REQ_PIPELINE_5, count >= depth ? NO : known_if(is_counted, true), issuer->packet,
            "opened frame %u with %u frames in flight; depth is %u", now->own.frame, count, depth);
}

static void judge_due(const issued_message *now)
{
    /* Above the frame limit it breaks CATCHUP-3. */
    if (now->game_time >= 0 && now->own.frame > frame_limit(now->game, now->game_time))
        return;
    REQUIRE(now->peer, REQ_PIPELINE_5, either(now->combined.reaches, known_if(now->is_combined, false)),
            now->packet, "opened frame %u before it was due: %s", now->own.frame, catchup_target(now).text);
}

void pipeline_judge_lawful_step(ghost_run *run, const trace_command *move)
{
    if (move->rejected && !run_find_submitted(run, 0) && count_in_flight(run->frames) < run->game->depth)
        judge_violated(run->subject, REQ_PIPELINE_5, 0,
                       "refused a lawful move from its application, with %u frames in flight; depth is %u",
                       count_in_flight(run->frames), run->game->depth);
}

void pipeline_judge_held_move(ghost_run *run, ghost_time time)
{
    uint32_t last = newest_frame(run->frames)->frame;
    uint32_t count = count_in_flight(run->frames);
    int64_t due = run_due_frame(run, time).low;
    if (last >= frame_limit(run->game, time))
        judge_held(run->subject, REQ_CATCHUP_3);
    if (count >= run->game->depth || last >= min_of(due, frame_limit(run->game, time)))
        judge_held(run->subject, REQ_PIPELINE_5);
    else
        OVERDUE(run, REQ_PIPELINE_5,
                "has not opened a frame for the submitted move, though frame %u is due and %u are in flight",
                (uint32_t)due, count);
}

void pipeline_judge_stray_opening(ghost_run *run, const ghost_event *told)
{
    if (run->frames->flight)
        judge_violated(
            run->subject, REQ_PIPELINE_5, 0,
            "told the application that it opened frame %u, and issued no such opening at that time",
            told->frame);
}

/* ---- PIPELINE-6, PIPELINE-8 and LOCKSTEP-6: a peer's own commitments ---- */

/* The queue as the messages before, and the fields so far, leave it. */
typedef struct own_queue {
    const issuer_state *issuer;
    const issued_message *now;
    commitment_log *log;
    commitment_queue queue;
    uint32_t clock;
    bool hashes_tested;
} own_queue;

static void judge_reveal(own_queue *own, const wire_reveal *reveal)
{
    trace_peer *peer = own->now->peer;
    uint64_t packet = own->issuer->packet;
    uint32_t oldest = 0;
    fact is_pending = queue_has(own->log, &own->queue, own->clock, reveal->frame);
    if (queue_oldest(own->log, &own->queue, own->clock, &oldest) == YES && oldest < reveal->frame) {
        judge_violated(peer, REQ_PIPELINE_6, packet,
                       "revealed its move for frame %u before that for frame %u", reveal->frame, oldest);
        judge_violated(peer, REQ_LOCKSTEP_6, packet,
                       "the REVEAL is for frame %u, and the oldest commitment not yet revealed for frame %u",
                       reveal->frame, oldest);
    } else if (is_pending == NO) {
        judge_violated(peer, REQ_LOCKSTEP_6, packet, "the REVEAL for frame %u is of no pending commitment",
                       reveal->frame);
    } else {
        fact hashes = own->hashes_tested ? YES : log_confirms(own->log, peer->game->id, peer->id, reveal);
        REQUIRE(peer, REQ_LOCKSTEP_6, both(is_pending, hashes), packet,
                "the REVEAL for frame %u does not hash to the COMMIT for frame %u", reveal->frame,
                reveal->frame);
    }
    own->queue.ended = reveal->frame;
    own->queue.is_exact = true;
}

static void judge_open_move(own_queue *own)
{
    uint32_t oldest = 0;
    fact is_hiding = queue_oldest(own->log, &own->queue, own->clock, &oldest);
    REQUIRE(own->now->peer, REQ_PIPELINE_8, opposite(is_hiding), own->issuer->packet,
            "opened frame %u with a MOVE while its commitment for frame %u was not revealed",
            own->now->own.frame, oldest);
    own->queue.ended = own->now->own.frame;
}

/* A run knows which frames are in flight, and judges more in pipeline_judge_flight. */
static void judge_advanced(own_queue *own, const wire_ghost_message *ghost)
{
    const issued_message *now = own->now;
    flight_log *flight = own->issuer->frames.flight;
    uint64_t packet = own->issuer->packet;
    uint32_t oldest = ghost->frame;
    uint32_t next = ghost->advanced + 1;
    if (queue_oldest(own->log, &own->queue, (uint32_t)min_of(own->clock, ghost->advanced), &oldest) == YES ||
        (ghost->play == WIRE_COMMIT && ghost->advanced == ghost->frame))
        judge_violated(now->peer, REQ_PIPELINE_6, packet,
                       "message %u has ADVANCED %u, while its move for frame %u is not yet issued",
                       now->number, ghost->advanced, oldest);
    else if (flight && ghost->advanced < flight->stated)
        judge_violated(now->peer, REQ_PIPELINE_6, packet, "message %u has ADVANCED %u, after one with %u",
                       now->number, ghost->advanced, flight->stated);
    else if (!now->peer->is_subject)
        REQUIRE(now->peer, REQ_PIPELINE_6,
                next >= ghost->frame || flown_at(flight, next)
                    ? YES
                    : known_if(flight && next > flight->whole_above, false),
                packet, "message %u has ADVANCED %u, though frame %u was skipped and is not in flight",
                now->number, ghost->advanced, next);
}

void pipeline_judge_message(const issuer_state *issuer, const issued_message *now,
                            const wire_ghost_message *ghost)
{
    const past_message *before = history_message(issuer->past, now->number - 1);
    const past_message *taken = history_message(issuer->past, now->number);
    own_queue own = {.issuer = issuer,
                     .now = now,
                     .log = issuer->past->commitments,
                     .queue = {.first_opened = 1, .is_exact = now->number == 1},
                     .clock = now->number == 1 ? 0 : ghost->frame - (ghost->play != 0),
                     .hashes_tested = taken && taken->tested && !taken->cheat};
    if (before && before->after.newest) {
        own.queue = before->after.queue;
        own.clock = before->after.clock;
    }
    judge_held(now->peer, REQ_PIPELINE_4);
    for (size_t i = 0; i < ghost->reveal_count; i++)
        judge_reveal(&own, &ghost->reveals[i]);
    if (ghost->play == WIRE_MOVE)
        judge_open_move(&own);
    judge_advanced(&own, ghost);
    if (now->opens)
        judge_depth(issuer, now);
    pipeline_judge_digest_order(issuer, now, ghost);
}

/* PIPELINE-5 and PIPELINE-6, by what the application was told. */
void pipeline_judge_flight(ghost_run *run, const instant *at, const issued_message *now)
{
    const ghost_event *told = now->opens ? instant_match(at, GHOST_EVENT_OPENED, 0) : NULL;
    if (now->opens)
        REQUIRE(now->peer, REQ_PIPELINE_5, known(told && told->frame == now->own.frame), now->packet,
                "opened frame %u, and told the application %s", now->own.frame,
                told ? words_of("frame %u", told->frame).text : "nothing");
    uint32_t due = is_open(run->frames) ? oldest_frame(run->frames)->frame - 1 : now->own.frame;
    if (!at->may_hide_message)
        REQUIRE(now->peer, REQ_PIPELINE_6, known(now->advanced == due), now->packet,
                "message %u has ADVANCED %u; by the advances that the application was told of, it is %u",
                now->number, now->advanced, due);
}

/* ---- PIPELINE-7: a reveal follows within REVEAL_DELAY ---- */

static void judge_reveal_time(trace_peer *peer, flown_frame *commit, ghost_time time, bool reveals,
                              uint64_t packet)
{
    if (commit->reveal_judged)
        return;
    if (commit->ready_at == TRACE_FAR_OFF) {
        if (reveals)
            tally_fact(peer, REQ_PIPELINE_7,
                       known_if(peer->is_subject || time - commit->own.opened_at <= REVEAL_DELAY, true));
        return;
    }
    timed_duty reveal = {commit->ready_at + REVEAL_DELAY, time, reveals};
    commit->reveal_judged = reveals || trace_plainly_late(peer, reveal.deadline, time);
    REQUIRE_IN_TIME(peer, REQ_PIPELINE_7, reveal, packet,
                    "had not revealed its move for frame %u %s after its commitment was ready; at most %s is "
                    "allowed",
                    commit->own.frame, words_for_time(time - commit->ready_at).text,
                    words_for_time(REVEAL_DELAY).text);
}

/* In a capture, rows show by when a commitment was ready. */
static void judge_captured_reveals(const issued_message *now)
{
    flight_log *flight = now->issuer->frames.flight;
    const combined_facts *all = &now->combined;
    if (!now->in_sequence || !flight)
        return;
    uint32_t last = (uint32_t)max_of(all->answered_through, now->revealed.frame);
    for (flown_frame *each = flown_after(flight, (uint32_t)max_of(now->advanced, flight->whole_above));
         each && each->own.frame <= last; each = flown_after(flight, each->own.frame)) {
        bool is_revealed = each->own.frame <= now->revealed.frame;
        if (each->moved_at < now->time || (each->moved_at == now->time && !is_revealed))
            continue;
        if (each->own.frame <= all->answered_through)
            each->ready_at = min_of(each->ready_at, all->answered_by);
        judge_reveal_time(now->peer, each, now->time, is_revealed, now->packet);
    }
}

void pipeline_judge_combined(const issued_message *now)
{
    if (now->opens)
        judge_due(now);
    flown_frame *revealed = flown_at(now->issuer->frames.flight, now->revealed.frame);
    if (!now->peer->is_subject)
        judge_captured_reveals(now);
    else if (revealed)
        judge_reveal_time(now->peer, revealed, now->time, true, now->packet);
    if (now->passed.frame && !now->peer->is_subject)
        judge_undecidable(now->peer, REQ_LOCKSTEP_5);
}

/* PIPELINE-7, and LOCKSTEP-2 for a commitment that is rightly kept. */
void pipeline_judge_hidden_moves(ghost_run *run, ghost_time time)
{
    flown_frame *oldest = flown_after(run->frames->flight, run->frames->moved);
    if (!oldest || run->frames->may_have_moved)
        return;
    if (oldest->ready_at == TRACE_FAR_OFF)
        judge_held(run->subject, REQ_LOCKSTEP_2);
    judge_reveal_time(run->subject, oldest, time, false, run->issuer.packet);
}
