/* The bootstrap server: gives out ids, the game's parameters and introductions. It carries no game traffic.
 */
#ifndef GHOST_BOOTSTRAP_H
#define GHOST_BOOTSTRAP_H

#include <ghost/common.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ghost_bootstrap ghost_bootstrap;

typedef struct ghost_bootstrap_settings {
    uint32_t size;
    uint32_t game_id;       /* 0 draws one at random */
    const ghost_game *game; /* copied; NULL for the defaults */
    ghost_trust trust;
    uint8_t game_key[GHOST_KEY_SIZE];
    bool has_seed; /* signed games: make the key pair from `seed`, so that joiners can know it beforehand */
    uint8_t seed[GHOST_KEY_SIZE];
    ghost_allocator allocator;
    ghost_random random;
    ghost_key_log key_log;
} ghost_bootstrap_settings;

GHOST_API void ghost_bootstrap_settings_init_sized(ghost_bootstrap_settings *settings, size_t size);
#define ghost_bootstrap_settings_init(settings)                                                              \
    ghost_bootstrap_settings_init_sized(settings, sizeof(ghost_bootstrap_settings))

/* The game begins at `now`. */
GHOST_API ghost_result ghost_bootstrap_create(const ghost_bootstrap_settings *settings, ghost_time now,
                                              ghost_bootstrap **server);
/* NULL is allowed. */
GHOST_API void ghost_bootstrap_destroy(ghost_bootstrap *server);
GHOST_API ghost_endpoint ghost_bootstrap_endpoint(ghost_bootstrap *server);

GHOST_API uint32_t ghost_bootstrap_game_id(const ghost_bootstrap *server);
/* GHOST_KEY_SIZE bytes, or NULL unless the game is signed. */
GHOST_API const uint8_t *ghost_bootstrap_public_key(const ghost_bootstrap *server);
/* Ids count from 1 to the statistics' ids_given. `address` may be NULL; it gets where a listed peer is. */
GHOST_API bool ghost_bootstrap_is_listed(const ghost_bootstrap *server, ghost_peer_id id,
                                         ghost_address *address);

typedef struct ghost_bootstrap_stats {
    uint32_t size;
    uint32_t listed, ids_given;
    uint64_t datagrams_sent, bytes_sent;
    uint64_t received[GHOST_RECEPTION_SLOTS]; /* datagrams, by ghost_reception */
} ghost_bootstrap_stats;

GHOST_API void ghost_bootstrap_get_stats_sized(const ghost_bootstrap *server, ghost_bootstrap_stats *stats,
                                               size_t size);
#define ghost_bootstrap_get_stats(server, stats)                                                             \
    ghost_bootstrap_get_stats_sized(server, stats, sizeof(ghost_bootstrap_stats))

#ifdef __cplusplus
}
#endif

#endif
