/* spec/ghost.md, "Delay profiles" and "Profiles": samples, their verdict, and the echoes and VIEWs. */
#include "ghost/rules.h"

enum {
    SPARE_ECHOES = 3, /* in each message, by turns, beyond those that are due */
    ECHO_FIELD_OVERHEAD = 3
};

static void add_sample(other_peer *other, uint32_t window, uint32_t sample)
{
    delay_profile *profile = &other->profile;
    if (profile->count == window) {
        uint64_t oldest = other->samples[profile->next];
        profile->sum -= oldest;
        profile->squares -= oldest * oldest;
    } else {
        profile->count++;
    }
    other->samples[profile->next] = sample;
    profile->next = profile->next + 1U == window ? 0 : profile->next + 1;
    profile->sum += sample;
    profile->squares += (uint64_t)sample * sample;
}

/* PROFILE-4 */
void ghost_profile_take_echo(ghost_peer *peer, other_peer *other, const wire_echo *echo)
{
    if (echo->number <= other->profile.echoed || echo->number > peer->newest_number)
        return;
    int64_t sample =
        (int64_t)wire_signed((uint32_t)peer_game_time(peer, peer->now) - echo->timestamp) - echo->held;
    other->profile.echoed = echo->number;
    if (sample > peer->now - other->followed_at) /* it measures the wait for a start */
        return;
    add_sample(other, peer->settings.window, sample < 0 ? 0 : (uint32_t)min_of(sample, WIRE_MAX_DELAY));
    other->profile.sampled_at = peer->now;
}

uint32_t ghost_profile_age(const delay_profile *profile, ghost_time now)
{
    return now < profile->sampled_at ? 0 : (uint32_t)min_of(now - profile->sampled_at, WIRE_MAX_DELAY);
}

/* Mean + sigma > threshold, on squares. Each product is under 2^60. */
bool ghost_profile_is_slow(const delay_profile *profile, uint32_t threshold)
{
    uint64_t allowed = (uint64_t)profile->count * threshold;
    if (profile->sum > allowed)
        return true;
    uint64_t margin = allowed - profile->sum;
    return profile->count * profile->squares - profile->sum * profile->sum > margin * margin;
}

static bool is_slow_by_own_metric(const ghost_peer *peer, const other_peer *other)
{
    const delay_profile *profile = &other->profile;
    uint32_t samples[UINT8_MAX];
    for (size_t i = 0; i < profile->count; i++)
        samples[i] = other->samples[(profile->next + i) % profile->count];
    return peer->settings.metric.is_slow(peer->settings.metric.context, other->id, samples, profile->count);
}

ghost_profile_state ghost_profile_judge(const ghost_peer *peer, const other_peer *other, ghost_time now)
{
    const delay_profile *profile = &other->profile;
    if (ghost_profile_age(profile, now) > peer->game.stale_limit)
        return GHOST_PROFILE_STALE;
    if (profile->count < peer->game.min_samples && profile->count < peer->settings.window)
        return GHOST_PROFILE_YOUNG;
    bool slow = peer->settings.metric.is_slow ? is_slow_by_own_metric(peer, other)
                                              : ghost_profile_is_slow(profile, peer->settings.threshold);
    return slow ? GHOST_PROFILE_SLOW : GHOST_PROFILE_FAST;
}

/* STATE-3, PROFILE-4 */
wire_grounds ghost_grounds_for(const ghost_peer *peer, const other_peer *other, uint8_t type, uint32_t frame)
{
    const held_move *basis = ghost_evidence_basis(&other->evidence, frame);
    bool has_basis = basis && !ghost_evidence_is_out_of_reach(&other->evidence, frame);
    return (wire_grounds){.type = type,
                          .peer = other->id,
                          .consumed = other->consumed,
                          .basis = has_basis ? basis->frame : 0,
                          .count = other->profile.count,
                          .sum = other->profile.sum,
                          .squares = other->profile.squares,
                          .age = ghost_profile_age(&other->profile, peer->now),
                          .frame = frame,
                          .reason = (uint8_t)other->drop.reason,
                          .detail = other->drop.detail,
                          .last_shared = other->last_shared};
}

/* PROFILE-1 */
static wire_echo echo_of(const ghost_peer *peer, const other_peer *other)
{
    return (wire_echo){.peer = other->id,
                       .number = other->evidence.number,
                       .timestamp = other->evidence.timestamp,
                       .held = (uint32_t)min_of(peer->now - other->evidence.consumed_at, INT32_MAX)};
}

typedef struct appendix {
    wire_writer *writer;
    bool *echoed;
} appendix;

/* The bytes that one more peer adds to the list's steps. Only an exact count leaves a message full whenever
 * an echo is left out. */
