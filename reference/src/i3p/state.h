/* The state of an I3P peer. Times are on the caller's clock. */
#ifndef GHOST_I3P_STATE_H
#define GHOST_I3P_STATE_H

#include "common/memory.h"
#include "common/minmax.h"
#include "i3p/queue.h"
#include "i3p/upper.h"
#include "wire/crypto.h"

#define I3P_LONG_AGO (INT64_MIN / 2)

enum {
    I3P_MILLISECOND = 1000,
    I3P_SECOND = 1000000,
    I3P_REACHABLE_FOR = 2 * I3P_SECOND,
    I3P_REPLAY_WINDOW = 64,
    I3P_LOSS_SCALE = 255, /* of LINKS */
    I3P_MAX_STATUS_SIGNAL = 3 + WIRE_MAX_STATUS + WIRE_SIGNATURE_SIZE,
    /* The peer and each member have a slot, which indexes the matrix and stays the same while others come and
     * go. */
    I3P_SLOTS = WIRE_MAX_COLUMNS,
    I3P_SELF = 0,
    I3P_NO_SLOT = 0xff,
    I3P_INDEX_HINTS = 256
};

/* A bit for each slot. */
typedef uint64_t i3p_slots;

/* Both directions between the peer and one other, or the server. */
typedef struct i3p_link {
    uint32_t sent_number;
    uint32_t highest_number, highest_timestamp; /* accepted */
    uint64_t accepted;                          /* bit i: highest_number - i */
    ghost_time highest_at, accepted_at, sent_at;
    int64_t debt; /* millionths of a byte that LINK-6 still counted at `sent_at` */
} i3p_link;

typedef struct i3p_keys {
    uint8_t public_key[GHOST_KEY_SIZE];
    uint8_t certificate[WIRE_SIGNATURE_SIZE];
    uint8_t link_key[GHOST_KEY_SIZE];
} i3p_keys;

/* The little that has to outlive a membership (LINK-1, LINK-4, MATRIX-3, MEMBER-3, SIGNED-3). */
typedef struct i3p_contact {
    i3p_link link;
    ghost_time removed_at;
    ghost_time answered_at;   /* CELL-6 */
    ghost_address address;    /* of the highest-numbered datagram */
    ghost_address introduced; /* with `has_introduced` */
    wire_cell cell;           /* its known cell, with `has_cell` */
    uint32_t entry;           /* the peer's own, when it was removed */
    uint32_t acknowledged;    /* its entry for the peer then, + 1; 0 if it was not following */
    uint32_t taken_serial, noted_serial;
    ghost_peer_id id;
    uint8_t removed_for; /* a ghost_reason; 0 for a member, and for one that never was */
    bool has_introduced, has_cell;
    bool owed_status; /* although it is no member */
    i3p_keys keys[];  /* one in a signed game, where there is no contact without it */
} i3p_contact;

/* What has been measured of the link with a member. */
typedef struct i3p_quality {
    ghost_time round_trip, deviation; /* with `has_round_trip` */
    ghost_time usual_round_trip;      /* a longer mean, for comparing paths */
    ghost_time echoed_sent_at;        /* when the newest datagram that it has echoed was sent */
    ghost_time spacing,
        spacing_before; /* the longest pause between its datagrams, in this span and the last */
    ghost_time heard_until;
    ghost_time shortest, shortest_before; /* round trips, in this span of rounds and the last */
    ghost_time last_sample, jitter;
    ghost_time congested_until;
    uint32_t slow_samples; /* in a row */
    double loss_in, recent_loss, reported_loss;
    uint32_t loss_samples, round_trip_samples, spacing_samples;
    uint32_t counted_number, missing_run; /* how far the loss has been counted */
    uint32_t reordering;                  /* how many datagrams the count stays behind */
    bool has_round_trip;
    uint64_t bytes_sent, bytes_received;
    uint64_t sent_before_round, received_before_round;
    uint32_t rate_out, rate_in;
} i3p_quality;

typedef struct i3p_copies {
    ghost_time last_at;
    uint32_t count; /* since the message was last found lost */
} i3p_copies;

/* One origin's messages on their way to one member. */
typedef struct i3p_stream {
    i3p_copies *ring; /* for the numbers in (floor, sent] */
    uint32_t capacity;
    uint32_t floor, sent;
    ghost_time until; /* when relaying ends */
} i3p_stream;

typedef struct i3p_mark {
    bool stands, gap, published;
    uint32_t number;
} i3p_mark;

