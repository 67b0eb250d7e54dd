/* Whom one peer played each frame with, by its own messages (spec/pipeline.md, "One scoreboard"). */
#ifndef GHOST_GHOST_RECORD_H
#define GHOST_GHOST_RECORD_H

#include "wire/ghost_message.h"

#include <ghost/ghost.h>

enum {
    RECORD_MAX_SPANS = 1024
};

/* Frames that were played with a peer who has since left ACTIVE, or with peer 0 frames that were skipped. */
typedef struct frame_span {
    ghost_peer_id peer;
    uint32_t first, last;
} frame_span;

/* All zeros but the first two is one that has just begun. */
typedef struct play_record {
    ghost_peer_id owner;
    uint32_t uncovered; /* it covers the frames above this */
    uint32_t advanced, played;
    bool ended;
    wire_set active;
    uint32_t active_from[GHOST_MAX_MEMBERS]; /* for each of those */
    frame_span *spans;                       /* oldest first */
    size_t span_count, span_capacity;
} play_record;

/* For each of the owner's messages in turn. What there is no memory for is forgotten. */
void ghost_record_take(play_record *record, const ghost_allocator *allocator,
                       const wire_ghost_message *message);
/* The owner's word on `other`. */
ghost_together ghost_record_word(const play_record *record, ghost_peer_id other, uint32_t frame);
void ghost_record_release(play_record *record, const ghost_allocator *allocator);

#endif
