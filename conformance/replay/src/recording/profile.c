/* The samples that the subject took of a peer. Those from before the capture are made up, so that with the
 * known ones they give the count, mean and deviation that the subject first reports. */
#include "recording/model.h"

#include <math.h>

static bool take_samples(const recording *game, recorded_peer *origin)
{
    uint32_t echoed = 0;
    ghost_time started = LONG_AGO;
    list_each(recorded_message, each, &origin->messages) {
        wire_ghost_message ghost;
        const wire_echo *echo =
            read_ghost(origin, each, &ghost) ? ghost_wire_echo_for(&ghost, game->subject->id) : NULL;
        if (each->needed && each->started != started) {
            started = each->started;
            echoed = 0;
        }
        if (!echo || echo->number <= echoed)
            continue;
        echoed = echo->number;
        ghost_time value = each->consumed - unwrap(echo->timestamp, each->consumed) - echo->held;
        if (!each->needed || value > each->consumed - started)
            continue;
        recorded_sample *sample = list_add(&origin->samples);
        if (!sample)
            return false;
        *sample =
            (recorded_sample){each->consumed, (uint32_t)min_of(max_of(value, 0), WIRE_MAX_DELAY), echoed};
    }
    return true;
}

static bool find_first_grounds(const recording *game, ghost_peer_id peer, wire_grounds *grounds,
                               ghost_time *time)
{
    list_each(recorded_message, own, &game->subject->messages) {
        wire_ghost_message ghost;
        const wire_grounds *found =
            read_ghost(game->subject, own, &ghost) ? ghost_wire_grounds_for(&ghost, peer) : NULL;
        *time = found ? unwrap(ghost.timestamp, own->seen) : LONG_AGO;
        if (*time >= game->begin && found && found->count) {
            *grounds = *found;
            return true;
        }
    }
    return false;
}

/* Two values, mixed evenly, with this sum and sum of squares. The lower may not be negative. */
static void spread(uint32_t *values, size_t count, double sum, double squares)
{
    double mean = fmin(fmax(sum / (double)count, 0), WIRE_MAX_DELAY);
    double deviation = sqrt(fmax(squares / (double)count - mean * mean, 0));
    size_t highs = count / 2;
    while (highs > 1 && deviation * sqrt((double)highs / (double)(count - highs)) > mean)
        highs--;
    double ratio = sqrt((double)highs / (double)(count - highs));
    for (size_t i = 0; i < count; i++) {
        bool is_high = (i + 1) * highs / count > i * highs / count;
        double value = is_high ? mean + deviation / ratio : mean - deviation * ratio;
        values[i] = (uint32_t)lround(fmin(fmax(value, 0), WIRE_MAX_DELAY));
    }
}

/* Oldest first. `newest` gets the time of the last. */
static size_t earlier_samples(const recording *game, const recorded_peer *origin, uint32_t values[UINT8_MAX],
                              ghost_time *newest)
{
    const recorded_sample *known = origin->samples.items;
    size_t window = game->ghost.window;
    wire_grounds grounds = {.count = game->ghost.window};
    ghost_time time;
    bool is_stated = find_first_grounds(game, origin->id, &grounds, &time);
    size_t taken = is_stated ? list_rank(&origin->samples, time, time) : origin->samples.count;
    *newest = is_stated && !taken ? min_of(time - grounds.age, game->begin) : game->begin;
    if (!is_stated || taken >= grounds.count) {
        size_t count = taken && grounds.count >= window ? window : 0;
        for (size_t i = 0; i < count; i++)
            values[i] = known[i % taken].value;
        return count;
    }
    double sum = (double)grounds.sum;
    double squares = (double)grounds.squares;
    for (size_t i = 0; i < taken; i++) {
        sum -= known[i].value;
        squares -= (double)known[i].value * known[i].value;
    }
    size_t unknown = grounds.count - taken;
    size_t count = grounds.count >= window ? grounds.count : unknown;
    spread(values + count - unknown, unknown, sum, squares);
    for (size_t i = count - unknown; i > 0; i--)
        values[i - 1] = values[i - 1 + unknown];
    return count;
}

bool profile_recover(recording *game, recorded_peer *origin)
{
    if (!take_samples(game, origin))
        return false;
    if (game->has_join || entry_at(origin, LONG_AGO) < 0)
        return true;
    uint32_t values[UINT8_MAX] = {0};
    ghost_time newest;
    size_t count = earlier_samples(game, origin, values, &newest);
    size_t known = origin->samples.count;
    if (!count)
        return true;
    if (!list_reserve(&origin->samples.items, &origin->samples.capacity, known + count,
                      sizeof(recorded_sample)))
        return false;
    recorded_sample *samples = origin->samples.items;
    int64_t echoed = known ? samples[0].echoed - 1 : entry_at(game->subject, LONG_AGO);
    if (known)
        newest = min_of(newest, samples[0].time - 1);
    memmove(samples + count, samples, known * sizeof *samples);
    for (size_t i = 0; i < count; i++)
        samples[i] = (recorded_sample){newest, values[i], (uint32_t)max_of(echoed, 0)};
    origin->samples.count += count;
    return true;
}
