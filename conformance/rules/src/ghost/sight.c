#include "ghost/sight.h"

#include <math.h>

void sight_unknown(sight *seen)
{
    static const sight unknown = {
        .evidence = {.clock = UINT32_MAX, .pending = MAYBE},
        .echoable_at = {TRACE_LONG_AGO, TRACE_FAR_OFF},
        .member = MAYBE,
        .banned = MAYBE,
        .aggrieved = MAYBE,
        .removed = MAYBE,
        .possible_breaks = ~0u,
        .followed_since = TRACE_FAR_OFF,
        .last_shared = {0, UINT32_MAX},
    };
    *seen = unknown;
}

static bool has_moves(const sight *seen)
{
    return seen->is_known && seen->moves && seen->evidence.moves_known;
}

static fact find_move_before(const sight *seen, uint32_t frame, const played_move **found)
{
    *found = NULL;
    if (!has_moves(seen))
        return MAYBE;
    if (!seen->evidence.last_move)
        return NO;
    if (!seen->first_move)
        return MAYBE;
    fact exists = history_move_before(seen->moves, seen->first_move, seen->evidence.last_move, frame, found);
    return exists == NO && !seen->first_is_exact ? MAYBE : exists;
}

fact holds_move_for(const sight *seen, uint32_t frame, const played_move **move)
{
    if (seen->evidence.clock < frame)
        return NO;
    fact exists = frame == UINT32_MAX ? MAYBE : find_move_before(seen, frame + 1, move);
    return exists == YES ? known((*move)->frame == frame) : exists;
}

fact clock_reaches(const sight *seen, uint64_t frame)
{
    return seen->evidence.clock < frame ? NO : known_if(seen->is_known, true);
}

static fact is_out_of_reach(const sight *seen, uint32_t frame)
{
    if (seen->evidence.clock < (uint64_t)frame + MOST_MOVES_AHEAD)
        return NO;
    if (!has_moves(seen))
        return MAYBE;
    if (seen->evidence.last_move <= MOST_MOVES_AHEAD)
        return NO;
    uint32_t counter = seen->evidence.last_move - MOST_MOVES_AHEAD;
    if (seen->first_is_exact && seen->first_move > counter)
        return NO;
    const played_move *oldest = history_move(seen->moves, counter);
    if (oldest && oldest->frame < frame)
        return NO;
    return known_if(oldest && seen->first_move && seen->first_move <= counter, true);
}

static fact is_done(const sight *seen, uint32_t frame)
{
    if (seen->evidence.clock != frame || !seen->is_known)
        return clock_reaches(seen, frame);
    if (seen->evidence.pending == YES)
        return NO;
    const played_move *move;
    return holds_move_for(seen, frame, &move);
}

static void measure(const ghost_game *game, const stance *own, look *view)
{
    uint64_t frames = view->basis->frame < own->frame ? own->frame - view->basis->frame : 1;
    view->is_measured = true;
    view->radius = frames * game->radius;
    view->squared = distance_squared(view->basis->position, own->position);
    uint64_t to_boot = view->radius + game->boot_radius;
    view->meets = known(is_within(view->squared, view->radius + game->radius));
    view->in_boot_radius = known(is_within(view->squared, to_boot));
    view->in_team_radius = known(is_within(view->squared, to_boot + 2 * (uint64_t)game->radius));
}

