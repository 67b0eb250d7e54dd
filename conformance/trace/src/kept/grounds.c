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
    const kept_message *own = kept_move_before(now, message, facts->frame);
    if (!own || !facts->basis)
        return;
    uint64_t squared = distance_squared(own->play->position, facts->basis->play->position);
    facts->distance = (uint32_t)sqrt((double)squared);
    if (is_within(squared, facts->sphere + facts->game->radius))
        facts->zone = KEPT_ZONE_MEETS;
    else if (is_within(squared, facts->sphere + facts->game->boot_radius))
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
    };
    if (grounds->count) {
        facts.mean = (uint32_t)((grounds->sum + grounds->count / 2) / grounds->count);
        facts.sd = (uint32_t)lround(sqrt((double)spread_of(grounds)) / grounds->count);
    }
    facts.profile = classify(&facts, grounds);
    facts.delay = delay_of(now, &facts, grounds);
    place_sphere(now, message, grounds, &facts);
    return facts;
}
