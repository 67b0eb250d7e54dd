/* spec/pipeline.md, "Two deadlines": PIPELINE-11 for a peer that is not bound, and PIPELINE-12 for one that
 * is. */
#include "ghost/sections.h"

typedef struct deadlines {
    requirement_id rule;
    const char *reason;
    ghost_time to_answer, to_move;
} deadlines;

/* Whether the other has missed a deadline in any frame in flight. With YES, the rest is of the first. */
typedef struct missed_deadline {
    fact is_missed;
    uint32_t frame;
    ghost_time waited, limit;
    bool has_answered;
} missed_deadline;

/* A STATUS that lacks it breaks PIPELINE-3. */
static ghost_time reveal_wait_of(const trace_peer *peer)
{
    return peer->ghost.reveal_wait ? peer->ghost.reveal_wait : 2 * (ghost_time)peer->ghost.max_wait;
}

static deadlines deadlines_for(const issued_message *now, bool is_bound)
{
    ghost_time first = is_bound ? now->game->stall_limit : now->peer->ghost.max_wait;
    return (deadlines){is_bound ? REQ_PIPELINE_12 : REQ_PIPELINE_11, is_bound ? "stall" : "wait", first,
                       first + reveal_wait_of(now->peer) - now->peer->ghost.max_wait};
}

static missed_deadline find_missed(const statement_check *c, const deadlines *limits, uint32_t advanced)
{
    const issued_message *now = c->now;
    flight_log *flight = now->issuer->frames.flight;
    /* A run takes the frames of the messages that it never saw on trust. */
    missed_deadline found = {
        .is_missed = known_if(flight && (advanced >= flight->whole_above || now->peer->is_subject), false)};
    for (const flown_frame *each = flown_after(flight, advanced); each && each->own.frame <= now->own.frame;
         each = flown_after(flight, each->own.frame)) {
        uint32_t frame = each->own.frame;
        fact is_over = has_waited(now, &each->own, limits->to_answer);
        if (is_over == NO)
            break;
        own_frame own = issuer_frame(now->issuer, now->number, frame);
        peer_sphere sphere = sphere_for(now->game, c->knows, &own);
        fact lacks = either(opposite(sphere.answered), has_waited(now, &own, limits->to_move));
        fact missed =
            both(both(is_active_in(c->said->active_from, frame), is_awaited(&sphere)), both(is_over, lacks));
        if (missed == YES)
            return (missed_deadline){YES, frame, now->time - own.opened_at,
                                     sphere.answered == NO ? limits->to_answer : limits->to_move,
                                     sphere.answered != NO};
        found.is_missed = either(found.is_missed, missed);
    }
    return found;
}

static words how_it_stood(const statement_check *c)
{
    const own_frame *oldest = &c->said->own;
    if (oldest->opened_at == TRACE_LONG_AGO)
        return words_of("frame %u was not in flight", oldest->frame);
    return words_of("the wait of frame %u was %s%s", oldest->frame,
                    words_for_time(c->now->time - oldest->opened_at).text,
                    c->knows->is_known ? words_of(", and its clock %u", c->knows->evidence.clock).text : "");
}

void pipeline_judge_timeout(statement_check *c, bool is_stall)
{
    deadlines limits = deadlines_for(c->now, is_stall);
    uint32_t frame = c->said->grounds.frame;
    EXPECT(c, limits.rule, YES, find_missed(c, &limits, frame - 1).is_missed,
           "peer %u dropped for %s at frame %u, though in no frame in flight was it awaited for %s with no "
           "answer, or for %s; %s",
           c->other, limits.reason, frame, words_for_time(limits.to_answer).text,
           words_for_time(limits.to_move).text, how_it_stood(c).text);
}

bool pipeline_find_timeout(const statement_check *c, due_drop *due)
{
    if (c->bound == MAYBE || c->now->game->mode == GHOST_MODE_PLAIN_AS)
        return false;
    deadlines limits = deadlines_for(c->now, c->bound == YES);
    missed_deadline missed = find_missed(c, &limits, c->now->advanced);
    if (missed.is_missed != YES)
        return false;
    due->rule = limits.rule;
    due->packet = c->now->packet;
    due->since = c->now->time;
    /* A bond that has just ended leaves a wait that is already over the limit. */
    if (c->bound == YES || !c->said->offered)
        due->since = max_of(c->now->time - missed.waited + missed.limit, c->said->about->withdrawn_at);
    due->undone =
        words_of("waited %s >= %s at frame %u for the %s of peer %u, which is awaited and still active",
                 words_for_time(missed.waited).text, words_for_time(missed.limit).text, missed.frame,
                 missed.has_answered ? "move" : "answer", c->other);
    return true;
}

/* A wait that no message showed while it lasted shows in a later move. */
void pipeline_judge_stated_wait(const issued_message *now, const own_frame *of, ghost_time wait)
{
    ghost_time limit = reveal_wait_of(now->peer) + REVEAL_DELAY;
    timed_duty drop = {of->opened_at + limit, of->opened_at + wait - 1, false};
    REQUIRE_IN_TIME(now->peer, REQ_PIPELINE_11, drop, now->packet,
                    "waited %s at frame %u, though no peer is bound; reveal_wait is %s",
                    words_for_time(wait).text, of->frame, words_for_time(reveal_wait_of(now->peer)).text);
}
