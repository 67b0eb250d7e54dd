/* What one peer met in one game, worked out from a capture, and the cases that are cut from that
 * (docs/replay/reference.md). Times are that peer's game time. */
#ifndef REPLAY_RECORDING_H
#define REPLAY_RECORDING_H

#include "runner/case.h"
#include "support/moment.h"
#include "trace/trace.h"

enum {
    RECORDING_MAX_MIB = 256, /* of all games together */
    RECORDING_MAX_GAMES = 64,
    RECORDING_MAX_PEERS = 4096 /* that one peer meets in one game */
};

typedef struct recording recording;

/* Gathers a recording for each game that `peer` is in. Set what precedes `game_count`, and leave the rest
 * zero. */
typedef struct recorder {
    ghost_peer_id peer;
    uint32_t only_game;                 /* or 0 */
    uint64_t first_packet, last_packet; /* each may be 0 */

    size_t game_count;
    recording *games[RECORDING_MAX_GAMES];
    size_t memory;
    uint64_t datagrams, cut_datagrams; /* of any peer */
    wire_set senders;                  /* the first few, to offer in place of a peer that is not there */
    bool failed;                       /* a limit was passed, or memory ran out */
    error_line failure;
} recorder;

/* From now on it keeps what the trace opens. Packets may come in any order, and more than once. */
void recorder_listen(recorder *gathered, trace *traffic);
bool recorder_takes_packet(const recorder *gathered, uint64_t packet);
void recorder_free(recorder *gathered);

/* Call it once, after the last packet. False, with the reason, if the peer cannot be replayed. */
bool recording_prepare(recording *game, error_line *error);

typedef struct recording_outline {
    uint32_t game;
    ghost_peer_id peer;
    ghost_time begin, end;
} recording_outline;

recording_outline recording_get_outline(const recording *game);
/* By the peer's own datagram that is nearest in the capture, or in time. */
ghost_time recording_time_of_packet(const recording *game, uint64_t packet);
uint64_t recording_packet_at(const recording *game, ghost_time time);
/* `first_ns` is the time of the capture's first packet. */
moment recording_moment_at(const recording *game, ghost_time time, int64_t first_ns);

/* All zeros is the whole recording, as it is. */
typedef struct excerpt {
    ghost_time from, until; /* it begins at `from`, or a little before */
    bool anonymous;         /* blanks all that an application or an extension put in */
    bool brief;             /* the warm-up gives each profile no more samples than it takes to be judged */
    bool lossless;          /* whatever the implementation sends arrives */
    size_t absent_count;
    const ghost_peer_id *absent; /* peers to leave out */
} excerpt;

/* `begin` gets the time from which the case is recorded, not made up. Call case_free whatever this returns.
 */
bool recording_make_case(const recording *game, const excerpt *part, test_case *test, ghost_time *begin,
                         error_line *error);

/* One of an implementation's events, or the start of its forwarding. */
typedef struct decision {
    ghost_time time;
    ghost_event_kind kind;
    ghost_peer_id peer;
    ghost_reason reason;
    uint32_t frame, number;
    /* How much earlier a recorded one may have been, if the capture lacks its message; or how long it
     * forwarded. */
    ghost_time leeway;
    ghost_peer_id to; /* if set, message `number` of `peer` is not delivered but forwarded, to this member */
    uint32_t cause;   /* of a ban, if it is known */
    bool is_first;    /* in its first frame */
    bool is_pipelined, in_range; /* of the game; and of a respawn in such a game */
} decision;

typedef LIST(decision) decision_list;

enum {
    DIFFERENCE_TEXT_SIZE = 256
};

typedef struct comparison {
    size_t recorded, repeated; /* drops, respawns and bans: all, and those that the implementation made too */
    bool differs;
    ghost_time time; /* of the first difference, as are the rest */
    bool was_recorded, was_made;
    decision as_recorded, as_made;
    char text[DIFFERENCE_TEXT_SIZE];
} comparison;

/* Compares what comes after `begin`, up to `end`. False if memory ran out. */
bool recording_compare(const recording *game, ghost_time begin, ghost_time end, const decision_list *made,
                       comparison *result);

#endif
