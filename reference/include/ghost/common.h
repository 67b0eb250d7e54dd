/* What both layers share: results, time, memory, randomness, the game's parameters and endpoints.
 *
 * The protocol core does no I/O and reads no clock. One object is used by one thread at a time.
 *
 * A struct that may grow starts with `size`. Its initializer sets that to the size that the caller was
 * compiled with, so a program keeps working with a newer library. */
#ifndef GHOST_COMMON_H
#define GHOST_COMMON_H

#include <ghost/address.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(GHOST_BUILDING_SHARED)
#define GHOST_API __declspec(dllexport)
#elif defined(_WIN32)
#define GHOST_API
#else
#define GHOST_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum {
    GHOST_DEFAULT_PORT = 27474,
    GHOST_MAX_DATAGRAM = 1232,
    GHOST_MAX_PAYLOAD = 700,
    GHOST_MAX_MOVE_DATA = 128,
    GHOST_MAX_MEMBERS = 63, /* besides the peer itself */
    GHOST_KEY_SIZE = 32,
    GHOST_MAX_DEPTH = 64,
    GHOST_DIGEST_SIZE = 8
};

typedef uint16_t ghost_peer_id;

/* Microseconds. Each `now` is from one steady clock of the caller's, with any origin. */
typedef int64_t ghost_time;
#define GHOST_NEVER INT64_MAX

typedef enum ghost_result {
    GHOST_OK,
    GHOST_ERROR_ARGUMENT,
    GHOST_ERROR_NO_MEMORY,
    GHOST_ERROR_NOT_JOINED, /* not yet, or no longer */
    GHOST_ERROR_TOO_LONG,
    GHOST_ERROR_QUEUE_FULL,
    GHOST_ERROR_UNKNOWN_PEER,
    GHOST_ERROR_MOVE_PENDING,
    GHOST_ERROR_STEP_TOO_LONG,
    GHOST_ERROR_TEAMMATE_NEAR,
    GHOST_ERROR_WRONG_MODE, /* the game's mode or cells do not allow the call */
    GHOST_ERROR_SYSTEM,     /* errno, or WSAGetLastError, says more */
    GHOST_ERROR_ADDRESS
} ghost_result;

GHOST_API const char *ghost_result_text(ghost_result result);
/* The library's version, such as "1.0.0". */
GHOST_API const char *ghost_version(void);

/* All zeros means malloc and free. */
typedef struct ghost_allocator {
    void *(*allocate)(void *context, size_t size);
    void (*release)(void *context, void *memory);
    void *context;
} ghost_allocator;

/* All zeros means the system's generator. Anything predictable is for tests alone. */
typedef struct ghost_random {
    void (*fill)(void *context, uint8_t *bytes, size_t size);
    void *context;
} ghost_random;

typedef enum ghost_trust {
    GHOST_TRUST_OPEN,
    GHOST_TRUST_KEYED,
    GHOST_TRUST_SIGNED
} ghost_trust;

typedef enum ghost_mode {
    GHOST_MODE_I3P,
    GHOST_MODE_GHOST,
    GHOST_MODE_FIXED,
    GHOST_MODE_PLAIN_AS
} ghost_mode;

/* The GAME signal of spec/wire.md, which gives each field's range. Times are microseconds. */
typedef struct ghost_game {
    uint32_t size;
    uint32_t application;
    uint32_t ack_deadline;
    uint32_t forward_deadline;
    uint32_t member_timeout;
    uint32_t queue_limit;
    uint32_t rate_limit;
    uint32_t cell_size;
    uint32_t mode; /* a ghost_mode */
    uint32_t frame_period;
    uint32_t radius;
    uint32_t boot_radius;
    uint32_t stall_limit;
    uint32_t stale_limit;
    uint32_t ping_deadline;
    uint32_t echo_deadline;
    uint32_t clock_lead;
    uint32_t min_samples;

    /* A game in which one of these is not at its default is pipelined (spec/pipeline.md), and refuses the
     * peers of version 1.0. */
    uint32_t depth;             /* the most frames in flight; default 1 */
    uint32_t range;             /* how much further than the radius a player reaches, or GHOST_EVERYWHERE */
    uint32_t rejoin_after;      /* how long a near peer must keep pace to be respawned; default 0, never */
    uint32_t default_threshold; /* for the peers that choose none */
} ghost_game;

