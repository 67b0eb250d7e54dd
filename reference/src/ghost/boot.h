/* spec/ghost.md, "Booting". A drop is decided here, and holds once it is issued. */
#ifndef GHOST_GHOST_BOOT_H
#define GHOST_GHOST_BOOT_H

#include "ghost/frames.h"
#include "ghost/players.h"

typedef struct booting_state {
    bool needs_review; /* an active peer may have to be dropped */
} booting_state;

/* Notes a drop that something received calls for. The next review decides it. */
void ghost_boot_owe_drop(ghost_peer *peer, other_peer *other, ghost_reason reason, uint32_t detail);
/* Decides the drops that are due at once, in a frame or between frames. */
void ghost_boot_review(ghost_peer *peer);
void ghost_boot_by_profile(ghost_peer *peer, uint32_t frame);
void ghost_boot_by_wait(ghost_peer *peer);
/* When the wait of a frame in flight next reaches a limit. */
ghost_time ghost_boot_next_limit(const ghost_peer *peer);
/* For another peer's DROP of this one. */
void ghost_boot_take_drop(ghost_peer *peer, const other_peer *other, const wire_grounds *drop);
/* Whether the peer is in BOOTED once the change decided for it is issued. */
bool ghost_boot_is_booted(const other_peer *other);

#endif
