/* spec/pipeline.md, "One scoreboard": everyone's records, and the answer that they give. */
#ifndef GHOST_GHOST_SCOREBOARD_H
#define GHOST_GHOST_SCOREBOARD_H

#include "ghost/record.h"

/* All zeros is empty. */
typedef struct record_table {
    play_record own;
    play_record **others; /* those that have ended are in the order of their ends */
    size_t count, capacity, ended_count;
} record_table;

/* Begins a member's record, with the frames above `uncovered`. NULL if there is no memory. */
play_record *ghost_scoreboard_begin(record_table *records, const ghost_allocator *allocator,
                                    ghost_peer_id owner, uint32_t uncovered);
/* The caller must not use `record` again. NULL is allowed. */
void ghost_scoreboard_end(record_table *records, const ghost_allocator *allocator, play_record *record);
/* For a frame that the observer has reached. */
ghost_together ghost_scoreboard_answer(const record_table *records, ghost_peer_id first, ghost_peer_id second,
                                       uint32_t frame);
void ghost_scoreboard_release(record_table *records, const ghost_allocator *allocator);

#endif
