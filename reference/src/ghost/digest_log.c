#include "ghost/digest_log.h"

#include <string.h>

const held_digest *ghost_digest_log_newest(const digest_log *log)
{
    return log && log->count ? &log->ring[(log->next + DIGESTS_HELD - 1) % DIGESTS_HELD] : NULL;
}

const held_digest *ghost_digest_log_find(const digest_log *log, uint32_t frame)
{
    for (size_t i = 0; log && i < log->count; i++)
        if (log->ring[i].frame == frame)
            return &log->ring[i];
    return NULL;
}

const held_digest *ghost_digest_log_add(digest_log *log, uint32_t frame,
                                        const uint8_t bytes[GHOST_DIGEST_SIZE])
{
    const held_digest *newest = ghost_digest_log_newest(log);
    if (newest && frame <= newest->frame)
        return NULL;
    held_digest *added = &log->ring[log->next];
    added->frame = frame;
    memcpy(added->bytes, bytes, sizeof added->bytes);
    log->next = (log->next + 1) % DIGESTS_HELD;
    log->count += log->count < DIGESTS_HELD;
    return added;
}
