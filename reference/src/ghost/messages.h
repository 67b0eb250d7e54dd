/* spec/ghost.md, "Messages": turns the peer's decisions into Ghost messages. */
#ifndef GHOST_GHOST_MESSAGES_H
#define GHOST_GHOST_MESSAGES_H

#include "ghost/frames.h"
#include <ghost/ghost.h>

typedef struct outgoing_messages {
    bool due_now; /* there is something to publish at once */
    ghost_time ping_at;
    uint32_t newest_number; /* of our own Ghost messages */
} outgoing_messages;

/* Issues the decided changes, or with none a ping. If I3P cannot queue the message, the changes are taken
 * back, and it returns false. */
bool ghost_issue(ghost_peer *peer);
/* The same, with `move` as the field `play`. A `frame` above the last makes it an opening message. */
bool ghost_issue_play(ghost_peer *peer, uint8_t play, uint32_t frame, const own_move *move);
/* The same, after the REVEALs of so many of the oldest commitments in a pipelined game. */
bool ghost_issue_with_reveals(ghost_peer *peer, uint8_t play, uint32_t frame, const own_move *move,
                              size_t reveals);
/* Has a message go out no later than `time`. */
void ghost_messages_ping_by(ghost_peer *peer, ghost_time time);

#endif
