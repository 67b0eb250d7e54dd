/* How another peer looked to the one that is judged, in one history that fits the traffic; and the terms of
 * spec/ghost.md that follow from that. */
#ifndef JUDGE_GHOST_SIGHT_H
#define JUDGE_GHOST_SIGHT_H

#include "ghost/knowledge.h"

enum {
    ONE_SECOND = 1000000,
    MOST_MOVES_AHEAD = 256
};

#define REASON_BIT(reason) (1u << (reason))
#define REMOVALS                                                                                             \
    (REASON_BIT(GHOST_REASON_LEAVE) | REASON_BIT(GHOST_REASON_TIMEOUT) | REASON_BIT(GHOST_REASON_CELL))

typedef struct sight {
    evidence evidence;
    const history *moves; /* NULL if they are not known */
    uint64_t packet;      /* that carried its newest message */
    uint32_t first_move;  /* the evidence has the moves from this counter on; 0 if none is proved */
    bool first_is_exact;  /* and no earlier one */
    bool is_known;        /* of the evidence; without it, only its clock is given, as an upper bound */

    bool consumed_known;
    bool consumed_may_be_0; /* it is from an earlier time as a member */
    uint32_t consumed;
    uint32_t consumed_at_opening; /* at least this, when the peer last opened a frame */

    span echoable_at;
    uint32_t echoable, echoable_timestamp; /* what an echo must name */
    uint32_t echoed;                       /* the highest message of the judged peer that it has echoed */
    bool echoable_known, echoed_known;
    bool extended;     /* a message with an unknown field has just been consumed */
    bool more_to_come; /* a message that had arrived by now is not yet consumed */

    ghost_time followed_since;
    span last_shared;
    profile_bounds profile;
    /* REASON_BITs of BOOT-6 that have arisen since it became active. */
    unsigned breaks, possible_breaks;
    ghost_ban_cause cause;
    bool ban_told; /* to the application */
    fact member, banned, aggrieved;
    fact removed; /* since the peer's message before */
} sight;

/* Where the judged peer stands for one frame. */
typedef struct stance {
    uint32_t frame;
    bool has_position;
    ghost_point position; /* before that frame */
    ghost_time opened_at; /* TRACE_LONG_AGO if it is not known, or the frame is not open */
    uint32_t opening;     /* that message's number, or 0 */
} stance;

/* The other's sphere and delay for one frame. */
typedef struct look {
    fact has_sphere, meets, in_boot_radius, in_team_radius;
    fact done, answered, hold, out_of_reach;
    const played_move *basis; /* NULL if there is none, or it is not known */
    uint64_t radius, squared; /* r and d squared, with a basis and a position */
    bool is_measured;
} look;

void sight_unknown(sight *seen);
look look_at(const ghost_game *game, const sight *seen, const stance *own);
/* Through how many more frames the two stay outside the team radius, however they move. */
uint32_t frames_apart(const ghost_game *game, const look *view);
/* Whether the other leaves all of the frames from `first` to that of `own` clear. */
fact leaves_clear(const ghost_game *game, const sight *seen, const stance *own, uint32_t first);
/* With YES, `move` is the other's move for that frame. */
fact holds_move_for(const sight *seen, uint32_t frame, const played_move **move);
fact clock_reaches(const sight *seen, uint64_t frame);

int64_t frame_limit(const ghost_game *game, ghost_time game_time);
/* The game time beyond which a clock is racing. */
ghost_time racing_limit(const ghost_game *game, ghost_time game_time);
/* `game_time` is negative if it is not known. */
fact is_racing(const ghost_game *game, const sight *seen, ghost_time game_time);

/* The kind of a delay profile. Exactly one of these is true. */
typedef struct standing {
    fact stale, young, slow, fast;
    bool has_numbers;
    uint32_t count, age;
    uint64_t sum, squares;
} standing;

/* From the true profile where the sight has it exactly, and otherwise from `stated`, which may be NULL. */
standing standing_of(const trace_peer *peer, const sight *seen, const wire_grounds *stated, ghost_time time);

#endif
