/* Finds the settings with which a game cannot work. Nothing in the protocol depends on it. */
#ifndef GHOST_GHOST_WARNINGS_H
#define GHOST_GHOST_WARNINGS_H

#include <ghost/ghost.h>

enum {
    WARNING_KINDS = 5
};

/* All zeros is the state at the start. */
typedef struct warning_state {
    uint32_t suspected, standing; /* ghost_warning bits */
    ghost_time suspected_since[WARNING_KINDS];
    ghost_time reviewed_at; /* in game time */
} warning_state;

/* Call it often. The peer's pings see to that. */
void ghost_warnings_review(ghost_peer *peer);

#endif