static size_t steps_added(const ghost_peer *peer, const bool *echoed, size_t index)
{
    const ghost_peer_id *ids = peer->player_ids;
    size_t below = index;
    size_t above = index + 1;
    while (below && !echoed[below - 1])
        below--;
    while (above < peer->player_count && !echoed[above])
        above++;
    unsigned previous = below ? ids[below - 1] : 0;
    size_t size = wire_var_size(ids[index] - previous);
    if (above == peer->player_count)
        return size;
    return size + wire_var_size((unsigned)ids[above] - ids[index]) - wire_var_size(ids[above] - previous);
}

/* The echoes go in one field at the message's end. This sets room aside for one more, if there is any. */
static bool choose_echo(const ghost_peer *peer, appendix *rest, size_t index)
{
    const other_peer *other = peer->players[index];
    if (rest->echoed[index] || !other->evidence.has_message || other->banned)
        return true;
    wire_echo echo = echo_of(peer, other);
    size_t size = wire_var_size(echo.number) + sizeof echo.timestamp + wire_var_size(echo.held) +
                  steps_added(peer, rest->echoed, index);
    if (size > wire_room(rest->writer))
        return false;
    rest->writer->capacity -= size;
    rest->echoed[index] = true;
    return true;
}

static bool is_near(const ghost_peer *peer, const other_peer *other, uint32_t frame)
{
    return (other->listed || other->active) && ghost_sphere_is_inside(peer, other, frame, SPHERE_BOOT);
}

/* PROFILE-2 */
static bool must_echo(const ghost_peer *peer, const other_peer *other, uint32_t frame, uint8_t grounds)
{
    return other->teammate || grounds == WIRE_RESPAWN || is_near(peer, other, frame) ||
           (other->listed && ghost_evidence_is_out_of_reach(&other->evidence, frame));
}

/* PROFILE-3, with a quarter to spare for a late wake-up. */
void ghost_profile_schedule_echo(ghost_peer *peer, ghost_time unechoed_since)
{
    peer->echo_at =
        unechoed_since == GHOST_NEVER ? GHOST_NEVER : unechoed_since + peer->game.echo_deadline * 3 / 4;
    peer->wake_at = min_of(peer->wake_at, peer->echo_at);
}

/* PROFILE-3. A new member is echoed in every message too, so that its profile of us soon stops being young.
 */
static bool echo_is_due(const ghost_peer *peer, const other_peer *other)
{
    return other->unechoed_since != GHOST_NEVER &&
           (peer->now - other->unechoed_since >= peer->game.echo_deadline / 2 ||
            other->echoes < 2 * peer->game.min_samples);
}

/* PROFILE-5 */
static bool view_is_due(const ghost_peer *peer, const other_peer *other, uint32_t frame)
{
    if (!other->followed || other->banned)
        return false;
    return peer->now - other->viewed_at >= ONE_SECOND ||
           (other->active && ghost_evidence_is_hold_delay(&other->evidence, frame) &&
            is_near(peer, other, frame));
}

static void choose_spare_echoes(ghost_peer *peer, appendix *rest)
{
    for (size_t tried = 0, chosen = 0; tried < peer->player_count && chosen < SPARE_ECHOES; tried++) {
        peer->echo_turn = peer->echo_turn + 1 < peer->player_count ? peer->echo_turn + 1 : 0;
        if (peer->players[peer->echo_turn]->unechoed_since != GHOST_NEVER && !rest->echoed[peer->echo_turn])
            chosen += choose_echo(peer, rest, peer->echo_turn);
    }
}

static void append_views(const ghost_peer *peer, appendix *rest, uint32_t frame, uint8_t *grounds)
{
    for (size_t i = 0; i < peer->player_count; i++) {
        if (grounds[i] || !view_is_due(peer, peer->players[i], frame) || !choose_echo(peer, rest, i))
            continue;
        wire_grounds view = ghost_grounds_for(peer, peer->players[i], WIRE_VIEW, frame);
        if (ghost_wire_write_grounds(rest->writer, &view))
            grounds[i] = WIRE_VIEW;
    }
}

void ghost_profile_append(ghost_peer *peer, wire_writer *writer, uint32_t frame, uint8_t *grounds,
                          bool *echoed)
{
    if (wire_room(writer) <= ECHO_FIELD_OVERHEAD)
        return;
    appendix rest = {.writer = writer};
    rest.echoed = echoed;
    size_t capacity = writer->capacity;
    writer->capacity -= ECHO_FIELD_OVERHEAD;
    for (size_t i = 0; i < peer->player_count; i++)
        if (must_echo(peer, peer->players[i], frame, grounds[i]) || echo_is_due(peer, peer->players[i]))
            choose_echo(peer, &rest, i);
    if (frame > peer->frame)
        append_views(peer, &rest, frame, grounds);
    choose_spare_echoes(peer, &rest);
    writer->capacity = capacity;

    wire_echo echoes[GHOST_MAX_MEMBERS];
    size_t count = 0;
    for (size_t i = 0; i < peer->player_count; i++)
        if (echoed[i])
            echoes[count++] = echo_of(peer, peer->players[i]);
    if (count)
        ghost_wire_write_echoes(writer, echoes, count);
}
