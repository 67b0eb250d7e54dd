#include "ghost/warnings.h"

#include "ghost/application.h"
#include "ghost/clock.h"
#include "ghost/peer.h"
#include "ghost/sphere.h"

enum {
    REVIEW_EVERY = 200000,
    CONFIRMED_AFTER = 3000000,
    HEARD_WITHIN = 1000000 /* beyond the ping that it owes */
};

static const struct {
    const char *name, *text;
} words[WARNING_KINDS] = {
    {"no_room", "all others stay ghosts, inside the boot radius: move apart, lower radius or range, or set "
                "rejoin_after"},
    {"threshold", "every round trip is above the threshold, so nobody can play up close: raise it, or use a "
                  "preset"},
    {"wait", "every round trip is longer than the wait for a move, so all are booted: raise max_wait or "
             "stall_limit"},
    {"stale_limit", "stale_limit is below echo_deadline, so sound peers can go stale: raise it, or lower "
                    "echo_deadline"},
    {"depth",
     "depth frames are shorter than reveal_wait, so play may slow and a crash boot others: raise depth "
     "or frame_period"},
};

static size_t index_of(uint32_t warning)
{
    size_t index = 0;
    while (index < WARNING_KINDS && warning != 1U << index)
        index++;
    return index;
}

const char *ghost_warning_name(uint32_t warning)
{
    return index_of(warning) < WARNING_KINDS ? words[index_of(warning)].name : "unknown";
}

const char *ghost_warning_text(uint32_t warning)
{
    return index_of(warning) < WARNING_KINDS ? words[index_of(warning)].text : "unknown warning";
}

/* What keeps this peer from playing with another, whom it hears. */
static uint32_t obstacles_to(const ghost_peer *peer, const other_peer *other)
{
    const ghost_game *game = &peer->game;
    ghost_profile_state profile = ghost_profile_judge(peer, other, peer->now);
    bool bound = ghost_is_bound(peer, other);
    if (game->stale_limit < game->echo_deadline) /* an honest peer's profile then goes stale between echoes */
        return GHOST_WARNING_STALE_LIMIT;
    if (profile == GHOST_PROFILE_STALE)
        return 0;
    if (profile == GHOST_PROFILE_SLOW && !bound)
        return GHOST_WARNING_THRESHOLD;
    ghost_time grace = peer->settings.reveal_wait - peer->settings.max_wait;
    ghost_time patience = bound ? ghost_stall_limit(game) : peer->settings.max_wait;
    uint32_t obstacles =
        ghost_delay_profile_mean(&other->profile) - grace > patience ? GHOST_WARNING_WAIT : 0;
    if (!other->active && !game->rejoin_after && peer->frames.last_opened &&
        ghost_sphere_is_inside(peer, other, peer->frames.last_opened, SPHERE_BOOT))
        obstacles |= GHOST_WARNING_NO_ROOM;
    return obstacles;
}

static bool is_heard(const ghost_peer *peer, const other_peer *other)
{
    return other->evidence.count && !other->banned &&
           peer->now - other->evidence.consumed_at <= peer->game.ping_deadline + HEARD_WITHIN;
}

/* One bad link is that peer's trouble. A warning needs an obstacle to every peer. */
static uint32_t find_suspects(const ghost_peer *peer)
{
    const ghost_game *game = &peer->game;
    uint32_t suspects = 0;
    for (size_t i = 0; i < peer->players.count; i++) {
        if (!is_heard(peer, peer->players.at[i]))
            continue;
        uint32_t obstacles = obstacles_to(peer, peer->players.at[i]);
        suspects = obstacles ? suspects | obstacles : 0;
        if (!obstacles)
            break;
    }
    if (peer->pipelined && (uint64_t)game->depth * game->frame_period < peer->settings.reveal_wait)
        suspects |= GHOST_WARNING_DEPTH;
    return suspects;
}

void ghost_warnings_review(ghost_peer *peer)
{
    warning_state *state = &peer->warnings;
    ghost_time now = peer_game_time(peer, peer->now);
    if (now - state->reviewed_at < REVIEW_EVERY)
        return;
    uint32_t suspects = find_suspects(peer);
    for (size_t i = 0; i < WARNING_KINDS; i++) {
        uint32_t warning = 1U << i;
        if (!(state->suspected & warning))
            state->suspected_since[i] = now;
        if ((suspects & ~state->standing & warning) && now - state->suspected_since[i] >= CONFIRMED_AFTER) {
            state->standing |= warning;
            ghost_tell(peer, &(ghost_event){.kind = GHOST_EVENT_WARNING, .detail = warning});
        }
    }
    state->standing &= suspects;
    state->suspected = suspects;
    state->reviewed_at = now;
}
