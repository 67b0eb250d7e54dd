/* spec/ghost.md, "Profiles". */
#include "ghost/sections.h"

#include <inttypes.h>

/* PROFILE-1. To echo what came after a ban breaks BAN-4. */
void profile_judge_echo(statement_check *c)
{
    const wire_echo *echo = &c->said->echo;
    const knowledge *knows = c->knows;
    if (!knows->echoable_known) {
        check_note(c, REQ_PROFILE_1, MAYBE);
    } else if (knows->not_pipelined && echo->number == knows->not_pipelined) {
        pipeline_judge_echo_of_plain(c);
    } else if (echo->number != knows->echoable) {
        c->misfits = true;
        EXPECT(c, knows->banned == YES && echo->number > knows->echoable ? REQ_BAN_4 : REQ_PROFILE_1, YES, NO,
               "message %u echoes message %u of peer %u, whose newest readable message consumed%s is %u",
               c->now->number, echo->number, c->other, knows->banned == YES ? " before its ban" : "",
               knows->echoable);
    } else if (echo->timestamp != knows->echoable_timestamp) {
        EXPECT(c, REQ_PROFILE_1, YES, NO,
               "the echo of message %u of peer %u has timestamp %u; the message has %u", echo->number,
               c->other, echo->timestamp, knows->echoable_timestamp);
    } else {
        span held = {min_of(max_of(c->now->time - knows->echoable_at.high, 0), INT32_MAX),
                     min_of(c->now->time - knows->echoable_at.low, INT32_MAX)};
        EXPECT(
            c, REQ_PROFILE_1, YES, known(span_has(held, echo->held)),
            "the echo of message %u of peer %u was held for %u us by its own account, and in truth for %s us",
            echo->number, c->other, echo->held, words_for_span(held).text);
    }
}

/* PROFILE-2 */
static void judge_missing_echo(statement_check *c)
{
    const statement *said = c->said;
    const knowledge *knows = c->knows;
    bool is_subject = said->grounds.type == WIRE_RESPAWN || said->grounds.type == WIRE_VIEW;
    fact is_near = both(known(said->active && !c->now->is_pipelined), c->sphere.in_boot_radius);
    fact is_due = either(known(is_subject), either(c->teammate, is_near));
    if (is_due == NO || c->now->is_full || said->banned)
        return;
    fact has_message = known_if(knows->is_known, knows->evidence.newest);
    if (is_subject && said->grounds.basis)
        has_message = either(has_message, known(!knows->is_known));
    EXPECT(c, REQ_PROFILE_2, all_of(is_due, has_message, known(knows->banned != YES)), known(said->has_echo),
           "message %u does not echo peer %u, %s", c->now->number, c->other,
           is_subject           ? "though it has grounds for it"
           : c->teammate == YES ? "a teammate"
                                : words_of("which is active; %s",
                                           words_for_sphere(c->now->game, &c->sphere, said->own.frame).text)
                                      .text);
}

/* PROFILE-3. To ignore a message for its unknown field breaks STATE-6. */
static void judge_echo_deadline(trace_peer *peer, ghost_peer_id other, bool is_extended, timed_duty echo,
                                uint64_t packet)
{
    uint32_t limit = peer->game->parameters.echo_deadline;
    REQUIRE_IN_TIME(peer, is_extended ? REQ_STATE_6 : REQ_PROFILE_3, echo, packet,
                    "had not echoed a message of peer %u%s %s after it consumed it; echo_deadline is %s",
                    other, is_extended ? ", which has an unknown field that is not critical," : "",
                    words_for_time(echo.now - echo.deadline + limit).text, words_for_time(limit).text);
}

/* Finds from a capture since when an echo is owed. Only of an active peer does a row show that a message was
 * consumed, and not passed over. */
