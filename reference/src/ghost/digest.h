/* spec/pipeline.md, "State digests". */
#ifndef GHOST_GHOST_DIGEST_H
#define GHOST_GHOST_DIGEST_H

#include "ghost/players.h"

typedef struct own_digests {
    digest_log *log; /* made when first needed */
    bool unissued;   /* the newest */
} own_digests;

ghost_result ghost_digest_publish(ghost_peer *peer, uint32_t frame, const uint8_t bytes[GHOST_DIGEST_SIZE]);
/* Adds the digest that waits to be issued. False if there is none, or no room. */
bool ghost_digest_append(const ghost_peer *peer, wire_writer *writer);
/* For a message that has joined the evidence. */
void ghost_digest_take_message(ghost_peer *peer, other_peer *other, const wire_ghost_message *message);

#endif
