#include "trace/ghost/knowledge.h"

#include <math.h>

void know_nothing(knowledge *knows)
{
    static const knowledge unknown = {
        .evidence = {.clock = UINT32_MAX, .pending.is_pending = MAYBE},
        .echoable_at = {TRACE_LONG_AGO, TRACE_FAR_OFF},
        .member = MAYBE,
        .banned = MAYBE,
        .aggrieved = MAYBE,
        .removed = MAYBE,
        .possible_reasons = ~0u,
        .followed_since = TRACE_FAR_OFF,
        .emptied_at = TRACE_LONG_AGO,
        .last_shared = {0, UINT32_MAX},
    };
    *knows = unknown;
}

static bool has_moves(const knowledge *knows)
{
    return knows->is_known && knows->moves && knows->evidence.moves_known;
}

static fact find_move_before(const knowledge *knows, uint32_t frame, const played_move **found)
{
    *found = NULL;
    if (!has_moves(knows))
        return MAYBE;
    if (!knows->evidence.last_move)
        return NO;
    if (!knows->first_move)
        return MAYBE;
    fact exists =
        history_move_before(knows->moves, knows->first_move, knows->evidence.last_move, frame, found);
    return exists == NO && !knows->first_is_exact ? MAYBE : exists;
}

fact holds_move_for(const knowledge *knows, uint32_t frame, const played_move **move)
{
    if (knows->evidence.clock < frame)
        return NO;
    fact exists = frame == UINT32_MAX ? MAYBE : find_move_before(knows, frame + 1, move);
    return exists == YES ? known((*move)->frame == frame) : exists;
}

fact clock_reaches(const knowledge *knows, uint64_t frame)
{
    return knows->evidence.clock < frame ? NO : known_if(knows->is_known, true);
}

fact has_moves_ahead(const knowledge *knows, uint32_t frame, uint32_t most)
{
    if (knows->evidence.clock < (uint64_t)frame + most)
        return NO;
    if (!has_moves(knows))
        return MAYBE;
    if (knows->evidence.last_move <= most)
        return NO;
    uint32_t counter = knows->evidence.last_move - most;
    if (knows->first_is_exact && knows->first_move > counter)
        return NO;
    const played_move *oldest = history_move(knows->moves, counter);
    if (oldest && oldest->frame < frame)
        return NO;
    return known_if(oldest && knows->first_move && knows->first_move <= counter, true);
}

static fact is_out_of_reach(const knowledge *knows, uint32_t frame)
{
    return has_moves_ahead(knows, frame, MOST_MOVES_AHEAD);
}

fact plays_with(const knowledge *knows, ghost_peer_id own)
{
    const peer_sets *sets = knows->evidence.sets;
    return known_if(knows->is_known, sets && ghost_wire_set_has(&sets->active, own));
}

static fact has_pending(const knowledge *knows, uint32_t frame)
{
    const evidence *held = &knows->evidence;
    if (held->is_pipelined)
        return queue_has(knows->moves ? knows->moves->commitments : NULL, &held->queue, held->clock, frame);
    return held->pending.is_pending == YES ? known(held->pending.frame == frame) : held->pending.is_pending;
}

static fact is_done(const knowledge *knows, uint32_t frame)
{
    if (knows->evidence.clock < frame || !knows->is_known)
        return clock_reaches(knows, frame);
    if (knows->evidence.clock > frame)
        return knows->evidence.is_pipelined ? opposite(has_pending(knows, frame)) : YES;
    if (has_pending(knows, frame) == YES)
        return NO;
    const played_move *move;
    return holds_move_for(knows, frame, &move);
}

static fact has_answered(const knowledge *knows, uint32_t frame, fact done)
{
    if (done == YES || knows->evidence.clock < frame || !knows->is_known)
        return done;
    return knows->evidence.clock > frame ? YES : either(done, has_pending(knows, frame));
}

/* The distance may be off by `doubt`. */
static inline fact lies_within(uint64_t squared, uint64_t radius, uint64_t doubt)
{
    if (!doubt)
        return known(is_within(squared, radius));
    if (radius >= doubt && is_within(squared, radius - doubt))
        return YES;
    return known_if(!is_within(squared, radius + doubt), false);
}