void profile_judge_inferred_deadline(inferred_peer *inferred, const ghost_history *past,
                                     const issued_message *now, const statement *said, const row_column *row)
{
    bool is_news = said->has_echo && said->echo.number > inferred->consumed;
    if (is_news && inferred->consumed && inferred->named_at >= now->in_sequence_since && now->in_sequence)
        inferred->unechoed_since =
            min_of(inferred->owes_echo ? inferred->unechoed_since : now->time, now->time - said->echo.held);
    else if (!inferred->owes_echo || !now->in_sequence || (!said->active && !is_news))
        inferred->unechoed_since = TRACE_FAR_OFF;
    inferred->owes_echo = inferred->unechoed_since != TRACE_FAR_OFF;
    if (inferred->owes_echo) {
        timed_duty echo = {inferred->unechoed_since + now->game->echo_deadline, now->time, is_news};
        judge_echo_deadline(now->peer, inferred->base.id, false, echo, now->packet);
        inferred->owes_echo = !is_news && !trace_plainly_late(now->peer, echo.deadline, echo.now);
    }
    if (inferred->owes_echo || said->has_echo || !said->active || !row->follows || !inferred->stayed_active ||
        inferred->named_at < now->in_sequence_since)
        return;
    const past_message *newest = message_at(past, row->entry);
    inferred->owes_echo =
        newest && inferred->consumed && newest->after.newest > inferred->consumed && row->is_prompt;
    inferred->unechoed_since = row->time;
}

void profile_judge_deadline(ghost_run *run, const run_member *other, ghost_time time)
{
    if (other->unechoed)
        judge_echo_deadline(run->subject, other->base.id, other->live.extended,
                            (timed_duty){other->unechoed_since + run->game->echo_deadline, time, false},
                            run->issuer.packet);
}

void profile_judge_echoed(ghost_run *run)
{
    judge_held(run->subject, REQ_PROFILE_3);
}

/* PROFILE-4 */
static void judge_numbers(statement_check *c)
{
    const wire_grounds *stated = &c->said->grounds;
    const profile_bounds *truth = &c->knows->profile;
    const char *name = ghost_wire_field_name(stated->type);
    if (state_may_omit_numbers(c) && !stated->count)
        return;
    uint64_t sum_squared = stated->sum * stated->sum;
    if (stated->count > c->now->peer->ghost.window || stated->count * stated->squares < sum_squared ||
        stated->squares > sum_squared) {
        EXPECT(c, REQ_PROFILE_4, YES, NO,
               "the %s of peer %u gives count %u, sum %" PRIu64 " and squares %" PRIu64
               ", which no window of %u samples can have",
               name, c->other, stated->count, stated->sum, stated->squares, c->now->peer->ghost.window);
        return;
    }
    if (!truth->is_known) {
        check_note(c, REQ_PROFILE_4, MAYBE);
        return;
    }
    span age = {min_of(max_of(c->now->time - truth->newest_at.high, 0), WIRE_MAX_DELAY),
                min_of(c->now->time - truth->newest_at.low, WIRE_MAX_DELAY)};
    bool fits = span_has(truth->count, stated->count) && span_has(truth->sum, (int64_t)stated->sum) &&
                span_has(truth->squares, (int64_t)stated->squares) && span_has(age, stated->age);
    EXPECT(c, REQ_PROFILE_4, YES, fits ? known_if(truth->count.low == truth->count.high, true) : NO,
           "the %s of peer %u gives count %u, sum %" PRIu64 ", squares %" PRIu64
           " and age %u us; its echoes give count %s, sum %s, squares %s and age %s us",
           name, c->other, stated->count, stated->sum, stated->squares, stated->age,
           words_for_span(truth->count).text, words_for_span(truth->sum).text,
           words_for_span(truth->squares).text, words_for_span(age).text);
}

/* PROFILE-5 */
static void judge_view(statement_check *c)
{
    const statement *said = c->said;
    fact has_grounds = known(said->grounds.type || said->just_respawned);
    EXPECT(c, REQ_PROFILE_5, all_of(known(said->active), c->sphere.hold, c->sphere.in_boot_radius),
           has_grounds, "the opening of frame %u has no VIEW of peer %u, an active hold delay; %s",
           said->own.frame, c->other, words_for_sphere(c->now->game, &c->sphere, said->own.frame).text);
    ghost_time unviewed = c->now->time - max_of(said->unviewed_since, c->knows->followed_since);
    ghost_time interval = c->now->is_pipelined && said->active ? 4 * SECOND : SECOND;
    if (unviewed > interval && !said->banned)
        EXPECT(c, REQ_PROFILE_5, c->knows->member, has_grounds,
               "the opening of frame %u has no VIEW of peer %u, and none has had one for %s", said->own.frame,
               c->other, words_for_time(unviewed).text);
    else if (said->grounds.type == WIRE_VIEW)
        check_note(c, REQ_PROFILE_5, YES);
}

void profile_judge_statement(statement_check *c)
{
    if (c->said->has_echo)
        profile_judge_echo(c);
    judge_missing_echo(c);
    if (c->said->grounds.type)
        judge_numbers(c);
    if (c->now->opens && !c->now->is_full)
        judge_view(c);
}
