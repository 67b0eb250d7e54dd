/* What the grounds of a decision or view come to: profile, delay and sphere. */
#include "trace/ghost/profile.h"
#include "trace/kept_play.h"

#include <math.h>

/* k·Q − S², which is k² times the variance. The codec's ranges keep both terms below 2^60. */
static uint64_t spread_of(const wire_grounds *grounds)
{
    uint64_t scaled = grounds->count * grounds->squares;
    uint64_t squared = grounds->sum * grounds->sum;
    return scaled > squared ? scaled - squared : 0;
}

static kept_profile classify(const kept_grounds *facts, const wire_grounds *grounds)
{
    if (facts->game && grounds->age > facts->game->stale_limit)
        return KEPT_PROFILE_STALE;
    if (!facts->game || !facts->limits)
        return KEPT_PROFILE_UNKNOWN;
    if (grounds->count < facts->game->min_samples && grounds->count < facts->limits->window)
        return KEPT_PROFILE_YOUNG;
    if (facts->limits->metric)
        return KEPT_PROFILE_OWN_METRIC;
    profile_kind numbers = {.count = grounds->count, .sum = grounds->sum, .squares = grounds->squares};
    return profile_is_slow(&numbers, facts->limits->threshold) ? KEPT_PROFILE_SLOW : KEPT_PROFILE_FAST;
}

/* spec/pipeline.md, "What a peer knows". */
static kept_delay pipelined_delay_of(const kept_datagram *now, const kept_grounds *facts,
                                     const wire_grounds *grounds)
{
    const kept_play *newest = facts->consumed ? facts->consumed->play : NULL;
    const kept_message *move = kept_move(now, grounds->peer, facts->frame);
    if (grounds->basis >= facts->frame || (move && move->number <= grounds->consumed))
        return KEPT_DELAY_NONE;
    if (!grounds->basis || !newest || !facts->game ||
        (newest->frame >= facts->frame && !kept_opening(now, grounds->peer, facts->frame)))
        return KEPT_DELAY_UNKNOWN;
    return facts->frame - grounds->basis > facts->game->depth ? KEPT_DELAY_HOLD : KEPT_DELAY_PROXIMITY;
}

/* The first frame that it had not answered had waited out the first deadline, or else it was the second. */
static void find_deadline(const kept_datagram *now, const kept_message *message, const wire_grounds *grounds,
                          kept_grounds *facts)
{
    bool is_wait = grounds->reason == GHOST_REASON_WAIT;
    if (!facts->consumed || !facts->consumed->play || !facts->limits || !facts->game)
        return;
    uint32_t frames[] = {(uint32_t)max_of(facts->consumed->play->frame + 1, facts->frame), facts->frame};
    int64_t limit = is_wait ? facts->limits->max_wait : facts->game->stall_limit;
    int64_t limits[] = {limit, limit + facts->limits->reveal_wait - facts->limits->max_wait};
    for (size_t i = 0; i < 2 && !facts->deadline; i++) {
        const kept_message *opening = kept_opening(now, message->origin, frames[i]);
        if (opening && wire_signed(message->play->timestamp - opening->play->timestamp) >= limits[i]) {
            facts->deadline = i ? KEPT_DEADLINE_REVEAL : KEPT_DEADLINE_ANSWER;
            facts->late_frame = frames[i];
            facts->limit = (uint32_t)limits[i];
        }
    }
}

static kept_delay delay_of(const kept_datagram *now, const kept_grounds *facts, const wire_grounds *grounds)
{
    if (!grounds->basis)
        return KEPT_DELAY_UNKNOWN;
    const kept_play *newest = facts->consumed ? facts->consumed->play : NULL;
    if (grounds->basis >= facts->frame || (newest && newest->frame > facts->frame))
        return KEPT_DELAY_NONE;
    if (!newest)
        return KEPT_DELAY_UNKNOWN;
    if (newest->frame == facts->frame && newest->kind != WIRE_COMMIT) {
        const kept_message *move = kept_move(now, grounds->peer, facts->frame);
        if (!move)
            return KEPT_DELAY_UNKNOWN;
        if (move->number <= grounds->consumed)
            return KEPT_DELAY_NONE;
    }
    return grounds->basis == facts->frame - 1 ? KEPT_DELAY_PROXIMITY : KEPT_DELAY_HOLD;
}

static void place_sphere(const kept_datagram *now, const kept_message *message, const wire_grounds *grounds,
                         kept_grounds *facts)
{
    if (!facts->game || !grounds->basis)
        return;
    uint32_t frames_behind = grounds->basis < facts->frame ? facts->frame - grounds->basis : 1;
    facts->sphere = (uint64_t)facts->game->radius * frames_behind;
    uint64_t reach = facts->sphere + facts->game->range;
    if (facts->game->range == GHOST_EVERYWHERE)
        facts->zone = KEPT_ZONE_MEETS;
    const ghost_point *own =
        kept_position(now, message->origin, kept_frame_before(now, message, facts->frame));
    const ghost_point *centre = kept_position(now, grounds->peer, grounds->basis);
    if (!own || !centre)
        return;
    uint64_t squared = distance_squared(*own, *centre);
    facts->has_distance = true;
    facts->distance = (uint32_t)sqrt((double)squared);
    if (is_within(squared, reach + facts->game->radius))
        facts->zone = KEPT_ZONE_MEETS;
    else if (is_within(squared, reach + facts->game->boot_radius))
        facts->zone = KEPT_ZONE_INSIDE_BOOT_RADIUS;
    else
        facts->zone = KEPT_ZONE_OUTSIDE_BOOT_RADIUS;
}

kept_grounds kept_weigh(const kept_datagram *now, const kept_message *message, const wire_grounds *grounds)
{
    kept_grounds facts = {
        .frame = grounds->type == WIRE_VIEW ? message->play->frame : grounds->frame,
        .limits = kept_peer_parameters(now, message->origin),
        .game = kept_game_parameters(now),
        .consumed = kept_find_message(now, grounds->peer, grounds->consumed),
        .basis = kept_move(now, grounds->peer, grounds->basis),
        .zone = KEPT_ZONE_UNKNOWN,
        .is_pipelined = message->play->is_pipelined,
    };
    if (grounds->count) {
        facts.mean = (uint32_t)((grounds->sum + grounds->count / 2) / grounds->count);
        facts.sd = (uint32_t)lround(sqrt((double)spread_of(grounds)) / grounds->count);
    }
    facts.profile = classify(&facts, grounds);
    facts.delay =
        facts.is_pipelined ? pipelined_delay_of(now, &facts, grounds) : delay_of(now, &facts, grounds);
    if (facts.is_pipelined && wire_grounds_are_boot(grounds) && grounds->reason != GHOST_REASON_PROFILE)
        find_deadline(now, message, grounds, &facts);
    place_sphere(now, message, grounds, &facts);
    return facts;
}
