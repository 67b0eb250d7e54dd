/* The decisions that a Ghost message shows, each told once with its numbers: drops, respawns, bans, skips,
 * bonds and refusals. */
#ifndef TRACE_GHOST_DECISIONS_H
#define TRACE_GHOST_DECISIONS_H

#include "trace/ghost/issuer.h"

/* What has been told of one peer. */
typedef struct decisions_told {
    uint32_t number; /* its newest Ghost message */
    wire_set banned, teammates, refused;
} decisions_told;

/* How to find the messages of another peer; NULL if none is known. */
typedef const ghost_history *history_finder(trace_peer *peer, ghost_peer_id other);

/* Once for each distinct readable message, after it is in the peer's history `past`. */
void tell_decisions(decisions_told *told, const ghost_history *past, const trace_message *message,
                    const wire_ghost_message *ghost, history_finder *find);
/* The DIGEST of this message differs from that of the other peer, and the two before did not. */
void tell_divergence(trace_peer *peer, ghost_peer_id other, const wire_ghost_message *ghost);

#endif
