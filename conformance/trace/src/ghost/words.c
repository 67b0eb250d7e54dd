#include "trace/ghost/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

words words_of(const char *format, ...)
{
    words made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

/* Not printf's %f, since a host such as Wireshark may have set a locale with a decimal comma. */
static words decimal(double value, int places)
{
    int64_t unit = places == 1 ? 10 : 1000;
    int64_t scaled = llround(fabs(value) * (double)unit);
    return words_of("%s%" PRId64 ".%0*" PRId64, value < 0 ? "-" : "", scaled / unit, places, scaled % unit);
}

/* One decimal place, unless that would hide a difference of `margin`. */
static words rounded(double value, double margin)
{
    return decimal(value, margin != 0 && fabs(margin) < 0.1 ? 3 : 1);
}

words words_for_time(ghost_time duration)
{
    if (duration % 1000 == 0)
        return words_of("%" PRId64 " ms", duration / 1000);
    return words_of("%s ms", decimal((double)duration / 1000, duration % 100 ? 3 : 1).text);
}

words words_for_profile(const trace_peer *peer, const profile_kind *kind)
{
    const ghost_game *game = &peer->game->parameters;
    if (!kind->has_numbers)
        return words_of("profile not shown");
    if (kind->stale == YES)
        return words_of("profile stale: no sample for %s > stale_limit %s", words_for_time(kind->age).text,
                        words_for_time(game->stale_limit).text);
    if (kind->young == YES || !kind->count)
        return words_of("profile young: %u sample%s", kind->count, kind->count == 1 ? "" : "s");
    double mean = (double)kind->sum / kind->count / 1000;
    double deviation = sqrt(fmax((double)kind->squares / kind->count / 1e6 - mean * mean, 0));
    double margin = kind->slow == MAYBE ? 1 : mean + deviation - peer->ghost.threshold / 1000.0;
    words measured =
        words_of("mean %s + sd %s ms", rounded(mean, margin).text, rounded(deviation, margin).text);
    if (kind->slow == MAYBE)
        return measured;
    return words_of("%s %s threshold %s", measured.text,
                    kind->slow == YES ? ">" : "<=", words_for_time(peer->ghost.threshold).text);
}

words words_for_sphere(const ghost_game *game, const peer_sphere *sphere, uint32_t frame)
{
    if (sphere->has_sphere == NO)
        return words_of("no sphere at frame %u", frame);
    if (sphere->out_of_reach == YES)
        return words_of("out of reach at frame %u", frame);
    if (game->range == GHOST_EVERYWHERE)
        return words_of("in range everywhere at frame %u", frame);
    if (!sphere->is_measured || sphere->in_boot_radius == MAYBE)
        return words_of("sphere at frame %u not shown", frame);
    double depth =
        ((double)(sphere->radius + game->boot_radius + game->range) - sqrt((double)sphere->squared)) /
        game->radius;
    if (depth == 0)
        return words_of("sphere touching the boot radius at frame %u", frame);
    return words_of("sphere %s l %s the boot radius at frame %u", rounded(fabs(depth), depth).text,
                    sphere->in_boot_radius == YES ? "inside" : "outside", frame);
}

words words_for_distance(const ghost_game *game, const peer_sphere *sphere)
{
    if (game->range == GHOST_EVERYWHERE && sphere->has_sphere != NO)
        return words_of("in range everywhere");
    if (!sphere->is_measured)
        return words_of("%s",
                        sphere->has_sphere == NO ? "with no sphere" : "at a distance that is not shown");
    double distance = sqrt((double)sphere->squared) / game->radius;
    return words_of("%s l away, with a sphere of %" PRIu64 " l around its move for frame %u",
                    rounded(distance, distance - round(distance)).text, sphere->radius / game->radius,
                    sphere->basis->frame);
}

words words_for_step(const ghost_game *game, ghost_point from, ghost_point to)
{
    double length = sqrt((double)distance_squared(from, to)) / game->radius;
    return words_of("a step of %s l", rounded(length, length - 1).text);
}

words words_for_span(span range)
{
    if (range.low == range.high)
        return words_of("%" PRId64, range.low);
    return words_of("%" PRId64 " to %" PRId64, range.low, range.high);
}

words words_for_set(const wire_set *set)
{
    enum {
        MOST_SHOWN = 16
    };
    words list = {""};
    for (size_t i = 0; i < set->count && i < MOST_SHOWN; i++)
        list = words_of("%s%s%u", list.text, i ? ", " : "", set->ids[i]);
    return words_of("{%s%s}", list.text, set->count > MOST_SHOWN ? ", ..." : "");
}
