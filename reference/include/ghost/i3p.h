/* I3P: reliable broadcast, in order for each origin, that goes round lost datagrams and dead links.
 *
 * Create a peer, drive it (see ghost_endpoint, or <ghost/udp.h>), broadcast, and read its events. A game that
 * plays Ghost uses <ghost/ghost.h>, which makes its own I3P peer. */
#ifndef GHOST_I3P_H
#define GHOST_I3P_H

#include <ghost/common.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ghost_i3p ghost_i3p;

typedef enum ghost_policy {
    GHOST_POLICY_SCORED,
    /* The paper's first form, for comparison: everyone gets all that they seem to lack, oldest first. It
     * moves one datagram of messages in each round trip, so a backlog that grows faster never drains. */
    GHOST_POLICY_NAIVE
} ghost_policy;

typedef struct ghost_i3p_settings {
    uint32_t size;
    ghost_address bootstrap;
    uint32_t application;
    uint32_t game_id; /* 0 takes whichever game the server runs */
    ghost_trust trust;
    uint8_t game_key[GHOST_KEY_SIZE];
    bool has_server_key; /* signed games: accept only the server with this public key */
    uint8_t server_key[GHOST_KEY_SIZE];
    bool has_cell; /* games with cells: where the peer starts */
    ghost_point cell;
    ghost_time join_timeout; /* default 10 s; GHOST_NEVER keeps trying */
    ghost_allocator allocator;
    ghost_random random;
    ghost_key_log key_log;
    ghost_policy policy;
    bool relaying;       /* default true; false forwards only when FORWARD-1 demands it */
    bool urgent_repeats; /* default true */

    /* The terms of the selection, which docs/games/selection.md explains. Values and costs are in bytes. */
    uint32_t newness;          /* the value of a message that arrives in time */
    uint32_t recovery;         /* the value that it gains for each millisecond that its recipient is stuck */
    uint32_t popularity;       /* percent: how far to hold back for each peer that is likelier to send it */
    uint32_t header_cost;      /* of opening a datagram for a repeat */
    uint32_t max_repeats;      /* of a message that is not known to be lost */
    uint32_t repeat_wait;      /* microseconds that a repeat waits for a datagram to share */
    uint32_t ack_wait;         /* the same for an acknowledgement; the game's ack_deadline caps it */
    uint32_t prompt_ack_wait;  /* the same after a needless copy, a missing message or the urgent flag */
    uint32_t urgent_interval;  /* microseconds between urgent repeats, at least 1,000 */
    uint32_t detour_advantage; /* percent by which a detour must beat a working link; 100 never takes one */
} ghost_i3p_settings;

GHOST_API void ghost_i3p_settings_init_sized(ghost_i3p_settings *settings, size_t size);
#define ghost_i3p_settings_init(settings) ghost_i3p_settings_init_sized(settings, sizeof(ghost_i3p_settings))

/* The peer starts to join at once. */
GHOST_API ghost_result ghost_i3p_create(const ghost_i3p_settings *settings, ghost_time now, ghost_i3p **peer);
/* Sends nothing: call ghost_i3p_leave first to go politely. NULL is allowed. */
GHOST_API void ghost_i3p_destroy(ghost_i3p *peer);
GHOST_API ghost_endpoint ghost_i3p_endpoint(ghost_i3p *peer);

/* Queues up to GHOST_MAX_PAYLOAD bytes for every member. */
GHOST_API ghost_result ghost_i3p_broadcast(ghost_i3p *peer, ghost_time now, const void *data, size_t size);
/* While set, unacknowledged messages are repeated every few milliseconds. */
GHOST_API void ghost_i3p_set_urgent(ghost_i3p *peer, ghost_time now, bool urgent);
/* Games with cells: moves to this cell. */
GHOST_API ghost_result ghost_i3p_set_cell(ghost_i3p *peer, ghost_time now, ghost_point cell);
/* Keep driving the peer until GHOST_EVENT_LEFT, which takes at most a few seconds. */
GHOST_API ghost_result ghost_i3p_leave(ghost_i3p *peer, ghost_time now);