static void measure(const ghost_game *game, const own_frame *own, peer_sphere *sphere)
{
    uint64_t frames = sphere->basis->frame < own->frame ? own->frame - sphere->basis->frame : 1;
    uint64_t reach = (uint64_t)game->radius + game->range;
    uint64_t doubt = (uint64_t)own->hidden_steps * game->radius;
    sphere->is_measured = true;
    sphere->radius = frames * game->radius;
    sphere->squared = distance_squared(sphere->basis->position, own->position);
    uint64_t to_boot = sphere->radius + game->boot_radius + game->range;
    sphere->meets = lies_within(sphere->squared, sphere->radius + reach, doubt);
    sphere->in_boot_radius = lies_within(sphere->squared, to_boot, doubt);
    sphere->in_team_radius = lies_within(sphere->squared, to_boot + reach + game->radius, doubt);
}

peer_sphere sphere_for(const ghost_game *game, const knowledge *knows, const own_frame *own)
{
    peer_sphere sphere = {
        .has_sphere = MAYBE, .meets = MAYBE, .in_boot_radius = MAYBE, .in_team_radius = MAYBE};
    sphere.done = is_done(knows, own->frame);
    sphere.answered = has_answered(knows, own->frame, sphere.done);
    sphere.out_of_reach = is_out_of_reach(knows, own->frame);
    if (has_moves(knows) && (knows->first_move || !knows->evidence.last_move))
        sphere.has_sphere = known(knows->evidence.last_move);
    fact earlier = find_move_before(knows, own->frame, &sphere.basis);
    if (earlier == NO && sphere.has_sphere == YES)
        sphere.basis = history_move(knows->moves, knows->first_move);
    /* A peer need not keep the basis of one that is out of reach. */
    if (earlier == MAYBE || sphere.out_of_reach == YES)
        sphere.basis = NULL;
    fact is_old = sphere.basis ? known((uint64_t)sphere.basis->frame + game->depth < own->frame) : MAYBE;
    sphere.hold = all_of(sphere.has_sphere, opposite(sphere.done), is_old);
    if (sphere.has_sphere == NO || !own->frame)
        sphere.meets = sphere.in_boot_radius = sphere.in_team_radius = NO;
    else if (sphere.basis && own->has_position)
        measure(game, own, &sphere);
    if (game->range == GHOST_EVERYWHERE && own->frame)
        sphere.meets = sphere.in_boot_radius = sphere.in_team_radius = sphere.has_sphere;
    return sphere;
}

uint32_t frames_apart(const ghost_game *game, const peer_sphere *sphere)
{
    if (!sphere->is_measured || sphere->in_team_radius != NO)
        return 0;
    /* In each frame the sphere grows by l and the peer moves by l. The 2 covers the rounding of the root. */
    int64_t room = (int64_t)sqrt((double)sphere->squared) - 2 - (int64_t)sphere->radius - game->boot_radius -
                   2 * (int64_t)game->radius;
    return (uint32_t)(max_of(room, 0) / (2 * (int64_t)game->radius));
}

fact leaves_clear(const ghost_game *game, const knowledge *knows, const own_frame *own, uint32_t first)
{
    fact clear = opposite(is_out_of_reach(knows, first));
    /* A sphere grows while its basis stays, so it is enough to test the last frame of each basis. */
    for (own_frame at = *own; clear != NO;) {
        peer_sphere sphere = sphere_for(game, knows, &at);
        clear = both(clear, opposite(sphere.in_boot_radius));
        if (!sphere.basis || sphere.basis->frame >= at.frame || sphere.basis->frame < first)
            break;
        at.frame = sphere.basis->frame;
    }
    return clear;
}

static ghost_time lead_at(const ghost_game *game, ghost_time game_time)
{
    return game->clock_lead + game_time / 5000;
}

int64_t frame_limit(const ghost_game *game, ghost_time game_time)
{
    return (game_time + lead_at(game, game_time)) / game->frame_period;
}

ghost_time racing_limit(const ghost_game *game, ghost_time game_time)
{
    return game_time + 2 * lead_at(game, game_time);
}

fact is_racing(const ghost_game *game, const knowledge *knows, ghost_time game_time)
{
    if (game_time < 0)
        return MAYBE;
    if ((ghost_time)knows->evidence.clock * game->frame_period <= racing_limit(game, game_time))
        return NO;
    return known_if(knows->is_known, true);
}

fact consents_to_bond(const knowledge *knows, ghost_peer_id own)
{
    return all_of(knows->member, opposite(knows->banned),
                  known_if(knows->is_known, sets_offer(knows->evidence.sets, own)));
}

fact sets_are_current(const knowledge *knows, const own_frame *own, const own_frame *before)
{
    fact by_clock = clock_reaches(knows, own->frame - 1);
    if (!before->frame || !before->opening)
        return either(by_clock, MAYBE);
    return either(by_clock, knows->echoed >= before->opening ? YES : known_if(knows->echoed_known, false));
}
