#include "ghost/delay_profile.h"

#include "common/minmax.h"
#include "wire/signals.h"

void ghost_delay_profile_empty(delay_profile *profile, ghost_time now)
{
    *profile = (delay_profile){.window = profile->window, .sampled_at = now, .samples = profile->samples};
}

void ghost_delay_profile_add(delay_profile *profile, int64_t sample, ghost_time now)
{
    if (profile->count == profile->window) {
        uint64_t oldest = profile->samples[profile->next];
        profile->sum -= oldest;
        profile->squares -= oldest * oldest;
    } else {
        profile->count++;
    }
    uint32_t kept = (uint32_t)max_of(0, min_of(sample, WIRE_MAX_DELAY));
    profile->samples[profile->next] = kept;
    profile->next = profile->next + 1 == profile->window ? 0 : profile->next + 1;
    profile->sum += kept;
    profile->squares += (uint64_t)kept * kept;
    profile->sampled_at = now;
}

void ghost_delay_profile_list(const delay_profile *profile, uint32_t samples[UINT8_MAX])
{
    for (size_t i = 0; i < profile->count; i++)
        samples[i] = profile->samples[(profile->next + i) % profile->count];
}

uint32_t ghost_delay_profile_age(const delay_profile *profile, ghost_time now)
{
    return now < profile->sampled_at ? 0 : (uint32_t)min_of(now - profile->sampled_at, WIRE_MAX_DELAY);
}

/* Mean + sigma > threshold, on squares. Each product is under 2^60. */
bool ghost_delay_profile_is_slow(const delay_profile *profile, uint32_t threshold)
{
    uint64_t allowed = (uint64_t)profile->count * threshold;
    if (profile->sum > allowed)
        return true;
    uint64_t margin = allowed - profile->sum;
    return profile->count * profile->squares - profile->sum * profile->sum > margin * margin;
}

/* Newton's method, which spares the library a link to libm. */
static uint64_t square_root(uint64_t value)
{
    uint64_t root = value;
    for (uint64_t next = (value + 1) / 2; next && next < root; next = (root + value / root) / 2)
        root = next;
    return root;
}

ghost_time ghost_delay_profile_mean(const delay_profile *profile)
{
    return profile->count ? (ghost_time)(profile->sum / profile->count) : 0;
}

ghost_time ghost_delay_profile_deviation(const delay_profile *profile)
{
    uint64_t spread = profile->count * profile->squares - profile->sum * profile->sum;
    return profile->count ? (ghost_time)(square_root(spread) / profile->count) : 0;
}