#define GHOST_EVERYWHERE UINT32_C(0x80000000)

GHOST_API void ghost_game_init_sized(ghost_game *game, size_t size);
/* Sets the standard's defaults. */
#define ghost_game_init(game) ghost_game_init_sized(game, sizeof(ghost_game))
/* The name of the first field that is out of range, or NULL. */
GHOST_API const char *ghost_game_invalid_field(const ghost_game *game);
GHOST_API bool ghost_game_is_pipelined(const ghost_game *game);

typedef enum ghost_preset {
    GHOST_PRESET_NONE,
    GHOST_PRESET_LAN,
    GHOST_PRESET_INTERNET
} ghost_preset;

/* Sets depth, rejoin_after, default_threshold and echo_deadline. Only the host has to: a peer takes its
 * defaults from the game that it joins. */
GHOST_API ghost_result ghost_game_set_preset(ghost_game *game, ghost_preset preset);

/* Why a peer is dropped. I3P removes a member for LEAVE, TIMEOUT or CELL. The values are those of the wire.
 */
typedef enum ghost_reason {
    GHOST_REASON_UNKNOWN,
    GHOST_REASON_PROFILE,
    GHOST_REASON_WAIT,
    GHOST_REASON_BAN,
    GHOST_REASON_REFUSAL,
    GHOST_REASON_LEAVE,
    GHOST_REASON_TIMEOUT,
    GHOST_REASON_CELL,
    GHOST_REASON_STALL,
    GHOST_REASON_CLOCK,
    GHOST_REASON_GAP,
    GHOST_REASON_UNREADABLE
} ghost_reason;

typedef enum ghost_ban_cause {
    GHOST_BAN_NONE,
    GHOST_BAN_MISMATCH,
    GHOST_BAN_ABANDONED,
    GHOST_BAN_ORDER,
    GHOST_BAN_COUNTER,
    GHOST_BAN_SPEED
} ghost_ban_cause;

/* The standard's names, such as "profile"; "unknown" for any other value. */
GHOST_API const char *ghost_reason_name(uint32_t reason);
GHOST_API const char *ghost_ban_cause_name(uint32_t cause);

/* A position or a cell. */
typedef struct ghost_point {
    int32_t x, y, z;
} ghost_point;

typedef struct ghost_datagram {
    ghost_address to;
    size_t size;
    uint8_t data[GHOST_MAX_DATAGRAM];
} ghost_datagram;

/* What became of a received datagram. One that is dropped changes nothing but a counter. */
typedef enum ghost_reception {
    GHOST_ACCEPTED,
    GHOST_DROPPED_MALFORMED,
    GHOST_DROPPED_MISDIRECTED, /* another game, recipient, nonce or trust mode */
    GHOST_DROPPED_UNKNOWN_CRITICAL,
    GHOST_DROPPED_REPLAYED,
    GHOST_DROPPED_UNAUTHENTIC,
    GHOST_DROPPED_UNWANTED, /* from a peer that has left, or while not in the game */
    GHOST_DROPPED_NO_MEMORY
} ghost_reception;

enum {
    GHOST_RECEPTION_SLOTS = 16 /* the length of arrays indexed by ghost_reception */
};

GHOST_API const char *ghost_reception_name(ghost_reception reception);

/* A peer or a server, as a driver sees it. At each moment a driver passes in every datagram that has arrived,
 * calls `transmit` until it returns false, and comes back by `deadline` or when more arrives. */
typedef struct ghost_endpoint {
    void *object;
    ghost_reception (*receive)(void *object, ghost_time now, const ghost_address *from, const uint8_t *data,
                               size_t size);
    bool (*transmit)(void *object, ghost_time now, ghost_datagram *datagram);
    ghost_time (*deadline)(const void *object);
    /* Whether the application has an event to read. */
    bool (*has_event)(const void *object);
} ghost_endpoint;

/* Gets each line of the key log (spec/trust.md), without its newline. All zeros means no log. */
typedef struct ghost_key_log {
    void (*write)(void *context, const char *line);
    void *context;
} ghost_key_log;

#ifdef __cplusplus
}
#endif

#endif
