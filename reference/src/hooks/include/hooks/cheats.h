/* What a player who has the source could do to its own peer. For the simulator: it is not in libghost. */
#ifndef GHOST_HOOKS_CHEATS_H
#define GHOST_HOOKS_CHEATS_H

#include "wire/ghost_message.h"

#include <ghost/ghost.h>

/* Has I3P's events go to `take_event`, which passes each on with ghost_hook_consume. */
void ghost_hook_intercept(ghost_peer *peer,
                          void (*take_event)(void *context, ghost_time now, const ghost_event *event,
                                             uint8_t channel),
                          void *context);
void ghost_hook_consume(ghost_peer *peer, ghost_time now, const ghost_event *event, uint8_t channel);

/* Between frames. */

void ghost_hook_set_position(ghost_peer *peer, ghost_point position);
/* Counts so many more frames as opened. */
void ghost_hook_skip_frames(ghost_peer *peer, uint32_t frames);
void ghost_hook_raise_frame_limit(ghost_peer *peer, uint32_t frames);
/* Whether some peer would be awaited in the next frame. */
bool ghost_hook_will_wait(const ghost_peer *peer);
/* Such a peer that plays with this one and has committed for that frame, and its commitment; or 0. */
ghost_peer_id ghost_hook_find_committed(const ghost_peer *peer, const uint8_t **commitment);
/* Broadcasts the frame, the play and the first REVEAL of `theirs` in a message of this peer's. */
void ghost_hook_send_as_own(ghost_peer *peer, const wire_ghost_message *theirs);

/* Between a commitment and its reveal. */

/* The frame of the oldest commitment that is not yet revealed, or 0. */
uint32_t ghost_hook_committed_frame(const ghost_peer *peer);
void ghost_hook_change_move(ghost_peer *peer);
void ghost_hook_abandon_frame(ghost_peer *peer);
/* Keeps the rules from running at `now`, and pings so as not to look dead. If I3P cannot take the ping, the
 * peer's deadline is `retry_at`. */
void ghost_hook_withhold(ghost_peer *peer, ghost_time now, ghost_time retry_at);

#endif
