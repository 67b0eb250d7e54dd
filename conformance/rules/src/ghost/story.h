/* The decisions that a Ghost message shows, told to the user with their numbers. */
#ifndef JUDGE_GHOST_STORY_H
#define JUDGE_GHOST_STORY_H

#include "ghost/course.h"

/* What has been told of one peer. */
typedef struct story {
    uint32_t number; /* its newest Ghost message */
    wire_set banned, teammates, refused;
} story;

/* How to find the messages of another peer; NULL if none is known. */
typedef const history *history_finder(trace_peer *peer, ghost_peer_id other);

/* Once for each distinct readable message, after it is in the peer's history `past`. */
void story_tell(story *told, const history *past, const trace_message *message,
                const wire_ghost_message *ghost, history_finder *find);

#endif
