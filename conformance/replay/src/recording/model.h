/* A recording from the inside. The *subject* is the peer whose place is taken, and every time is on its clock
 * unless it is said otherwise. */
#ifndef REPLAY_MODEL_H
#define REPLAY_MODEL_H

#include "common/minmax.h"
#include "replay/recording.h"
#include "wire/ghost_message.h"

#include <stdio.h>
#include <stdlib.h>

#define LONG_AGO (INT64_MIN / 2)
#define FAR_AHEAD (INT64_MAX / 2)

enum {
    MAX_ADDRESSES = 16, /* of one peer; later ones count as the last */
    LOOK_AHEAD = 4096,  /* messages that are searched for a move */
    /* In place of an entry. */
    ENTRY_ASKING = -1,
    ENTRY_ABSENT = -2
};

typedef enum arrival_kind {
    ARRIVAL_ESTIMATED,
    ARRIVAL_ECHOED, /* the subject has said exactly when */
    ARRIVAL_LOST
} arrival_kind;

/* To or from the subject. It is well-formed unless it is a stray. */
typedef struct recorded_datagram {
    int64_t number, packet;
    wire_bytes bytes;
    ghost_time seen; /* on the capture's clock */
    ghost_time sent; /* on its sender's */
    ghost_time arrival;
    ghost_time absent_until;
    arrival_kind kind;
    ghost_peer_id other; /* the end that is not the subject */
    uint8_t address;     /* which of the sender's */
} recorded_datagram;

typedef LIST(recorded_datagram) datagram_list;

/* A MESSAGE in a datagram to the subject; or a MEMBER, which has no number. */
typedef struct recorded_signal {
    recorded_datagram *datagram;
    uint32_t number;
    ghost_peer_id peer;
} recorded_signal;

typedef struct recorded_message {
    int64_t number;
    wire_bytes payload; /* NULL while it is a hole */
    uint8_t channel;
    bool made_up;
    bool needed; /* the subject's rows show that it took this, within the capture */
    bool timed;  /* it has said that it consumed this exactly at had_by */
    ghost_peer_id carrier;
    ghost_time seen; /* near enough to read its timestamps by */

    /* What the subject's datagrams prove of when it consumed this. */
    ghost_time absent_until, had_by;
    /* What follows from the arrivals as they now stand. A copy before `started` may have been ignored. */
    ghost_time started, supplied, consumed;
    bool is_supplied_exactly; /* by a datagram that was echoed */
    const recorded_signal *best_copy;
} recorded_message;

/* A span of time in which the subject's own rows had one entry for an origin. */
typedef struct entry_span {
    ghost_time first, last;
    int64_t entry;
} entry_span;

typedef struct recorded_status {
    ghost_time time;
    int64_t serial;
    wire_bytes body;
} recorded_status;

/* A start or gap mark for the subject. */
typedef struct recorded_mark {
    int64_t number;
    recorded_datagram *copy;
} recorded_mark;

typedef struct recorded_sample {
    ghost_time time;
    uint32_t value, echoed;
} recorded_sample;

typedef struct recorded_peer {
    ghost_peer_id id;
    bool is_pipelined; /* its game is */
    size_t address_count;
    ghost_address addresses[MAX_ADDRESSES];
    datagram_list incoming, outgoing; /* by number */
    LIST(recorded_message) messages;  /* by number */
    LIST(recorded_status) statuses;   /* by time */
    LIST(entry_span) spans;
    LIST(recorded_mark) marks;     /* by number */
    LIST(recorded_sample) samples; /* with made-up ones for those before the capture */
    ghost_time introduced;         /* when the subject first had what it needs to admit this peer */
    ghost_time heard_from, heard_until;
} recorded_peer;

typedef enum supplement_kind {
    SUPPLEMENT_INTRODUCTION,
    SUPPLEMENT_MARK,
    SUPPLEMENT_MESSAGE
} supplement_kind;

/* Something that the subject had, and that no datagram in the capture brought it. */
typedef struct supplement {
    ghost_time time;
    supplement_kind kind;
    bool is_gap;
    ghost_peer_id sender, origin;
    uint32_t number;
} supplement;

/* A spell in which a member had an origin's messages from the subject, or from nobody. */
typedef struct forwarding {
    ghost_time from, until;
    ghost_time due; /* when the subject first had one that the member lacked */
    ghost_peer_id member, origin;
    bool is_served;
} forwarding;

typedef struct peer_slot {
    int64_t id;
    recorded_peer *peer;
} peer_slot;

struct recording {
    uint32_t id;
    ghost_trust trust;
    recorded_peer *subject, *server;
    LIST(peer_slot) peers; /* by id, with those two */
    bool has_ipv4;
    ghost_time clock, epoch; /* the newest timestamp, unwrapped; and what makes that a whole game time */
    bool has_clock, has_epoch;
    wire_bytes game_body;
    datagram_list strays; /* those that the subject had to drop */
    uint64_t cut_datagrams;