/* A member's part of the matrix, and its view of its links. Arrays and sets are by slot. */
typedef struct i3p_view {
    bool has_row;
    i3p_slots follows, asks;  /* by its newest own row */
    i3p_slots columns, hears; /* by its newest datagram */
    uint64_t heard_bits;      /* the same, by column */
    i3p_slots cannot_supply;
    uint16_t losses[I3P_SLOTS];        /* from LINKS, as are the round trips */
    uint32_t values[I3P_SLOTS];        /* its entry + 1; 0 if none is known */
    ghost_time stuck_since[I3P_SLOTS]; /* when that entry rose, or FORWARD-1 was last served */
    uint32_t round_trips[I3P_SLOTS];
    wire_row row, datagram_row; /* those two rows as they came, for peers that get a slot later */
} i3p_view;

/* What is to go to a member. It rides in any datagram, and gets one of its own at the time given. */
typedef struct i3p_owed {
    ghost_time ack_by;
    ghost_time status_by;
    ghost_time extras_by; /* all that follows */
    i3p_slots rows, introductions, statuses;
    i3p_slots oldest; /* FORWARD-1 */
    bool own_key, game, links;
} i3p_owed;

typedef struct i3p_member {
    i3p_contact *contact;
    uint8_t slot, column;
    ghost_time admitted_at, news_at;
    ghost_time apart_since; /* CELL-3; GHOST_NEVER while it is a neighbour */

    /* As an origin. */
    bool followed, leaving;
    i3p_queue queue;
    uint32_t last_number;     /* with `leaving` */
    ghost_time leaving_until; /* when it is given up; once it is removed, when it is forgotten */
    ghost_time message_at;
    uint8_t *status; /* its newest STATUS, whole */
    uint16_t status_size, status_capacity;
    i3p_slots marked;     /* by that STATUS */
    i3p_slots relayed_to; /* those that may have an open stream of its messages */
    uint8_t relay;        /* the slot that is asked for its messages, or I3P_SELF */
    uint8_t detour;       /* the slot that is quicker than its own link, or I3P_SELF */

    /* As a recipient. */
    ghost_time send_at; /* nothing is due earlier */
    ghost_time urgent_until;
    ghost_time status_sent_at;
    uint32_t status_sent_serial;
    bool crowded; /* the last datagram had no room for all that was owed */
    i3p_mark mark;
    i3p_owed owed;
    i3p_slots unsent_statuses, introduced;
    i3p_slots relay_wanted; /* the origins that it is asked for */
    i3p_slots open_streams;
    i3p_quality quality;
    i3p_view view;
    i3p_stream *streams[I3P_SLOTS]; /* by origin; made when first needed */
} i3p_member;

typedef struct i3p_queued_event {
    i3p_message *message;
    uint32_t number, last_number, detail;
    ghost_peer_id peer;
    uint8_t kind, reason;
} i3p_queued_event;

typedef struct i3p_events {
    i3p_queued_event *ring;
    size_t capacity, first, count;
    ghost_event current;
    i3p_message *current_message;
} i3p_events;

typedef struct i3p_server {
    i3p_link link;
    uint8_t nonce[WIRE_NONCE_SIZE], cookie[WIRE_COOKIE_SIZE];
    ghost_time request_at, give_up_at;
    ghost_time cell_repeats_until;
    uint32_t cell_request; /* the first REFRESH with the present cell, or 0 */
    bool cell_answered;
} i3p_server;

typedef struct i3p_own_status {
    uint32_t serial;
    ghost_time made_at; /* I3P_LONG_AGO once it is out of date */
    i3p_slots marked;
    size_t size;
    uint8_t signal[I3P_MAX_STATUS_SIGNAL];
} i3p_own_status;

typedef enum i3p_phase {
    I3P_JOINING,
    I3P_PLAYING,
    I3P_DRAINING, /* told to leave, and waiting for acknowledgements */
    I3P_FAREWELL, /* saying that it leaves */
    I3P_SILENT
} i3p_phase;

/* Each may be early, and never late. */
typedef enum i3p_timer {
    I3P_TIMER_MEMBERSHIP,
    I3P_TIMER_LEAVE,
    I3P_TIMER_ROUND,
    I3P_TIMER_FORWARDING,
    I3P_TIMER_RELAY,
    I3P_TIMERS
} i3p_timer;

struct ghost_i3p {
    ghost_i3p_settings settings;
    i3p_upper_layer upper;
    i3p_phase phase;
    ghost_time now, game_time_offset;
    ghost_time timers[I3P_TIMERS];
    ghost_time timers_at, send_at; /* no timer, and no datagram to a peer, is due earlier */
    bool urgent;

