/* Ghost: lockstep in which each player waits only for the peers that are near it and fast enough.
 *
 * Two peers who keep each other active through a frame in which their spheres meet see the same two moves in
 * it, and neither saw the other's before it was bound to its own (spec/ghost.md, "The promise"). Nothing
 * more is consistent. Playing-with is one-way, so two peers can advance one frame with different sets of
 * moves, and the library keeps no shared game state.
 *
 * Create a peer and drive it (see ghost_endpoint, or <ghost/udp.h>). After GHOST_EVENT_READY, submit a move.
 * On GHOST_EVENT_ADVANCED, read the moves of those it plays with (ghost_get_move), apply them, and submit the
 * next.
 *
 * In a pipelined game (see ghost_game_set_preset) do not wait for the advance: submit a move whenever
 * ghost_move_due says, and count what happens between two players only if ghost_played_together says yes. */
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
    uint32_t threshold; /* f. Left at 25,000 microseconds, it gives way to the game's default_threshold */
    uint32_t max_wait;  /* default 0, which means the threshold */
    uint32_t window;    /* n; default 50 */
    ghost_metric metric;
    uint32_t reveal_wait; /* pipelined games; at least max_wait. Default 0, which means twice that */
    bool keep_threshold;  /* even one of 25,000 is the application's choice */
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

/* One move at a time, at most the game's radius from the last, and no sooner than ghost_move_due says
 * (CATCHUP-5). It is copied, and played from the next transmit on. */
GHOST_API ghost_result ghost_submit(ghost_peer *peer, ghost_time now, const ghost_player_move *move);
/* The same, for a move of a position and data alone. */
GHOST_API ghost_result ghost_submit_move(ghost_peer *peer, ghost_time now, ghost_point position,
                                         const void *data, size_t size);
/* When the next move should be submitted, which may be in the past. GHOST_NEVER while none can be. Ask again
 * after each round of the driver, since another peer's frame can bring it forward. */
GHOST_API ghost_time ghost_move_due(const ghost_peer *peer);
/* Pipelined games: how many frames are due and have no move yet. More than 1 means that the application is
 * late, and should submit as often as ghost_move_due lets it. */
GHOST_API uint32_t ghost_frames_behind(const ghost_peer *peer, ghost_time now);
/* Pipelined games: publishes a digest of the game's state after `frame`, which is above that of the digest
 * before and has been opened. GHOST_EVENT_DIVERGED tells of a member that has another. */
GHOST_API ghost_result ghost_publish_digest(ghost_peer *peer, ghost_time now, uint32_t frame,
                                            const uint8_t digest[GHOST_DIGEST_SIZE]);
/* The game's own messages, such as chat or state: reliable and in order, outside the frames. Moves go ahead
 * of them: what the links have no room for is copied and held back, up to the game's queue_limit messages.
 * After GHOST_ERROR_QUEUE_FULL, go on at GHOST_EVENT_DRAINED. Leaving sends all that is held. */
GHOST_API ghost_result ghost_broadcast(ghost_peer *peer, ghost_time now, const void *data, size_t size);
/* How many messages are held back. To keep a long transfer from delaying later messages, broadcast its parts
 * while this is 0, and go on at GHOST_EVENT_DRAINED. */
GHOST_API size_t ghost_broadcasts_held(const ghost_peer *peer);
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

/* The settings in force. From GHOST_EVENT_JOINED on they hold what was taken from the game. */
GHOST_API void ghost_get_settings_sized(const ghost_peer *peer, ghost_settings *settings, size_t size);
#define ghost_get_settings(peer, settings) ghost_get_settings_sized(peer, settings, sizeof(ghost_settings))

/* Any answer but the first is final, and no two peers get YES and NO. */
typedef enum ghost_together {
    GHOST_TOGETHER_PENDING, /* ask again later */
    GHOST_TOGETHER_YES,
    GHOST_TOGETHER_NO,
    GHOST_TOGETHER_UNKNOWN /* from before this peer joined, a crashed peer's last frames, or a plain game */
} ghost_together;

/* Pipelined games: whether each of two peers, of which this may be one, advanced the frame with the other
 * active. It can be asked for the last 1,024 frames at least. */
GHOST_API ghost_together ghost_played_together(const ghost_peer *peer, ghost_peer_id first,
                                               ghost_peer_id second, uint32_t frame);

/* Why the game cannot work as it is set up. The first three hold only while every member has one of
 * those obstacles. Each is a bit, and more may be added. */
typedef enum ghost_warning {
    GHOST_WARNING_NO_ROOM = 1,     /* peers stay ghosts, as they are inside the boot radius */
    GHOST_WARNING_THRESHOLD = 2,   /* their round trips are above the threshold */
    GHOST_WARNING_WAIT = 4,        /* their round trips are longer than this peer waits for a move */
    GHOST_WARNING_STALE_LIMIT = 8, /* stale_limit is below echo_deadline */
    GHOST_WARNING_DEPTH = 16       /* depth frames take less time than reveal_wait */
} ghost_warning;

/* Those that have held for the last 3 s, which a passing fault seldom does. */
GHOST_API uint32_t ghost_warnings(const ghost_peer *peer);
/* A word, such as "threshold"; and a sentence with the cause and the remedy. */
GHOST_API const char *ghost_warning_name(uint32_t warning);
GHOST_API const char *ghost_warning_text(uint32_t warning);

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
    bool diverged;              /* its digest differed from this peer's when they were last compared */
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
