/* The judge's events and violations. Of a kind that is too many for a page, an even sample is kept, and more
 * around incidents. */
#ifndef REPORT_EVENTS_H
#define REPORT_EVENTS_H

#include "census.h"

#include <jansson.h>

enum {
    EVENT_KINDS = JUDGE_UNREFUSE + 2 /* any later ones count as one */
};

typedef struct event_tally {
    uint64_t total, offered; /* in the first reading, and so far in the second */
} event_tally;

/* All zeros, but for `list`, is an empty one. */
typedef struct page_events {
    event_tally of_kind[EVENT_KINDS], of_requirement[REQUIREMENT_COUNT], of_waits;
    const symptom *keys[MOST_INCIDENTS]; /* each may be NULL */
    size_t kept_near[MOST_INCIDENTS];
    uint64_t left_out;
    json_t *list; /* NULL once memory has run out */
} page_events;

event_tally *events_tally(page_events *events, const judge_event *event);
void events_add(page_events *events, const judge_event *event, int64_t now_us);
void events_add_violation(page_events *events, const judge_violation *violation, int64_t now_us);
/* The long waits of its incidents, which are no events of the judge. */
void events_add_waits(page_events *events, const capture_survey *survey);

/* As `check` and `why` give it. */
json_t *game_id_json(uint32_t id);

#endif
