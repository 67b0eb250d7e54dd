/* In a run: what went into the subject and came out of it, kept until all of an instant is known.
 *
 * A peer may send a message long after it issued it, or never. So an instant is taken only once a later
 * datagram has shown how many messages were issued by then, and each has been seen or given up. */
#ifndef TRACE_GHOST_TIMELINE_H
#define TRACE_GHOST_TIMELINE_H

#include "trace/trace.h"

typedef enum item_kind {
    ITEM_STEP,
    ITEM_CHANGE,
    ITEM_DELIVERY,
    ITEM_COMMAND,
    ITEM_EVENT
} item_kind;

typedef struct timeline_item {
    struct timeline_item *next;
    item_kind kind;
    ghost_time time;
    ghost_time earliest; /* a delivery may have been as early as this */
    uint32_t own_newest; /* at a delivery, the newest own message that the subject had shown */
    unsigned words[2];   /* at a question: the words that each of the two peers may then have had */
    bool is_matched;     /* an event that is accounted for */
    union {
        trace_change change;
        trace_message message;
        trace_command command;
        ghost_event event;
    };
    _Alignas(ghost_move) uint8_t bytes[];
} timeline_item;

/* One of the subject's own messages. */
typedef struct own_message {
    struct own_message *next;
    bool is_seen;
    ghost_time earliest, latest; /* its rows put it between these; for a Ghost message seen, its timestamp */
    trace_message message;
    uint8_t bytes[GHOST_MAX_PAYLOAD];
} own_message;

typedef struct run_timeline {
    trace_peer *subject;
    ghost_time now, row_time, taken_at;
    bool has_seen_any; /* of the messages already taken */
    uint32_t newest_issued;
    timeline_item *first, *last;
    own_message *own_messages; /* ascending */
} run_timeline;

typedef struct instant {
    ghost_time time;
    bool may_hide_message; /* a message that was never seen may have been issued in it */
    timeline_item *items;
    own_message *own_messages;
} instant;

void timeline_init(run_timeline *timeline, trace_peer *subject);
void timeline_release(run_timeline *timeline);
/* Adds an item at the present time, with a copy of `size` bytes. NULL if memory ran out. */
timeline_item *timeline_add(run_timeline *timeline, item_kind kind, const void *bytes, size_t size);
void timeline_add_own_message(run_timeline *timeline, const trace_message *message);
void timeline_add_row(run_timeline *timeline, uint32_t own_entry);
/* Takes the oldest instant if it is ready. Release it afterwards. */
bool timeline_take(run_timeline *timeline, instant *taken);
void instant_release(trace *traffic, instant *taken);
/* The first event of that kind about that peer which is not yet accounted for, or NULL. Marks it. */
const ghost_event *instant_match(const instant *at, ghost_event_kind kind, ghost_peer_id peer);

#endif