look look_at(const ghost_game *game, const sight *seen, const stance *own)
{
    look view = {.has_sphere = MAYBE, .meets = MAYBE, .in_boot_radius = MAYBE, .in_team_radius = MAYBE};
    view.done = is_done(seen, own->frame);
    view.answered = either(view.done, both(clock_reaches(seen, own->frame), seen->evidence.pending));
    view.out_of_reach = is_out_of_reach(seen, own->frame);
    if (has_moves(seen) && (seen->first_move || !seen->evidence.last_move))
        view.has_sphere = known(seen->evidence.last_move);
    fact earlier = find_move_before(seen, own->frame, &view.basis);
    if (earlier == NO && view.has_sphere == YES)
        view.basis = history_move(seen->moves, seen->first_move);
    /* A peer need not keep the basis of one that is out of reach. */
    if (earlier == MAYBE || view.out_of_reach == YES)
        view.basis = NULL;
    fact is_old = view.basis ? known((uint64_t)view.basis->frame + 1 < own->frame) : MAYBE;
    view.hold = all_of(view.has_sphere, opposite(view.done), is_old);
    if (view.has_sphere == NO || !own->frame)
        view.meets = view.in_boot_radius = view.in_team_radius = NO;
    else if (view.basis && own->has_position)
        measure(game, own, &view);
    return view;
}

uint32_t frames_apart(const ghost_game *game, const look *view)
{
    if (!view->is_measured || view->in_team_radius != NO)
        return 0;
    /* In each frame the sphere grows by l and the peer moves by l. The 2 covers the rounding of the root. */
    int64_t room = (int64_t)sqrt((double)view->squared) - 2 - (int64_t)view->radius - game->boot_radius -
                   2 * (int64_t)game->radius;
    return (uint32_t)(max_of(room, 0) / (2 * (int64_t)game->radius));
}

fact leaves_clear(const ghost_game *game, const sight *seen, const stance *own, uint32_t first)
{
    fact clear = opposite(is_out_of_reach(seen, first));
    /* A sphere grows while its basis stays, so it is enough to test the last frame of each basis. */
    for (stance at = *own; clear != NO;) {
        look view = look_at(game, seen, &at);
        clear = both(clear, opposite(view.in_boot_radius));
        if (!view.basis || view.basis->frame >= at.frame || view.basis->frame < first)
            break;
        at.frame = view.basis->frame;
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

fact is_racing(const ghost_game *game, const sight *seen, ghost_time game_time)
{
    if (game_time < 0)
        return MAYBE;
    if ((ghost_time)seen->evidence.clock * game->frame_period <= racing_limit(game, game_time))
        return NO;
    return known_if(seen->is_known, true);
}

static bool is_slow(const standing *kind, uint64_t threshold)
{
    uint64_t allowed = kind->count * threshold;
    if (kind->sum > allowed)
        return true;
    uint64_t margin = allowed - kind->sum;
    return kind->count * kind->squares > kind->sum * kind->sum + margin * margin;
}

static bool is_exact(const profile_bounds *profile)
{
    return profile->is_known && profile->count.low == profile->count.high &&
           profile->sum.low == profile->sum.high && profile->newest_at.low == profile->newest_at.high;
}

standing standing_of(const trace_peer *peer, const sight *seen, const wire_grounds *stated, ghost_time time)
{
    const ghost_game *game = &peer->game->parameters;
    standing kind = {.stale = MAYBE, .young = MAYBE, .slow = MAYBE, .fast = MAYBE};
    if (peer->is_subject && is_exact(&seen->profile)) {
        kind.count = (uint32_t)seen->profile.count.low;
        kind.sum = (uint64_t)seen->profile.sum.low;
        kind.squares = (uint64_t)seen->profile.squares.low;
        kind.age = (uint32_t)min_of(time - seen->profile.newest_at.low, WIRE_MAX_DELAY);
    } else if (stated) {
        kind.count = stated->count;
        kind.sum = stated->sum;
        kind.squares = stated->squares;
        kind.age = stated->age;
    } else {
        return kind;
    }
    kind.has_numbers = true;
    if (!peer->game->has_parameters || !peer->has_parameters)
        return kind;
    kind.stale = known(kind.age > game->stale_limit);
    kind.young =
        both(opposite(kind.stale), known(kind.count < game->min_samples && kind.count < peer->ghost.window));
    fact mature = opposite(either(kind.stale, kind.young));
    fact over = known_if(!peer->ghost.metric, is_slow(&kind, peer->ghost.threshold));
    kind.slow = both(mature, over);
    kind.fast = both(mature, opposite(over));
    return kind;
}
