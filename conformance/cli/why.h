/* One peer's story, the cause of each drop in it, and its reports. */
#ifndef CONFORM_WHY_H
#define CONFORM_WHY_H

#include "check/reading.h"
#include "why_traffic.h"

#include <stdio.h>

enum {
    WHY_MAX_KEPT = 10000, /* entries of a story; the rest are counted */
    WHY_SLACK = 20000,
    WHY_STANDARD_WAIT = 25000
};

typedef enum why_cause {
    WHY_UNKNOWN,
    WHY_SLOW_LINK,
    WHY_LOSSY_LINK,
    WHY_DEAD_LINK,
    WHY_SILENT_PEER,
    WHY_SLOW_APPLICATION,
    WHY_HELD_UP,
    WHY_WITHHELD_REVEAL,
    WHY_NO_ECHOES,
    WHY_CHEAT,
    WHY_RACING_CLOCK,
    WHY_FAR_AHEAD,
    WHY_UNREADABLE_MESSAGE,
    WHY_REFUSAL,
    WHY_LEFT,
    WHY_MOVED_AWAY,
    WHY_DROPPER_FAULT,
    WHY_CAUSE_COUNT
} why_cause;

/* How far a fault of the network reaches. */
typedef enum why_place {
    WHY_NOWHERE, /* it is not the network's, or no third peer tells */
    WHY_AT_LINK,
    WHY_AT_PEER,
    WHY_AT_DROPPER
} why_place;

typedef struct why_diagnosis {
    why_cause cause;
    why_place place;
    char text[2 * JUDGE_MESSAGE_SIZE];
} why_diagnosis;

typedef struct why_entry {
    bool is_violation;
    union {
        judge_event event;
        judge_violation violation;
    };
    /* For a drop of the peer. */
    bool has_grounds, is_diagnosed;
    wire_grounds grounds;
    why_diagnosis diagnosis;
} why_entry;

typedef struct why_story {
    ghost_peer_id peer;
    reading input;
    why_traffic traffic;
    why_entry *entries[WHY_MAX_KEPT];
    size_t count;
    uint64_t left_out;
} why_story;

static inline bool why_is_drop(const why_story *story, const why_entry *entry)
{
    return !entry->is_violation && entry->event.kind == JUDGE_DROP && entry->event.subject == story->peer;
}

/* why_cause.c. For a drop; call it once the traffic of the seconds after has been seen. */
void why_diagnose(const why_story *story, why_entry *entry);
bool why_conclude(why_diagnosis *found, why_cause cause, const char *format, ...) PRINTF_LIKE(3, 4);

/* why_network.c */
typedef struct why_path {
    const why_game *game;
    ghost_peer_id peer, dropper;
    uint32_t time;
    int64_t limit; /* a round trip above this is slow */
} why_path;

/* Each is true, with `found` set, if that was the matter with the path at its time. */
bool why_link_is_bad(const why_path *path, why_diagnosis *found);    /* dead, or slow for every message */
bool why_link_is_uneven(const why_path *path, why_diagnosis *found); /* lossy, or slow for some */
/* Of the last `span` microseconds, the newest time at which the round trip was above `limit`; else the
 * path's. */
uint32_t why_last_slow_time(const why_path *path, int64_t span);
/* Whether some peer says that it heard the path's peer later than this. */
bool why_is_heard_after(const why_path *path, uint32_t time);

/* why_lateness.c. Each is true, with `found` set, if that is why the move was missing. */
typedef struct why_inquiry {
    const why_story *story;
    const judge_event *drop;
    const wire_grounds *grounds;
    why_path path;
    why_diagnosis *found;
} why_inquiry;

bool why_was_silent(const why_inquiry *ask);
bool why_was_idle(const why_inquiry *ask);
/* It withheld its reveal, waited for a third peer, or was behind. Only for a sound link. */
bool why_was_late(const why_inquiry *ask);

static inline double why_ms(int64_t microseconds)
{
    return (double)microseconds / 1e3;
}

/* why_report.c */
void why_print(FILE *out, const why_story *story);
bool why_write_json(const char *path, const why_story *story, error_line *error);

#endif
