/* spec/ghost.md, "Profiles". PROFILE-3 is a deadline, so each mode keeps it. */
#include "ghost/rules.h"

#include <inttypes.h>

void profile_judge_echo(trial *t)
{
    const wire_echo *echo = &t->said->echo;
    const sight *seen = t->seen;
    if (!seen->echoable_known) {
        trial_note(t, REQ_PROFILE_1, MAYBE);
    } else if (echo->number != seen->echoable) {
        t->misfits = true;
        EXPECT(t, seen->banned == YES && echo->number > seen->echoable ? REQ_BAN_4 : REQ_PROFILE_1, YES, NO,
               "message %u echoes message %u of peer %u, whose newest readable message consumed%s is %u",
               t->now->number, echo->number, t->other, seen->banned == YES ? " before its ban" : "",
               seen->echoable);
    } else if (echo->timestamp != seen->echoable_timestamp) {
        EXPECT(t, REQ_PROFILE_1, YES, NO,
               "the echo of message %u of peer %u has timestamp %u; the message has %u", echo->number,
               t->other, echo->timestamp, seen->echoable_timestamp);
    } else {
        span held = {min_of(max_of(t->now->time - seen->echoable_at.high, 0), INT32_MAX),
                     min_of(t->now->time - seen->echoable_at.low, INT32_MAX)};
        EXPECT(
            t, REQ_PROFILE_1, YES, known(span_has(held, echo->held)),
            "the echo of message %u of peer %u was held for %u us by its own account, and in truth for %s us",
            echo->number, t->other, echo->held, words_for_span(held).text);
    }
}

static void judge_missing_echo(trial *t)
{
    const claim *said = t->said;
    const sight *seen = t->seen;
    bool is_subject = said->grounds.type == WIRE_RESPAWN || said->grounds.type == WIRE_VIEW;
    fact is_near = both(known(said->active), t->view.in_boot_radius);
    fact is_due = either(known(is_subject), either(t->teammate, is_near));
    if (is_due == NO || t->now->is_full || said->banned)
        return;
    fact has_message = known_if(seen->is_known, seen->evidence.newest);
    if (is_subject && said->grounds.basis)
        has_message = either(has_message, known(!seen->is_known));
    EXPECT(t, REQ_PROFILE_2, all_of(is_due, has_message, known(seen->banned != YES)), known(said->has_echo),
           "message %u does not echo peer %u, %s", t->now->number, t->other,
           is_subject           ? "though it has grounds for it"
           : t->teammate == YES ? "a teammate"
                                : words_of("which is active; %s",
                                           words_for_sphere(t->now->game, &t->view, said->own.frame).text)
                                      .text);
}

static void judge_numbers(trial *t)
{
    const wire_grounds *stated = &t->said->grounds;
    const profile_bounds *truth = &t->seen->profile;
    const char *name = ghost_wire_field_name(stated->type);
    if (state_may_omit_numbers(t) && !stated->count)
        return;
    uint64_t sum_squared = stated->sum * stated->sum;
    if (stated->count > t->now->peer->ghost.window || stated->count * stated->squares < sum_squared ||
        stated->squares > sum_squared) {
        EXPECT(t, REQ_PROFILE_4, YES, NO,
               "the %s of peer %u gives count %u, sum %" PRIu64 " and squares %" PRIu64
               ", which no window of %u samples can have",
               name, t->other, stated->count, stated->sum, stated->squares, t->now->peer->ghost.window);
        return;
    }
    if (!truth->is_known) {
        trial_note(t, REQ_PROFILE_4, MAYBE);
        return;
    }
    span age = {min_of(max_of(t->now->time - truth->newest_at.high, 0), WIRE_MAX_DELAY),
                min_of(t->now->time - truth->newest_at.low, WIRE_MAX_DELAY)};
    bool fits = span_has(truth->count, stated->count) && span_has(truth->sum, (int64_t)stated->sum) &&
                span_has(truth->squares, (int64_t)stated->squares) && span_has(age, stated->age);
    EXPECT(t, REQ_PROFILE_4, YES, fits ? known_if(truth->count.low == truth->count.high, true) : NO,
           "the %s of peer %u gives count %u, sum %" PRIu64 ", squares %" PRIu64
           " and age %u us; its echoes give count %s, sum %s, squares %s and age %s us",
           name, t->other, stated->count, stated->sum, stated->squares, stated->age,
           words_for_span(truth->count).text, words_for_span(truth->sum).text,
           words_for_span(truth->squares).text, words_for_span(age).text);
}

static void judge_view(trial *t)
{
    const claim *said = t->said;
    fact has_grounds = known(said->grounds.type || said->just_respawned);
    EXPECT(t, REQ_PROFILE_5, all_of(known(said->active), t->view.hold, t->view.in_boot_radius), has_grounds,
           "the opening of frame %u has no VIEW of peer %u, an active hold delay; %s", said->own.frame,
           t->other, words_for_sphere(t->now->game, &t->view, said->own.frame).text);
    ghost_time unviewed = t->now->time - max_of(said->unviewed_since, t->seen->followed_since);
    if (unviewed > ONE_SECOND && !said->banned)
        EXPECT(t, REQ_PROFILE_5, t->seen->member, has_grounds,
               "the opening of frame %u has no VIEW of peer %u, and none has had one for %s", said->own.frame,
               t->other, words_for_time(unviewed).text);
    else if (said->grounds.type == WIRE_VIEW)
        trial_note(t, REQ_PROFILE_5, YES);
}

void profile_judge_claim(trial *t)
{
    if (t->said->has_echo)
        profile_judge_echo(t);
    judge_missing_echo(t);
    if (t->said->grounds.type)
        judge_numbers(t);
    if (t->now->opens && !t->now->is_full)
        judge_view(t);
}
