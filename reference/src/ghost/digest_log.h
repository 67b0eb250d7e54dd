/* One peer's newest digests (spec/pipeline.md, "State digests"). */
#ifndef GHOST_GHOST_DIGEST_LOG_H
#define GHOST_GHOST_DIGEST_LOG_H

#include <ghost/common.h>

enum {
    DIGESTS_HELD = 64
};

typedef struct held_digest {
    uint32_t frame;
    uint8_t bytes[GHOST_DIGEST_SIZE];
} held_digest;

/* All zeros is empty. */
typedef struct digest_log {
    size_t count, next;
    held_digest ring[DIGESTS_HELD];
} digest_log;

/* These two give NULL if there is none, or no log. */
const held_digest *ghost_digest_log_newest(const digest_log *log);
const held_digest *ghost_digest_log_find(const digest_log *log, uint32_t frame);
/* NULL, with nothing changed, unless the frame is above the newest. */
const held_digest *ghost_digest_log_add(digest_log *log, uint32_t frame,
                                        const uint8_t bytes[GHOST_DIGEST_SIZE]);

#endif
