/* The last seconds of each game: its peers' messages, and what each link carried and was said to carry. Its
 * memory does not grow with the capture.
 *
 * Peers report on each other in heard bits, LINKS and Ghost echoes, so even a bystander learns of a link that
 * it is not on. Times are unwrapped timestamps; those of two peers differ by no more than a path's delay. */
#ifndef TRACE_KEPT_RECENT_H
#define TRACE_KEPT_RECENT_H

#include "support/list.h"
#include "support/moment.h"
#include "trace/listener.h"
#include "wire/ghost_message.h"

enum {
    RECENT_MOST_LINKS = 16384 /* further ones are passed over */
};

typedef struct recent_message {
    int64_t number;
    ghost_time time; /* if it is readable */
    uint64_t packet;
    uint64_t active; /* for recent_may_be_active */
    uint32_t frame, wait;
    uint32_t moves_to;       /* the frame of its last move, open or revealed; or 0 */
    uint32_t advanced;       /* of a pipelined message */
    ghost_peer_id timed_out; /* a peer that it drops for `wait` or `stall` */
    bool has_team;
    uint8_t kind;                /* WIRE_MOVE, WIRE_COMMIT, a plain WIRE_REVEAL or 0 */
    bool is_readable;            /* as a Ghost message */
    const char *field, *problem; /* of a Ghost message that is not */
} recent_message;

/* Ids that are 64 apart pass for each other. */
static inline bool recent_may_be_active(const recent_message *message, int64_t peer)
{
    return message->active >> peer % 64 & 1;
}

/* Each of a link's records begins with the time that its list is in the order of. */

typedef struct recent_datagram {
    ghost_time time;
    uint32_t number, size;
} recent_datagram;

/* What a datagram of the recipient echoed. */
typedef struct recent_receipt {
    ghost_time time, sent;
    uint32_t number, held;
} recent_receipt;

/* A Ghost message of the sender, which the recipient echoed. It may have come through a relay. */
typedef struct recent_echo {
    ghost_time time, consumed;
    uint32_t number;
} recent_echo;

/* A rise of the recipient's entry for the sender, in a pipelined game, whose messages echo too seldom. */
typedef struct recent_entry {
    ghost_time time, lacked_at; /* of the row that shows it, and of the one before */
    int64_t number;
} recent_entry;

/* A run of the recipient's rows with the sender's heard bit clear. */
typedef struct recent_spell {
    ghost_time time, until;
} recent_spell;

/* From the recipient's LINKS. */
typedef struct recent_report {
    ghost_time time;
    uint32_t loss, round_trip;
} recent_report;

/* One direction. */
typedef struct recent_link {
    int64_t sender;
    ghost_time row_at; /* of the recipient's newest row with the sender in it */
    bool is_unheard;
    LIST(recent_datagram) datagrams;
    LIST(recent_receipt) receipts;
    LIST(recent_echo) echoes;
    LIST(recent_entry) entries;
    LIST(recent_spell) unheard;
    LIST(recent_report) reports;
} recent_link;

typedef struct recent_peer {
    int64_t id;
    ghost_time alive_at;              /* the newest of its timestamps, whoever showed it */
    ghost_time seen_at;               /* the game's newest time when a datagram of it was last captured */
    wire_ghost_parameters parameters; /* zeros until they are shown */
    uint64_t datagrams;               /* that it sent or was sent */
    LIST(recent_message) messages;    /* by number */
    LIST(recent_link) links;          /* to it, by sender */
} recent_peer;

typedef struct recent_mark {
    ghost_time time;
    moment when;
} recent_mark;

typedef struct recent_game {
    struct recent_game *next; /* in the order of the capture */
    uint32_t index, id;
    ghost_trust trust;
    ghost_game parameters; /* the defaults until they are shown */
    bool is_pipelined;     /* which its messages may show first */
    ghost_time newest, epoch;
    uint64_t datagrams;
    LIST(recent_peer) peers; /* by id; they move when a datagram is added */
    LIST(recent_mark) marks;
} recent_game;

typedef struct recent_listener {
    void *context;
    /* For the first copy of each readable Ghost message. May be NULL. */
    void (*on_message)(void *context, const recent_game *game, ghost_peer_id origin,
                       const recent_message *message, const wire_ghost_message *ghost);
} recent_listener;

/* All zeros, but for the listener, is an empty one. */
typedef struct recent_trace {
    recent_listener listener;
    recent_game *games;
    size_t links, records;
    bool out_of_memory;
} recent_trace;

/* Takes any datagram that a trace tells of. Gives its game, or NULL if it was of no use. */
const recent_game *recent_add(recent_trace *recent, const trace_datagram *datagram, moment when);
/* Keeps the records of the last `span`, in each game. */
void recent_forget(recent_trace *recent, ghost_time span);
void recent_release(recent_trace *recent);

/* These give NULL for what was not seen. */
const recent_game *recent_find_game(const recent_trace *recent, uint32_t id);
const recent_peer *recent_find_peer(const recent_game *game, ghost_peer_id id);
const recent_link *recent_find_link(const recent_game *game, ghost_peer_id sender, ghost_peer_id recipient);
/* Where the capture was when the game reached this time. */
moment recent_moment(const recent_game *game, ghost_time time);
/* Whether no one peer is an end of every datagram, as it is in a capture from one host. */
bool recent_sees_several_hosts(const recent_game *game);

#endif