    /* Set by recording_prepare. */
    ghost_game parameters;
    bool plays_ghost, has_ghost_parameters, has_join;
    wire_ghost_parameters ghost;
    datagram_list sent, sent_in_file;      /* all the subject's: by time, and by packet */
    recorded_datagram *welcome;            /* the first, if it is in the capture */
    LIST(recorded_signal) copies, members; /* those of one datagram are together */
    ghost_time begin, end;
    LIST(supplement) supplements;
    LIST(case_command) commands;
    LIST(forwarding) forwardings;
    size_t holes;

    arena memory;
};

/* The time with this timestamp that is nearest to `near`. */
static inline ghost_time unwrap(uint32_t timestamp, ghost_time near)
{
    return near + wire_signed(timestamp - (uint32_t)near);
}

/* The peer that a MESSAGE, STATUS or MEMBER is about; 0 for any other signal. */
static inline ghost_peer_id peer_of_signal(const wire_signal *signal)
{
    if (signal->type == WIRE_MESSAGE)
        return signal->message.origin;
    if (signal->type == WIRE_STATUS)
        return signal->status.owner;
    return signal->type == WIRE_MEMBER ? signal->member.peer : 0;
}

static inline bool is_move(const wire_ghost_message *message)
{
    return message->play == WIRE_MOVE || message->play == WIRE_REVEAL;
}

static inline bool is_opening(const wire_ghost_message *message)
{
    return message->play == WIRE_MOVE || message->play == WIRE_COMMIT;
}

/* The moves that a message gives, in their order. A MOVE has no salt. False past the last. */
static inline bool move_at(const wire_ghost_message *message, size_t index, wire_reveal *move)
{
    if (index >= (size_t)message->reveal_count + is_move(message))
        return false;
    *move = index < message->reveal_count ? message->reveals[index]
                                          : (wire_reveal){message->frame, message->salt, message->move};
    return true;
}

static inline bool has_reveal(const wire_ghost_message *message)
{
    return message->play == WIRE_REVEAL || message->reveal_count;
}

static inline bool is_pipelined(const recording *game)
{
    return game->subject->is_pipelined;
}

static inline bool is_other(const recording *game, const recorded_peer *peer)
{
    return peer != game->subject && peer != game->server;
}

/* model.c. What finds gives NULL if there is none; what obtains, if memory or a limit ran out. */
recorded_peer *find_peer(const recording *game, ghost_peer_id id);
recorded_peer *obtain_peer(recording *game, ghost_peer_id id, error_line *error);
recorded_message *find_message(const recorded_peer *origin, int64_t number);
recorded_datagram *find_datagram(const datagram_list *link, int64_t number);
void recording_free(recording *game);
void sort_messages(recorded_peer *origin);
wire_header header_of(const recorded_datagram *datagram);
/* False if the datagram has no MATRIX. */
bool matrix_of(const recorded_datagram *datagram, wire_matrix *matrix);
/* False for a hole, another channel, or one that is unreadable. */
bool read_ghost(const recorded_peer *origin, const recorded_message *message, wire_ghost_message *ghost);
/* In a pipelined game: the first move for this frame or a later one, in the messages above `after`. False if
 * there is none near. */
bool find_move_from(const recorded_peer *origin, int64_t after, uint32_t frame, wire_reveal *move);
double point_distance(ghost_point a, ghost_point b);
/* Whether the sphere of the peer that the subject respawned at this time was inside the boot radius. */
bool respawn_is_in_range(const recording *game, const wire_grounds *respawn, ghost_time time);
/* The newest that was made by then, or else the first. False if there is none. */
bool status_at(const recording *game, const recorded_peer *owner, ghost_time time,
               wire_status_record *status);
/* Of the subject's row, as it last stood by then, or else as it first did. */
int64_t entry_at(const recorded_peer *origin, ghost_time time);

/* The steps of recording_prepare, in their order. Those that can fail do so when memory runs out. */
bool list_incoming_signals(recording *game);
void find_parameters(recording *game);
bool evidence_read_rows(recording *game, error_line *error);
void timing_estimate(recording *game);
bool evidence_bound_messages(recording *game, error_line *error);
bool arrivals_settle(recording *game);
bool make_up_missing_messages(recording *game, recorded_peer *origin);
bool profile_recover(recording *game, recorded_peer *origin);
bool commands_recover(recording *game);
bool find_forwardings(recording *game);

/* missing_messages.c and missing_pipelined.c share these. A step is the first of `steps` equal ones. */
ghost_point step_between(ghost_point from, ghost_point to, int64_t steps, double radius);
bool store_made_up(recording *game, recorded_message *hole, const wire_ghost_message *ghost);
/* The plays of the holes that have been given all else. */
bool make_up_pipelined_plays(recording *game, recorded_peer *origin);

/* timing.c. Moves an estimated arrival so that it is no later than `by`, and is `by` if `exactly`. */
void timing_bring_forward(recorded_datagram *datagram, ghost_time by, bool exactly);
/* The link's round trip by this datagram's echo, or 0. */
ghost_time round_trip_of(const recorded_datagram *datagram);

#endif
