/* The search for the cause of a drop, in the last seconds of the kept trace. */
#ifndef EXPLAIN_CAUSE_H
#define EXPLAIN_CAUSE_H

#include "explain/story.h"
#include "trace/kept_recent.h"

enum {
    STANDARD_MAX_WAIT = 25000
};

/* cause.c. For a drop; call it once the traffic of the seconds after has been seen. */
void cause_diagnose(const peer_story *story, story_entry *entry);
bool conclude(diagnosis *found, explain_cause cause, const char *format, ...) PRINTF_LIKE(3, 4);

/* network.c */
typedef struct drop_path {
    const kept_game *game;
    ghost_peer_id peer, dropper;
    uint32_t time;
    int64_t limit; /* a round trip above this is slow */
} drop_path;

/* Each is true, with `found` set, if that was the matter with the path at its time. */
bool path_is_bad(const drop_path *path, diagnosis *found);    /* dead, or slow for every message */
bool path_is_uneven(const drop_path *path, diagnosis *found); /* lossy, or slow for some */
/* Of the last `span` microseconds, the newest time at which the round trip was above `limit`; else the
 * path's. */
uint32_t path_last_slow_time(const drop_path *path, int64_t span);
/* Whether some peer says that it heard the path's peer later than this. */
bool peer_is_heard_after(const drop_path *path, uint32_t time);

/* lateness.c. Each is true, with `found` set, if that is why the move was missing. */
typedef struct inquiry {
    const peer_story *story;
    const judge_event *drop;
    const wire_grounds *grounds;
    drop_path path;
    diagnosis *found;
} inquiry;

bool peer_was_silent(const inquiry *ask);
bool peer_was_idle(const inquiry *ask);
/* It withheld its reveal, waited for a third peer, or was behind. Only for a sound link. */
bool peer_was_late(const inquiry *ask);

static inline double in_ms(int64_t microseconds)
{
    return (double)microseconds / 1e3;
}

#endif
