/* Witness mode: what went into the subject and came out of it, kept until it can be judged.
 *
 * A peer may send a message long after it issued it, or never. So an instant is judged only once a later
 * datagram has shown how many messages were issued by then, and each has been seen or given up. */
#ifndef JUDGE_GHOST_JOURNAL_H
#define JUDGE_GHOST_JOURNAL_H

#include "layer.h"

typedef enum entry_kind {
    ENTRY_STEP,
    ENTRY_CHANGE,
    ENTRY_DELIVERY,
    ENTRY_COMMAND,
    ENTRY_EVENT
} entry_kind;

typedef struct entry {
    struct entry *next;
    entry_kind kind;
    ghost_time time;
    ghost_time earliest; /* a delivery may have been as early as this */
    uint32_t own_newest; /* at a delivery, the newest own message that the subject had shown */
    bool is_matched;     /* an event that is accounted for */
    union {
        trace_change change;
        trace_message message;
        trace_command command;
        ghost_event event;
    };
    _Alignas(ghost_move) uint8_t bytes[];
} entry;

/* One of the subject's own messages. */
typedef struct issue {
    struct issue *next;
    bool is_seen;
    ghost_time earliest, latest; /* its rows put it between these; for a Ghost message seen, its timestamp */
    trace_message message;
    uint8_t bytes[GHOST_MAX_PAYLOAD];
} issue;

typedef struct journal {
    trace_peer *subject;
    ghost_time now, row_time, judged_at;
    bool has_seen_any; /* of the messages already taken */
    uint32_t newest_issued;
    entry *first, *last;
    issue *issues; /* ascending */
} journal;

typedef struct instant {
    ghost_time time;
    bool is_blind; /* a message that was never seen may have been issued in it */
    entry *entries;
    issue *issues;
} instant;

void journal_init(journal *log, trace_peer *subject);
void journal_release(journal *log);
/* Adds an entry at the present time, with a copy of `size` bytes. NULL if memory ran out. */
entry *journal_add(journal *log, entry_kind kind, const void *bytes, size_t size);
void journal_add_issue(journal *log, const trace_message *message);
void journal_add_row(journal *log, uint32_t own_entry);
/* Takes the oldest instant if it can be judged. Release it afterwards. */
bool journal_take(journal *log, instant *taken);
void instant_release(trace *traffic, instant *taken);
/* The first event of that kind about that peer which is not yet accounted for, or NULL. Marks it. */
const ghost_event *instant_match(const instant *at, ghost_event_kind kind, ghost_peer_id peer);

#endif
