/* A kept trace with a `recent_peer` holds only the last seconds around that peer, so that its memory does not
 * grow with the capture: the peer's newest messages, and what it and its neighbours said of their links. It
 * keeps no datagrams, so every fact counts as known, and each copy of a Ghost message counts as new.
 *
 * Peers report on each other in heard bits, LINKS and Ghost echoes, so even a bystander learns of a link that
 * it is not on. Times are timestamps; those of two peers differ by no more than a path's delay. */
#ifndef TRACE_KEPT_RECENT_H
#define TRACE_KEPT_RECENT_H

#include "trace/kept_play.h"

enum {
    KEPT_PERIOD_BITS = 17,
    KEPT_PERIOD = 1 << KEPT_PERIOD_BITS, /* microseconds */
    KEPT_RECENT_PERIODS = 128,
    KEPT_RECENT_MESSAGES = 4096,
    KEPT_RECENT_LINKS = 8192 /* further ones are passed over */
};

/* What a link's recipient said of its sender in one period of time. */
typedef struct kept_period {
    uint16_t index;
    bool is_used, heard, unheard, has_delay, has_report;
    uint8_t loss;                     /* from LINKS, in 255ths */
    uint32_t least_entry, most_entry; /* in its own rows; set with `heard` or `unheard` */
    int32_t least_delay, most_delay;  /* from issue to consumption, plus the offset of the two clocks */
} kept_period;

typedef struct kept_timestamp {
    bool is_known;
    uint32_t newest;
} kept_timestamp;

typedef struct kept_recent {
    kept_timestamp of_game, of_peer; /* of any peer's datagrams; and of all that the peer itself made */
    uint32_t newest_message;
    number_map messages;
} kept_recent;

/* These give NULL for what was not seen, or is no longer kept. `link` may be NULL. */
const kept_period *kept_period_at(const kept_link *link, uint32_t timestamp);
const kept_message *kept_recent_message(const kept_game *game, uint32_t number);
/* NULL also unless that message is an unreadable Ghost message. */
const wire_fault *kept_recent_fault(const kept_game *game, uint32_t number);

#endif
