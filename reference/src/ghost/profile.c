#include "ghost/profile.h"

#include "common/minmax.h"
#include "ghost/delay_profile.h"
#include "ghost/evidence.h"
#include "ghost/peer.h"
#include "ghost/sphere.h"
#include "i3p/upper.h"

enum {
    SPARE_ECHOES = 3, /* in each message, by turns, beyond those that are due */
    ECHO_FIELD_OVERHEAD = 3,
    LATEST_WAKE_UP = 25000,
    VIEW_PERIOD = 1000000,
    PIPELINED_VIEW_PERIOD = 4000000 /* for an active peer */
};

/* PROFILE-4 */
void ghost_profile_take_echo(ghost_peer *peer, other_peer *other, const wire_echo *echo)
{
    if (echo->number <= other->profile.echoed || echo->number > ghost_i3p_newest_number(peer->network))
        return;
    int64_t sample =
        (int64_t)wire_signed((uint32_t)peer_game_time(peer, peer->now) - echo->timestamp) - echo->held;
    other->profile.echoed = echo->number;
    if (sample > peer->now - other->followed_at) /* it measures the wait for a start */
        return;
    ghost_delay_profile_add(&other->profile, sample, peer->now);
}

static bool is_slow_by_own_metric(const ghost_peer *peer, const other_peer *other)
{
    const delay_profile *profile = &other->profile;
    uint32_t samples[UINT8_MAX];
    ghost_delay_profile_list(profile, samples);
    return peer->settings.metric.is_slow(peer->settings.metric.context, other->id, samples, profile->count);
}