    ghost_peer_id id;
    uint32_t game_id;
    ghost_game game;
    bool has_cell;
    wire_cell cell;

    wire_row row;                 /* the own row, always current (MATRIX-2) */
    uint8_t row_slots[I3P_SLOTS]; /* by column */
    ghost_time row_changed_at;
    i3p_slots members;
    i3p_slots departed;           /* removed for leaving, and still served (MEMBER-12) */
    i3p_member *slots[I3P_SLOTS]; /* for both of those */
    uint8_t index_count;          /* the index has those and the peer itself, by ascending id */
    ghost_peer_id index_ids[I3P_SLOTS];
    uint8_t index_slots[I3P_SLOTS];
    uint8_t index_hints[I3P_INDEX_HINTS]; /* by the low bits of an id: where it probably is */
    uint8_t next_recipient;

    i3p_contact **contacts; /* by ascending id */
    size_t contact_count, contact_capacity;
    bool strangers_owed;

    i3p_pool pool;
    i3p_queue queue;
    size_t early_count; /* messages held beyond an entry */
    i3p_events events;
    i3p_server server;
    ghost_time round_at, rows_round_at, discarded_at, drain_until, farewell_until;
    ghost_time broadcast_at; /* of the newest own message */
    uint32_t rounds, farewells;
    ghost_i3p_stats stats;

    i3p_own_status status;
    wire_key_pair key_pair;
    uint8_t server_key[GHOST_KEY_SIZE], certificate[WIRE_SIGNATURE_SIZE];
    size_t game_body_size;
    uint8_t game_body[WIRE_MAX_GAME];
};

static inline i3p_slots i3p_bit(unsigned slot)
{
    return (i3p_slots)1 << slot;
}

static inline bool i3p_has(i3p_slots set, unsigned slot)
{
    return set >> slot & 1;
}

/* Removes the lowest slot from a set that is not empty, and returns it. */
static inline uint8_t i3p_pop(i3p_slots *set)
{
    uint8_t slot = (uint8_t)__builtin_ctzll(*set);
    *set &= *set - 1;
    return slot;
}

/* Removes a member from the set, and returns it. */
static inline i3p_member *i3p_next(const ghost_i3p *peer, i3p_slots *set)
{
    return peer->slots[i3p_pop(set)];
}

static inline void i3p_arm(ghost_i3p *peer, i3p_timer timer, ghost_time at)
{
    peer->timers[timer] = min_of(peer->timers[timer], at);
    peer->timers_at = min_of(peer->timers_at, at);
}

/* Has the peer look, by that time, at what is due to the member. */
static inline void i3p_attend(ghost_i3p *peer, i3p_member *member, ghost_time at)
{
    member->send_at = min_of(member->send_at, at);
    peer->send_at = min_of(peer->send_at, at);
}

/* `by` is one of the times in the member's i3p_owed. */
static inline void i3p_owe(ghost_i3p *peer, i3p_member *member, ghost_time *by, ghost_time wait)
{
    *by = min_of(*by, peer->now + wait);
    i3p_attend(peer, member, *by);
}

static inline bool i3p_is_signed(const ghost_i3p *peer)
{
    return peer->settings.trust == GHOST_TRUST_SIGNED;
}

static inline bool i3p_has_cells(const ghost_i3p *peer)
{
    return peer->game.cell_size != 0;
}

static inline bool i3p_is_reachable(const ghost_i3p *peer, const i3p_contact *contact)
{
    return peer->now - contact->link.accepted_at <= I3P_REACHABLE_FOR;
}

static inline bool i3p_is_heard(const ghost_i3p *peer, const i3p_member *member)
{
    return peer->now <= member->quality.heard_until;
}

static inline uint32_t i3p_timestamp(const ghost_i3p *peer)
{
    return (uint32_t)(peer->now + peer->game_time_offset);
}

static inline i3p_queue *i3p_queue_of(ghost_i3p *peer, unsigned origin)
{
    return origin == I3P_SELF ? &peer->queue : &peer->slots[origin]->queue;
}

/* The highest entry received for the member, or 0. */
static inline uint32_t i3p_entry_of(const i3p_member *member, unsigned origin)
{
    uint32_t value = member->view.values[origin];
    return value ? value - 1 : 0;
}

/* Whether the member lacks a message that the peer's own entry covers. */
static inline bool i3p_lacks(ghost_i3p *peer, const i3p_member *member, unsigned origin)
{
    return origin != member->slot && i3p_has(member->view.follows, origin) &&
           i3p_entry_of(member, origin) < i3p_queue_of(peer, origin)->entry;
}

#endif
