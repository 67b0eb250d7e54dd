#include "trace/ghost/profile.h"

/* Stands for a message that may or may not have given a sample. */
static const sample unsure = {0, UINT32_MAX};

void profile_init(delay_profile *profile, const trace_peer *peer)
{
    trace *traffic = peer->game->trace;
    size_t size = peer->ghost.window * sizeof(sample);
    *profile = (delay_profile){.window = peer->ghost.window};
    if (size)
        profile->samples =
            peer->is_subject ? trace_allocate(traffic, size) : trace_allocate_spare(traffic, size);
    profile_forget(profile);
}

void profile_start(delay_profile *profile, ghost_time time)
{
    *profile =
        (delay_profile){.samples = profile->samples, .window = profile->window, .newest_at = {time, time}};
    profile->started_at = profile->newest_at;
    profile->whole = profile->echoed_known = true;
}

void profile_forget(delay_profile *profile)
{
    *profile = (delay_profile){.samples = profile->samples, .window = profile->window};
    profile->started_at = profile->newest_at = (span){TRACE_LONG_AGO, TRACE_FAR_OFF};
}

static void add(delay_profile *profile, sample taken)
{
    if (!profile->samples)
        return;
    profile->samples[profile->next] = taken;
    profile->next = profile->next + 1 < profile->window ? (uint8_t)(profile->next + 1) : 0;
    profile->count += profile->count < profile->window;
}

static void add_unsure(delay_profile *profile, span when)
{
    add(profile, unsure);
    profile->newest_at.high = when.high;
}

void profile_miss(delay_profile *profile, span when)
{
    add_unsure(profile, when);
    profile->echoed_known = false;
}

static uint32_t kept_in_range(int64_t delay)
{
    return (uint32_t)min_of(max_of(delay, 0), WIRE_MAX_DELAY);
}

static void take_sample(delay_profile *profile, const past_echo *echo, span when)
{
    int64_t longest = (int32_t)((uint32_t)when.high - echo->base);
    /* A round trip that began before the start gives no sample. */
    if (when.high - longest < profile->started_at.high) {
        if (when.high - longest >= profile->started_at.low)
            add_unsure(profile, when);
        return;
    }
    add(profile, (sample){kept_in_range(longest - (when.high - when.low)), kept_in_range(longest)});
    profile->newest_at = when;
}

void profile_consume(delay_profile *profile, const past_echo *echo, uint32_t own_newest, span when)
{
    profile->started_at.high = min_of(profile->started_at.high, when.high);
    if (!echo || echo->number <= profile->echoed || echo->number > own_newest)
        return;
    if (profile->echoed_known)
        take_sample(profile, echo, when);
    else
        add_unsure(profile, when);
    profile->echoed = echo->number;
    profile->echoed_known = true;
}

profile_bounds profile_bounds_of(const delay_profile *profile)
{
    profile_bounds bounds = {.is_known = profile->samples != NULL, .newest_at = profile->newest_at};
    if (!profile->samples)
        return bounds;
    bounds.count.high = profile->whole ? profile->count : profile->window;
    for (size_t i = 0; i < (size_t)bounds.count.high; i++) {
        sample taken = i < profile->count ? profile->samples[i] : unsure;
        int64_t high = min_of(taken.high, WIRE_MAX_DELAY);
        bounds.count.low += taken.high != unsure.high;
        bounds.sum.low += taken.low;
        bounds.sum.high += high;
        bounds.squares.low += (int64_t)taken.low * taken.low;
        bounds.squares.high += high * high;
    }
    return bounds;
}

bool profile_is_slow(const profile_kind *kind, uint64_t threshold)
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

profile_kind profile_kind_of(const trace_peer *peer, const profile_bounds *truth, const wire_grounds *stated,
                             ghost_time time)
{
    const ghost_game *game = &peer->game->parameters;
    profile_kind kind = {.stale = MAYBE, .young = MAYBE, .slow = MAYBE, .fast = MAYBE};
    if (peer->is_subject && is_exact(truth)) {
        kind.count = (uint32_t)truth->count.low;
        kind.sum = (uint64_t)truth->sum.low;
        kind.squares = (uint64_t)truth->squares.low;
        kind.age = (uint32_t)min_of(time - truth->newest_at.low, WIRE_MAX_DELAY);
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
    fact over = known_if(!peer->ghost.metric, profile_is_slow(&kind, peer->ghost.threshold));
    kind.slow = both(mature, over);
    kind.fast = both(mature, opposite(over));
    return kind;
}
