#include "trace/ghost/digests.h"

#include <string.h>

state_digest digest_of(uint32_t frame, const uint8_t bytes[GHOST_DIGEST_SIZE])
{
    state_digest made = {.frame = frame};
    memcpy(made.bytes, bytes, sizeof made.bytes);
    return made;
}

uint32_t digests_newest_frame(const digest_log *log)
{
    return log && log->added ? log->ring[(log->added - 1) % DIGESTS_HELD].frame : 0;
}

bool digests_add(trace *traffic, digest_log **log, const state_digest *digest)
{
    if (!*log)
        *log = (trace_is_run(traffic) ? trace_allocate : trace_allocate_spare)(traffic, sizeof **log);
    if (!*log || digest->frame <= digests_newest_frame(*log))
        return false;
    (*log)->ring[(*log)->added++ % DIGESTS_HELD] = *digest;
    return true;
}

fact digests_differ(const digest_log *log, const state_digest *digest)
{
    for (uint32_t back = 1; log && back <= log->added && back <= DIGESTS_HELD; back++) {
        const state_digest *held = &log->ring[(log->added - back) % DIGESTS_HELD];
        if (held->frame == digest->frame)
            return known(memcmp(held->bytes, digest->bytes, sizeof held->bytes) != 0);
        if (held->frame < digest->frame)
            break;
    }
    return MAYBE;
}