ghost_profile_state ghost_profile_judge(const ghost_peer *peer, const other_peer *other, ghost_time now)
{
    const delay_profile *profile = &other->profile;
    if (ghost_delay_profile_age(profile, now) > peer->game.stale_limit)
        return GHOST_PROFILE_STALE;
    if (profile->count < peer->game.min_samples && profile->count < peer->settings.window)
        return GHOST_PROFILE_YOUNG;
    bool slow = peer->settings.metric.is_slow
                    ? is_slow_by_own_metric(peer, other)
                    : ghost_delay_profile_is_slow(profile, peer->settings.threshold);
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
                          .age = ghost_delay_profile_age(&other->profile, peer->now),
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

typedef struct echo_choice {
    wire_writer *writer;
    bool *echoed;
} echo_choice;

/* The bytes that one more peer adds to the list's steps. Only an exact count leaves a message full whenever
 * an echo is left out. */
static size_t steps_added(const ghost_peer *peer, const bool *echoed, size_t index)
{
    const ghost_peer_id *ids = peer->players.ids;
    size_t below = index;
    size_t above = index + 1;
    while (below && !echoed[below - 1])
        below--;
    while (above < peer->players.count && !echoed[above])
        above++;
    unsigned previous = below ? ids[below - 1] : 0;
    size_t size = wire_var_size(ids[index] - previous);
    if (above == peer->players.count)
        return size;
    return size + wire_var_size((unsigned)ids[above] - ids[index]) - wire_var_size(ids[above] - previous);
}

/* The echoes go in one field at the message's end. This sets room aside for one more, if there is any. */
static bool choose_echo(const ghost_peer *peer, echo_choice *choice, size_t index)
{
    const other_peer *other = peer->players.at[index];
    if (choice->echoed[index] || !other->evidence.has_message || other->banned)
        return true;
    wire_echo echo = echo_of(peer, other);
    size_t size = wire_var_size(echo.number) + sizeof echo.timestamp + wire_var_size(echo.held) +
                  steps_added(peer, choice->echoed, index);
    if (size > wire_room(choice->writer))
        return false;
    choice->writer->capacity -= size;
    choice->echoed[index] = true;
    return true;
}

static bool is_near(const ghost_peer *peer, const other_peer *other, uint32_t frame)
{
    return (other->listed || other->active) && ghost_sphere_is_inside(peer, other, frame, SPHERE_BOOT);
}

/* PROFILE-2 */
static bool must_echo(const ghost_peer *peer, const other_peer *other, uint32_t frame, uint8_t grounds)
{
    if (peer->pipelined)
        return other->teammate || grounds == WIRE_RESPAWN;
    return other->teammate || grounds == WIRE_RESPAWN || is_near(peer, other, frame) ||
           (other->listed && ghost_evidence_is_out_of_reach(&other->evidence, frame));
}

/* PROFILE-3, with time to spare for a late wake-up. */
static ghost_time echo_limit(const ghost_peer *peer)
{
    ghost_time limit = peer->game.echo_deadline * 3 / 4;
    return peer->pipelined ? max_of(limit, (ghost_time)peer->game.echo_deadline - LATEST_WAKE_UP) : limit;
}

static void schedule_echo(ghost_peer *peer, ghost_time unechoed_since)
{
    peer->echoes.due_at = unechoed_since == GHOST_NEVER ? GHOST_NEVER : unechoed_since + echo_limit(peer);
    peer_wake_by(peer, peer->echoes.due_at);
}

void ghost_profile_owe_echo(ghost_peer *peer, other_peer *other)
{
    other->evidence.number = other->consumed;
    other->evidence.consumed_at = peer->now;
    other->unechoed_since = min_of(other->unechoed_since, peer->now);
    if (peer->echoes.due_at == GHOST_NEVER)
        schedule_echo(peer, peer->now);
}

void ghost_profile_note_issued(ghost_peer *peer, bool opening, const uint8_t *grounds, const bool *echoed)
{
    ghost_time unechoed_since = GHOST_NEVER;
    for (size_t i = 0; i < peer->players.count; i++) {
        other_peer *other = peer->players.at[i];
        if (opening && grounds[i])
            other->viewed_at = peer->now;
        if (echoed[i]) {
            other->echoes_sent += other->unechoed_since != GHOST_NEVER && other->echoes_sent < UINT32_MAX;
            other->unechoed_since = GHOST_NEVER;
        }
        unechoed_since = min_of(unechoed_since, other->unechoed_since);
    }
    schedule_echo(peer, unechoed_since);
}

/* A pipelined game has a message in every frame, so an echo can wait for the last but one in time. */
static ghost_time echo_patience(const ghost_peer *peer, const other_peer *other)
{
    ghost_time deadline = peer->game.echo_deadline;
    if (!peer->pipelined)
        return deadline / 2;
    if (!other->evidence.plays_with_us) /* PIPELINE-14 */
        return 0;
    return max_of(echo_limit(peer) - 2 * (ghost_time)peer->game.frame_period, deadline / 4);
}

/* PROFILE-3. A new member is echoed in every message too, so that its profile of us soon stops being young.
 */
static bool echo_is_due(const ghost_peer *peer, const other_peer *other)
{
    return other->unechoed_since != GHOST_NEVER &&
           (peer->now - other->unechoed_since >= echo_patience(peer, other) ||
            other->echoes_sent < 2 * peer->game.min_samples);
}

/* PROFILE-5 */
static bool view_is_due(const ghost_peer *peer, const other_peer *other, uint32_t frame)
{
    if (!other->followed || other->banned)
        return false;
    ghost_time period = peer->pipelined && other->active ? PIPELINED_VIEW_PERIOD : VIEW_PERIOD;
    return peer->now - other->viewed_at >= period ||
           (other->active && ghost_evidence_is_hold_delay(&other->evidence, frame, peer->game.depth) &&
            is_near(peer, other, frame));
}

static void choose_spare_echoes(ghost_peer *peer, echo_choice *choice)
{
    for (size_t tried = 0, chosen = 0; tried < peer->players.count && chosen < SPARE_ECHOES; tried++) {
        peer->echoes.turn = peer->echoes.turn + 1 < peer->players.count ? peer->echoes.turn + 1 : 0;
        if (peer->players.at[peer->echoes.turn]->unechoed_since != GHOST_NEVER &&
            !choice->echoed[peer->echoes.turn])
            chosen += choose_echo(peer, choice, peer->echoes.turn);
    }
}

static void append_views(const ghost_peer *peer, echo_choice *choice, uint32_t frame, uint8_t *grounds)
{
    for (size_t i = 0; i < peer->players.count; i++) {
        if (grounds[i] || !view_is_due(peer, peer->players.at[i], frame) || !choose_echo(peer, choice, i))
            continue;
        wire_grounds view = ghost_grounds_for(peer, peer->players.at[i], WIRE_VIEW, frame);
        if (ghost_wire_write_grounds(choice->writer, &view))
            grounds[i] = WIRE_VIEW;
    }
}

void ghost_profile_append(ghost_peer *peer, wire_writer *writer, uint32_t frame, uint8_t *grounds,
                          bool *echoed)
{
    if (wire_room(writer) <= ECHO_FIELD_OVERHEAD)
        return;
    echo_choice choice = {.writer = writer};
    choice.echoed = echoed;
    size_t capacity = writer->capacity;
    writer->capacity -= ECHO_FIELD_OVERHEAD;
    for (size_t i = 0; i < peer->players.count; i++)
        if (must_echo(peer, peer->players.at[i], frame, grounds[i]) || echo_is_due(peer, peer->players.at[i]))
            choose_echo(peer, &choice, i);
    if (frame > peer->frames.last_opened)
        append_views(peer, &choice, frame, grounds);
    if (!peer->pipelined)
        choose_spare_echoes(peer, &choice);
    writer->capacity = capacity;

    wire_echo echoes[GHOST_MAX_MEMBERS];
    size_t count = 0;
    for (size_t i = 0; i < peer->players.count; i++)
        if (echoed[i])
            echoes[count++] = echo_of(peer, peer->players.at[i]);
    if (count)
        ghost_wire_write_echoes(writer, echoes, count);
}
