/* What the driver needs of the library's own peers and servers, beyond a ghost_endpoint. For an endpoint of
 * the application's these give NULL or 0. */
#ifndef GHOST_UDP_ENDPOINT_H
#define GHOST_UDP_ENDPOINT_H

#include <ghost/common.h>

/* A peer's bootstrap server. */
const ghost_address *ghost_endpoint_server(ghost_endpoint endpoint);
uint64_t ghost_endpoint_times_booted(ghost_endpoint endpoint);

typedef struct endpoint_keys {
    uint32_t game; /* 0 until there is a game with keys */
    ghost_peer_id id;
    const uint8_t *game_key;
    const uint8_t *link_key; /* NULL unless the game is signed and the other's key is known */
} endpoint_keys;

endpoint_keys ghost_endpoint_keys(ghost_endpoint endpoint, ghost_peer_id other);

#endif
