/* The state that all of the engine's modules share: memory, games and peers. */
#ifndef JUDGE_ENGINE_H
#define JUDGE_ENGINE_H

#include "common/minmax.h"
#include "id_map.h"
#include "layer.h"
#include "number_set.h"

#include <inttypes.h>

enum {
    SECOND = 1000000,
    REACHABLE_SPAN = 2 * SECOND,
    HEARD_SPAN = 10000, /* LINK-7 */
    RATE_BURST = 16384, /* LINK-6 */
    LINK_WINDOW = 64,   /* LINK-4 */
    /* Across a longer silence a timestamp may have wrapped, so nothing is compared. */
    LONG_SILENCE = 60 * SECOND,
    RECENT_STATUSES = 8,
    RECENT_HANDSHAKES = 1024
};

/* For "%.3f ms" and "%.6f s". */
static inline double in_ms(ghost_time time)
{
    return (double)time / 1e3;
}

static inline double in_s(ghost_time time)
{
    return (double)time / 1e6;
}

/* Tells different bytes apart. It need not resist an attacker: a collision only hides a violation. */
uint64_t digest_of(wire_bytes bytes);

typedef enum memory_pool {
    POOL_NEEDED,
    POOL_SPARE,
    POOL_HOLES,
    POOL_LISTING, /* apart, so that an engine at its limit can still report */
    POOL_CACHE,   /* what may be forgotten between two packets, at the price of evidence */
    POOL_COUNT
} memory_pool;

/* NULL past the pool's limit, which fails the engine unless the pool is POOL_SPARE or POOL_HOLES. */
void *memory_allocate(judge *engine, memory_pool pool, size_t size);

/* The first member of each object in POOL_CACHE. */
typedef struct cached {
    struct cached *next;
    void (*forget)(judge *engine, struct cached *object); /* unhooks it; the cache then releases it */
    bool used;
} cached;

void *cache_allocate(judge *engine, size_t size, void (*forget)(judge *engine, cached *object));
/* Forgets what has not been used lately until the pool has room again, or else everything. */
void cache_trim(judge *engine, bool everything);

typedef struct game_record {
    judge_game base;
    id_map peers;
    ghost_time latest; /* where a new peer's clock starts */
    bool has_clock, has_epoch, authentic;
    ghost_time epoch; /* a time plus this is game time */

    /* The GAME signal. */
    uint8_t *body;
    size_t body_size;
    uint64_t body_packet;
    bool body_from_server;
    uint8_t server_key[GHOST_KEY_SIZE];
    id_map nonces; /* the peers that were welcomed, by part of their nonce */
} game_record;

typedef struct status_seen {
    uint32_t serial;
    ghost_peer_id sender;
    bool disputed;
    uint64_t digest, packet;
} status_seen;

typedef struct peer_record {
    judge_peer base;
    uint64_t datagrams;
    ghost_time clock, epoch;
    ghost_address address;
    bool reported; /* it has a tally */
    bool has_clock, has_epoch;
    /* Its rows have broken a rule, so they prove nothing against another peer. */
    bool unreliable;

    id_map links; /* those that it sends on, by recipient */
    struct peer_history *history;
    number_set messages;
    uint32_t rows_forgotten; /* links may still hold their serials, so a new history goes on from here */

    uint32_t cell_serial, leaving_serial, last_message;
    status_seen statuses[RECENT_STATUSES];
    uint64_t parameters_packet, leaving_packet, game_digest, game_packet;
    ghost_time leaving_sent_at; /* JUDGE_FAR_OFF until it is seen to send a leaving STATUS */
    ghost_time staying_until;   /* it had sent no leaving STATUS by then */
    struct deferred_violation *deferred;

    bool has_key, has_nonce;
    uint8_t key[GHOST_KEY_SIZE], nonce[WIRE_NONCE_SIZE];
    uint64_t certificate_digest, nonce_packet;
    judge_tally tallies[REQUIREMENT_COUNT];
} peer_record;

/* What the capture lacks, beyond judge_totals. */
typedef struct shortfalls {
    uint64_t late_links, strays, forgotten;
} shortfalls;

struct judge {
    judge_settings settings;
    char failure[JUDGE_MESSAGE_SIZE];
    size_t used[POOL_COUNT];
    cached *oldest_cached, *newest_cached;

    game_record *games[JUDGE_MAX_GAMES];
    game_record *last_game;
    size_t game_count, peer_count;
    peer_record **listing; /* for judge_get_peer */
    size_t listed;

    judge_totals totals;
    shortfalls lacks;
    uint64_t handshakes[RECENT_HANDSHAKES]; /* digests of datagrams that have no number */

    uint64_t packet;
    uint64_t citations[JUDGE_MAX_EVIDENCE];
    size_t citation_count;
    struct witness *witness;
};

static inline peer_record *record_of(judge_peer *peer)
{
    return (peer_record *)peer;
}

static inline game_record *game_of(const peer_record *peer)
{
    return (game_record *)peer->base.game;
}

static inline judge *engine_of(const peer_record *peer)
{
    return peer->base.game->engine;
}

/* The first failure stands. */
void engine_fail(judge *engine, const char *format, ...) PRINTF_LIKE(2, 3);

game_record *game_find(judge *engine, uint32_t id, ghost_trust trust);
/* These two make it if it is new. NULL if that fails the engine. */
game_record *game_obtain(judge *engine, uint32_t id, ghost_trust trust);
peer_record *peer_obtain(game_record *game, ghost_peer_id id);
bool game_adopt_parameters(game_record *game, wire_bytes body, const wire_game *signal);
/* Moves the peer's clock on. */
void peer_reach(peer_record *peer, ghost_time time);
void peer_learn_game_time(peer_record *peer, ghost_time game_time);
void games_release(judge *engine);

/* Only a peer that has not begun to leave owes anything by a deadline (MEMBER-10), and a capture may lack its
 * leaving STATUS. So this reports the violation once `staying` is known to have stayed until `time`. */
void report_if_staying(peer_record *staying, ghost_time time, peer_record *blamed, requirement_id rule,
                       uint64_t evidence, const char *format, ...) PRINTF_LIKE(6, 7);
void peer_stayed_until(peer_record *peer, ghost_time time);
void peer_drop_deferred(peer_record *peer);

void witness_release(judge *engine);

#endif