/* Ignore kinds that you do not know: more may be added. The comments name the fields that each one sets. */
typedef enum ghost_event_kind {
    GHOST_EVENT_JOINED = 1,  /* peer: the own id */
    GHOST_EVENT_DENIED,      /* detail: the server's reason */
    GHOST_EVENT_JOIN_FAILED, /* no answer within join_timeout */
    GHOST_EVENT_LEFT,        /* the peer has fallen silent, and can be destroyed */
    GHOST_EVENT_MEMBER,      /* peer */
    GHOST_EVENT_STARTED,     /* peer, number: its messages after this one will be delivered */
    GHOST_EVENT_REMOVED,     /* peer, reason */
    GHOST_EVENT_MESSAGE,     /* peer, number, data, data_size */
    GHOST_EVENT_GAP,         /* peer, number, last_number: these messages are missed */
    /* detail: the milliseconds lost. The machine has slept, and this peer may never play with the others
     * again. Leave, and create a new one. It comes at most once. */
    GHOST_EVENT_SUSPENDED,

    /* From <ghost/ghost.h> alone. */
    GHOST_EVENT_ADVANCED = 32, /* frame, wait, moves, move_count */
    GHOST_EVENT_GHOST_MOVE,    /* peer, frame, moves: one move that no frame plays, only to be shown */
    GHOST_EVENT_DROP,          /* peer, reason, detail, frame, last_shared */
    GHOST_EVENT_RESPAWN,       /* peer, frame, in_range */
    GHOST_EVENT_DROPPED_BY,    /* peer, reason, detail, frame, last_shared, revealed */
    GHOST_EVENT_BAN,           /* peer, detail: a ghost_ban_cause */
    GHOST_EVENT_BOND,          /* peer */
    GHOST_EVENT_UNBOND,        /* peer */
    GHOST_EVENT_READY,         /* ghost_ready has become true */

    /* In pipelined games alone. */
    GHOST_EVENT_OPENED,   /* frame: the submitted move is played in it, and the next may be submitted */
    GHOST_EVENT_DIVERGED, /* peer, frame: the first frame for which its digest differs from this peer's */

    /* From <ghost/ghost.h> alone, in any game. */
    GHOST_EVENT_DRAINED, /* ghost_broadcast has held back or refused a message, and now holds none: go on */
    GHOST_EVENT_WARNING  /* detail: a ghost_warning that has begun to hold */
} ghost_event_kind;

/* Its layout is fixed. What later versions add to a move comes through ghost_get_move of <ghost/ghost.h>. */
typedef struct ghost_move {
    ghost_peer_id peer;
    ghost_point position;
    uint32_t data_size;
    uint8_t data[GHOST_MAX_MOVE_DATA];
} ghost_move;

/* Owned by the peer, and valid until the next event is read from it. */
typedef struct ghost_event {
    ghost_event_kind kind;
    ghost_peer_id peer;
    ghost_reason reason;
    uint32_t detail;
    uint32_t number, last_number;
    const uint8_t *data;
    size_t data_size;
    uint32_t frame, last_shared;
    ghost_time wait;
    bool revealed;
    bool in_range; /* it comes back inside the boot radius, so the game may want to forbid an ambush */
    const ghost_move *moves;
    size_t move_count;
} ghost_event;

/* NULL when there is none. Events wait until they are read. */
GHOST_API const ghost_event *ghost_i3p_next_event(ghost_i3p *peer);

/* Before GHOST_EVENT_JOINED these give 0 or NULL. */
GHOST_API ghost_peer_id ghost_i3p_id(const ghost_i3p *peer);
GHOST_API uint32_t ghost_i3p_game_id(const ghost_i3p *peer);
GHOST_API const ghost_game *ghost_i3p_game(const ghost_i3p *peer);
GHOST_API ghost_time ghost_i3p_game_time(const ghost_i3p *peer, ghost_time now);

/* Writes the members' ids in ascending order, and returns how many there are. */
GHOST_API size_t ghost_i3p_members(const ghost_i3p *peer, ghost_peer_id ids[GHOST_MAX_MEMBERS]);

typedef struct ghost_link_stats {
    uint32_t size;
    ghost_address address;
    bool heard;               /* directly, and lately */
    ghost_peer_id relay;      /* who is asked to forward this member's messages, or 0 */
    ghost_time round_trip;    /* of the direct link; 0 if unknown */
    double loss_in, loss_out; /* 0 to 1 */
    uint64_t bytes_sent, bytes_received;
    uint32_t bytes_per_second_out, bytes_per_second_in;
    uint32_t unacknowledged; /* own messages that the member lacks */
} ghost_link_stats;

GHOST_API ghost_result ghost_i3p_link_stats_sized(const ghost_i3p *peer, ghost_peer_id member,
                                                  ghost_link_stats *stats, size_t size);
#define ghost_i3p_link_stats(peer, member, stats)                                                            \
    ghost_i3p_link_stats_sized(peer, member, stats, sizeof(ghost_link_stats))

typedef struct ghost_i3p_stats {
    uint32_t size;
    uint64_t datagrams_sent, bytes_sent;
    uint64_t received[GHOST_RECEPTION_SLOTS]; /* datagrams, by ghost_reception */
    uint64_t messages_broadcast, messages_delivered;
    uint64_t messages_forwarded; /* copies sent for another origin */
    uint64_t messages_relayed;   /* taken first from another peer than their origin */
} ghost_i3p_stats;

GHOST_API void ghost_i3p_get_stats_sized(const ghost_i3p *peer, ghost_i3p_stats *stats, size_t size);
#define ghost_i3p_get_stats(peer, stats) ghost_i3p_get_stats_sized(peer, stats, sizeof(ghost_i3p_stats))

#ifdef __cplusplus
}
#endif

#endif
