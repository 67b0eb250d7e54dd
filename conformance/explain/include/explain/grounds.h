/* Grounds in words. `facts` is what kept_weigh makes of them. */
#ifndef EXPLAIN_GROUNDS_H
#define EXPLAIN_GROUNDS_H

#include "trace/ghost/words.h"
#include "trace/kept_play.h"

enum {
    GROUNDS_SENTENCE_SIZE = 4 * sizeof(words)
};

/* "slow: mean 21.0 + sd 6.2 ms > threshold 25.0 ms" */
words grounds_profile(const kept_grounds *facts, const wire_grounds *grounds);
/* For a DROP or RESPAWN, "2 boots 3 (profile 27.2 > 25.0 ms)" */
words grounds_headline(ghost_peer_id origin, const kept_grounds *facts, const wire_grounds *grounds);
/* For a DROP or RESPAWN, a sentence with all the numbers. */
void grounds_sentence(ghost_peer_id origin, const kept_grounds *facts, const wire_grounds *grounds,
                      char text[GROUNDS_SENTENCE_SIZE]);
/* For a kept_zone that is known. */
const char *zone_name(uint32_t zone);

#endif
