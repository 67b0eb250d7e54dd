/* Ghost: lockstep in which each player waits only for the peers that are near it and fast enough.
 *
 * Two peers who keep each other active through a frame in which their spheres meet see the same two moves in
 * it, and neither saw the other's before it was bound to its own (spec/ghost.md, "The promise"). Nothing
 * more is consistent. Playing-with is one-way, so two peers can advance one frame with different sets of
 * moves, and the library keeps no shared game state.
 *
 * Create a peer and drive it (see ghost_endpoint, or <ghost/udp.h>). After GHOST_EVENT_READY, submit a move.
 * On GHOST_EVENT_ADVANCED, read the moves of those it plays with (ghost_get_move), apply them, and submit the
 * next. */
#ifndef GHOST_GHOST_H
#define GHOST_GHOST_H

#include <ghost/i3p.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ghost_peer ghost_peer;

/* Replaces mean + sigma > threshold. `samples` are round trips in microseconds, oldest first. */
typedef struct ghost_metric {
    bool (*is_slow)(void *context, ghost_peer_id peer, const uint32_t *samples, size_t count);
    void *context;
    uint8_t id; /* 1 to 255; tells observers that the standard test does not apply */
} ghost_metric;

typedef struct ghost_settings {
    uint32_t size;
    uint32_t threshold; /* f; default 25,000 microseconds */
    uint32_t max_wait;  /* default 0, which means the threshold */
    uint32_t window;    /* n; default 50 */
    ghost_metric metric;
} ghost_settings;

GHOST_API void ghost_settings_init_sized(ghost_settings *settings, size_t size);
#define ghost_settings_init(settings) ghost_settings_init_sized(settings, sizeof(ghost_settings))

/* The peer starts to join at once. `settings` may be NULL for the defaults. */
GHOST_API ghost_result ghost_create(const ghost_i3p_settings *network, const ghost_settings *settings,
                                    ghost_time now, ghost_peer **peer);
/* Sends nothing: call ghost_leave first to go politely. NULL is allowed. */
GHOST_API void ghost_destroy(ghost_peer *peer);
GHOST_API ghost_endpoint ghost_peer_endpoint(ghost_peer *peer);

/* One player's move. It succeeds ghost_move, which has no size and so cannot grow. */
typedef struct ghost_player_move {
    uint32_t size;
    ghost_peer_id peer; /* whose it is; not read on submitting */
    uint32_t frame;     /* likewise: the library chooses the frame */
    ghost_point position;
    const void *data; /* up to GHOST_MAX_MOVE_DATA bytes of the game's own */
    size_t data_size;
} ghost_player_move;

GHOST_API void ghost_player_move_init_sized(ghost_player_move *move, size_t size);
#define ghost_player_move_init(move) ghost_player_move_init_sized(move, sizeof(ghost_player_move))

/* One move at a time, at most the game's radius from the last, and no sooner than `frame_period` after it
 * (CATCHUP-5). It is copied, and played from the next transmit on. */
GHOST_API ghost_result ghost_submit(ghost_peer *peer, ghost_time now, const ghost_player_move *move);
/* The same, for a move of a position and data alone. */
GHOST_API ghost_result ghost_submit_move(ghost_peer *peer, ghost_time now, ghost_point position,
                                         const void *data, size_t size);
/* The game's own messages, such as chat: reliable and in order, outside the frames. */
GHOST_API ghost_result ghost_broadcast(ghost_peer *peer, ghost_time now, const void *data, size_t size);
/* Offers a bond to exactly these peers. */
GHOST_API ghost_result ghost_set_team(ghost_peer *peer, ghost_time now, const ghost_peer_id *ids,
                                      size_t count);
/* Keep driving the peer until GHOST_EVENT_LEFT. */
GHOST_API ghost_result ghost_leave(ghost_peer *peer, ghost_time now);

/* The events of both layers, in order. NULL when there is none. */
GHOST_API const ghost_event *ghost_next_event(ghost_peer *peer);
/* A move of the event that ghost_next_event gave last, counted from 0. False if the event has no such move.
 * The move's `data` is the peer's, and is valid until the next event is read. */
GHOST_API bool ghost_get_move_sized(const ghost_peer *peer, size_t index, ghost_player_move *move,
                                    size_t size);
#define ghost_get_move(peer, index, move) ghost_get_move_sized(peer, index, move, sizeof(ghost_player_move))

/* For the id, the game's parameters, the members and the links' statistics. */
GHOST_API const ghost_i3p *ghost_network(const ghost_peer *peer);
/* The last frame opened, or 0. */
GHOST_API uint32_t ghost_frame(const ghost_peer *peer);
/* Whether the peer has heard enough to choose a place for its first move (RESPAWN-4). */
GHOST_API bool ghost_ready(const ghost_peer *peer, ghost_time now);
/* Whether every member's sphere is outside the boot radius of this place (RESPAWN-5). */
GHOST_API bool ghost_place_is_free(const ghost_peer *peer, ghost_point position);

typedef enum ghost_profile_state {
    GHOST_PROFILE_YOUNG,
    GHOST_PROFILE_FAST,
    GHOST_PROFILE_SLOW,
    GHOST_PROFILE_STALE
} ghost_profile_state;

typedef struct ghost_player {
    uint32_t size;
    bool active, teammate, banned;
    bool refused;       /* by this peer or a teammate */
    bool plays_with_us; /* this peer is in its active set */
    bool has_position;
    ghost_point position; /* of its newest move */
    uint32_t clock;
    int64_t frames_behind; /* negative if it is ahead */
    ghost_profile_state profile;
    uint32_t samples;
    ghost_time mean, deviation; /* of the round trips, end to end */
} ghost_player;

GHOST_API ghost_result ghost_get_player_sized(const ghost_peer *peer, ghost_time now, ghost_peer_id member,
                                              ghost_player *player, size_t size);
#define ghost_get_player(peer, now, member, player)                                                          \
    ghost_get_player_sized(peer, now, member, player, sizeof(ghost_player))

typedef struct ghost_stats {
    uint32_t size;
    uint64_t frames_played, frames_skipped, commitments;
    ghost_time hold_time;      /* waited while an awaited peer was a hold delay */
    ghost_time proximity_time; /* waited for proximity delays alone */
    ghost_time team_time;      /* waited for a teammate's sets alone */
    ghost_time longest_wait;
    uint64_t events_lost; /* for want of memory; never an advance */
} ghost_stats;

GHOST_API void ghost_get_stats_sized(const ghost_peer *peer, ghost_stats *stats, size_t size);
#define ghost_get_stats(peer, stats) ghost_get_stats_sized(peer, stats, sizeof(ghost_stats))

#ifdef __cplusplus
}
#endif

#endif
