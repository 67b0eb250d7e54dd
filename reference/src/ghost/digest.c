#include "ghost/digest.h"

#include "common/memory.h"
#include "ghost/application.h"
#include "ghost/peer.h"

/* PIPELINE-17 */
static void compare(ghost_peer *peer, other_peer *other, const held_digest *own, const held_digest *theirs)
{
    if (!own || !theirs)
        return;
    bool differ = memcmp(own->bytes, theirs->bytes, sizeof own->bytes) != 0;
    if (differ && !other->evidence.diverged)
        ghost_tell(peer,
                   &(ghost_event){.kind = GHOST_EVENT_DIVERGED, .peer = other->id, .frame = own->frame});
    other->evidence.diverged = differ;
}

/* A message has room for one digest, so the one before may have to go now. */
static bool issue_waiting(ghost_peer *peer)
{
    if (peer->digests.unissued) {
        ghost_boot_review(peer);
        ghost_issue(peer);
        peer_wake_by(peer, peer->now);
    }
    return !peer->digests.unissued;
}

/* PIPELINE-16. It rides in the next message, which STATE-5 brings in time. */
ghost_result ghost_digest_publish(ghost_peer *peer, uint32_t frame, const uint8_t bytes[GHOST_DIGEST_SIZE])
{
    own_digests *own = &peer->digests;
    const held_digest *newest = ghost_digest_log_newest(own->log);
    if (frame <= (newest ? newest->frame : 0) || frame > peer->frames.last_opened)
        return GHOST_ERROR_ARGUMENT;
    if (!own->log)
        own->log = ghost_allocate(&peer->allocator, sizeof *own->log);
    if (!own->log)
        return GHOST_ERROR_NO_MEMORY;
    if (!issue_waiting(peer))
        return GHOST_ERROR_QUEUE_FULL;
    const held_digest *added = ghost_digest_log_add(own->log, frame, bytes);
    own->unissued = true;
    for (size_t i = 0; i < peer->players.count; i++) {
        other_peer *other = peer->players.at[i];
        compare(peer, other, added, ghost_digest_log_find(other->evidence.digests, frame));
    }
    return GHOST_OK;
}

bool ghost_digest_append(const ghost_peer *peer, wire_writer *writer)
{
    const held_digest *newest = peer->digests.unissued ? ghost_digest_log_newest(peer->digests.log) : NULL;
    return newest && ghost_wire_write_digest(writer, newest->frame, newest->bytes);
}

void ghost_digest_take_message(ghost_peer *peer, other_peer *other, const wire_ghost_message *message)
{
    if (message->digest_frame)
        compare(peer, other, ghost_digest_log_find(peer->digests.log, message->digest_frame),
                ghost_digest_log_add(other->evidence.digests, message->digest_frame, message->digest));
}
