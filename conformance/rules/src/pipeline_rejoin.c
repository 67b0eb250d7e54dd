/* spec/pipeline.md, "Rejoining in range": PIPELINE-13. PIPELINE-14 is advice. */
#include "ghost/sections.h"

enum {
    MOST_AHEAD_TO_RESPAWN = 128,
    MOST_DOUBLINGS = 5,
    DROPS_COUNTED_FOR = 60 * SECOND
};

static const span no_run = {TRACE_FAR_OFF, TRACE_FAR_OFF};

static fact keeps_pace(const statement_check *c)
{
    uint32_t frame = c->said->own.frame;
    uint32_t basis = c->sphere.basis ? c->sphere.basis->frame : c->said->grounds.basis;
    int64_t least_clock = (int64_t)frame - 1 - c->now->peer->ghost.max_wait / c->now->game->frame_period;
    return all_of(respawn_is_candidate(c), known_if(basis, basis < frame),
                  least_clock > 0 ? clock_reaches(c->knows, (uint64_t)least_clock) : YES);
}

span pipeline_run_began(const statement_check *c)
{
    const issued_message *now = c->now;
    const pace_record *pace = &c->said->about->pace;
    fact keeps = keeps_pace(c);
    if (keeps == NO)
        return no_run;
    span began = now->first == YES || c->knows->emptied_at > pace->tested_at ? no_run : pace->began_at;
    if (now->first != YES && (!now->in_sequence || now->in_sequence_since > pace->tested_at))
        began = (span){min_of(began.low, pace->tested_at), TRACE_FAR_OFF};
    if (c->knows->emptied_at == pace->tested_at)
        began.high = TRACE_FAR_OFF;
    /* A capture does not show every gap. */
    bool is_sure = keeps == YES && now->peer->is_subject;
    return (span){min_of(began.low, now->time), is_sure ? min_of(began.high, now->time) : TRACE_FAR_OFF};
}

static ghost_time hold_off_after(const ghost_game *game, uint32_t drops)
{
    return (ghost_time)game->rejoin_after << min_of(max_of((int64_t)drops - 1, 0), MOST_DOUBLINGS);
}

static span hold_off(const statement_check *c)
{
    const pace_record *pace = &c->said->about->pace;
    bool still_counts = c->now->peer->is_subject || c->knows->followed_since <= pace->counted_from;
    return (span){hold_off_after(c->now->game, still_counts ? pace->drops : 0),
                  hold_off_after(c->now->game, pace->drops_known ? pace->drops : UINT32_MAX)};
}

static fact may_rejoin(const statement_check *c)
{
    if (!c->now->game->rejoin_after)
        return NO;
    span began = pipeline_run_began(c);
    span wait = hold_off(c);
    ghost_time time = c->now->time;
    if (began.low > time - wait.low + (c->now->peer->is_subject ? 0 : TRACE_SLACK))
        return NO;
    return known_if(began.high <= time - wait.high, true);
}

static fact is_too_far_ahead(const statement_check *c)
{
    return has_moves_ahead(c->knows, c->said->own.frame, MOST_AHEAD_TO_RESPAWN);
}

fact pipeline_is_fit(const statement_check *c)
{
    fact outside = opposite(c->sphere.in_boot_radius);
    return all_of(respawn_is_candidate(c), opposite(is_too_far_ahead(c)),
                  outside == YES ? YES : either(outside, may_rejoin(c)));
}

bool pipeline_decides_fitness(const statement_check *c)
{
    return c->now->is_pipelined && respawn_is_candidate(c) != NO &&
           (is_too_far_ahead(c) == YES || (c->now->game->rejoin_after && c->sphere.in_boot_radius != NO));
}

words pipeline_why_unfit(const statement_check *c)
{
    if (is_too_far_ahead(c) == YES)
        return words_of("it has over %u moves for that frame and later", MOST_AHEAD_TO_RESPAWN);
    if (keeps_pace(c) == NO)
        return words_of("it is inside the boot radius and does not keep pace");
    return words_of("it is inside the boot radius, and has kept pace for at most %s of a hold-off of %s",
                    words_for_time(c->now->time - pipeline_run_began(c).low).text,
                    words_for_time(hold_off(c).low).text);
}

static void count_drop(pace_record *pace, ghost_time time)
{
    if (!pace->drops || time - pace->counted_at > DROPS_COUNTED_FOR) {
        pace->drops = 0;
        pace->counted_from = time;
    }
    pace->drops++;
    pace->counted_at = time;
}

void pipeline_follow_pace(const issued_message *now, const statement *said, span began)
{
    pace_record *pace = &said->about->pace;
    bool drops = said->grounds.type == WIRE_DROP;
    pace->drops_known &= said->was_active != MAYBE;
    if (drops && said->grounds.reason != GHOST_REASON_REFUSAL)
        count_drop(pace, now->time);
    /* A drop in an opening message may have come before the opening. */
    if (drops || said->active)
        began =
            (span){drops && now->opens && !drops_for(said, GHOST_REASON_PROFILE) ? now->time : TRACE_FAR_OFF,
                   TRACE_FAR_OFF};
    else if (!now->opens)
        return;
    pace->began_at = began;
    pace->tested_at = now->time;
}

void pipeline_judge_respawn_told(const issued_message *now, const statement *said, const knowledge *knows,
                                 const ghost_event *told)
{
    peer_sphere sphere = sphere_for(now->game, knows, &said->own);
    REQUIRE(now->peer, REQ_PIPELINE_13, same(sphere.in_boot_radius, known(told->in_range)), now->packet,
            "told the application that peer %u comes back %s range; %s", said->about->id,
            told->in_range ? "in" : "out of", words_for_sphere(now->game, &sphere, said->own.frame).text);
}
