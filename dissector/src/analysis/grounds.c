/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/grounds.h"

#include "analysis/analysis.h"

#include <math.h>

bool grounds_are_boot(const wire_grounds *grounds)
{
    return grounds->type == WIRE_DROP &&
           (grounds->reason == GHOST_REASON_PROFILE || grounds->reason == GHOST_REASON_WAIT ||
            grounds->reason == GHOST_REASON_STALL);
}

/* k·Q − S², which is k² times the variance. The codec's ranges keep both terms below 2^60. */
static uint64_t spread_of(const wire_grounds *grounds)
{
    uint64_t scaled = grounds->count * grounds->squares;
    uint64_t squared = grounds->sum * grounds->sum;
    return scaled > squared ? scaled - squared : 0;
}

static profile_state classify(const standing *facts, const wire_grounds *grounds)
{
    if (facts->game && grounds->age > facts->game->stale_limit)
        return PROFILE_STALE;
    if (!facts->game || !facts->limits)
        return PROFILE_UNKNOWN;
    if (grounds->count < facts->game->min_samples && grounds->count < facts->limits->window)
        return PROFILE_YOUNG;
    if (facts->limits->metric)
        return PROFILE_OWN_METRIC;
    uint64_t budget = (uint64_t)grounds->count * facts->limits->threshold;
    uint64_t room = budget - grounds->sum;
    return grounds->sum > budget || spread_of(grounds) > room * room ? PROFILE_SLOW : PROFILE_FAST;
}

static delay_kind delay_of(const datagram_record *now, const standing *facts, const wire_grounds *grounds)
{
    if (!grounds->basis)
        return DELAY_UNKNOWN;
    const play_record *newest = facts->consumed ? facts->consumed->play : NULL;
    if (grounds->basis >= facts->frame || (newest && newest->frame > facts->frame))
        return DELAY_NONE;
    if (!newest)
        return DELAY_UNKNOWN;
    if (newest->frame == facts->frame && newest->kind != WIRE_COMMIT) {
        const message_record *move = play_move(now, grounds->peer, facts->frame);
        if (!move)
            return DELAY_UNKNOWN;
        if (move->number <= grounds->consumed)
            return DELAY_NONE;
    }
    return grounds->basis == facts->frame - 1 ? DELAY_PROXIMITY : DELAY_HOLD;
}

static uint64_t squared_distance(ghost_point a, ghost_point b)
{
    int64_t x = (int64_t)a.x - b.x;
    int64_t y = (int64_t)a.y - b.y;
    int64_t z = (int64_t)a.z - b.z;
    return (uint64_t)(x * x + y * y + z * z);
}

static bool within(uint64_t squared, uint64_t reach)
{
    return reach > INT32_MAX || squared <= reach * reach;
}

static void place_sphere(const datagram_record *now, const message_record *message,
                         const wire_grounds *grounds, standing *facts)
{
    if (!facts->game || !grounds->basis)
        return;
    uint32_t frames_behind = grounds->basis < facts->frame ? facts->frame - grounds->basis : 1;
    facts->sphere = (uint64_t)facts->game->radius * frames_behind;
    const message_record *own = play_move_before(now, message, facts->frame);
    if (!own || !facts->basis)
        return;
    uint64_t squared = squared_distance(own->play->position, facts->basis->play->position);
    facts->distance = (uint32_t)sqrt((double)squared);
    if (within(squared, facts->sphere + facts->game->radius))
        facts->zone = ZONE_MEETS;
    else if (within(squared, facts->sphere + facts->game->boot_radius))
        facts->zone = ZONE_INSIDE_BOOT_RADIUS;
    else
        facts->zone = ZONE_OUTSIDE_BOOT_RADIUS;
}

standing grounds_weigh(const datagram_record *now, const message_record *message, const wire_grounds *grounds)
{
    const peer_record *origin = peer_find(now->game, message->origin);
    standing facts = {
        .frame = grounds->type == WIRE_VIEW ? message->play->frame : grounds->frame,
        .limits = origin && known_by(origin->parameters_in, now) ? &origin->parameters : NULL,
        .game = game_parameters(now),
        .consumed = messages_find(now, grounds->peer, grounds->consumed),
        .basis = play_move(now, grounds->peer, grounds->basis),
        .zone = ZONE_UNKNOWN,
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
