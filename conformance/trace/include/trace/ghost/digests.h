/* The newest state digests of one peer (spec/pipeline.md, "State digests"). */
#ifndef TRACE_GHOST_DIGESTS_H
#define TRACE_GHOST_DIGESTS_H

#include "trace/fact.h"
#include "trace/trace.h"

enum {
    DIGESTS_HELD = 64
};

typedef struct state_digest {
    uint32_t frame;
    uint8_t bytes[GHOST_DIGEST_SIZE];
} state_digest;

typedef struct digest_log {
    uint32_t added;
    state_digest ring[DIGESTS_HELD];
} digest_log;

state_digest digest_of(uint32_t frame, const uint8_t bytes[GHOST_DIGEST_SIZE]);
/* 0 if it has none. `log` may be NULL, here and below. */
uint32_t digests_newest_frame(const digest_log *log);
/* Makes the log if it is NULL. False if the digest is skipped, or memory is tight. */
bool digests_add(trace *traffic, digest_log **log, const state_digest *digest);
/* MAYBE if the log has none for that frame. */
fact digests_differ(const digest_log *log, const state_digest *digest);

#endif
