/* In a run: the subject's records of whom each peer played with (spec/pipeline.md, "One scoreboard"). */
#ifndef TRACE_GHOST_RECORDS_H
#define TRACE_GHOST_RECORDS_H

#include "trace/fact.h"
#include "trace/trace.h"
#include "wire/ghost_message.h"

/* A set of words or answers has a bit for each ghost_together. */
#define WORD_BIT(word) (1u << (word))
#define ANY_WORD (WORD_BIT(GHOST_TOGETHER_UNKNOWN + 1) - 1)

typedef struct play_records {
    id_map newest; /* by peer */
    uint32_t ended;
    uint32_t own_doubt; /* the subject's own messages were not all seen up to this frame */
    bool has_new;       /* one has begun since records_settle */
} play_records;

/* A message joins the peer's evidence, when the subject has opened at least the frame `opened`. */
void records_take(trace *traffic, play_records *records, const trace_peer *peer,
                  const wire_ghost_message *ghost, uint32_t opened, bool is_racing);
void records_end(play_records *records, ghost_peer_id peer);
/* The records that have begun since the last call did so with no later frame opened than this. */
void records_settle(play_records *records, uint32_t opened);
void records_release(trace *traffic, play_records *records);

/* The words of `peer` on `other` that the subject may have, having opened no later frame than `opened`. */
unsigned records_words(const play_records *records, ghost_peer_id peer, ghost_peer_id other, uint32_t frame,
                       uint32_t opened);
/* The answers that follow from two sets of words. */
unsigned answers_from(unsigned first, unsigned second);

#endif
