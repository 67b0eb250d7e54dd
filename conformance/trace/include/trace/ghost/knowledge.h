/* What a peer knows of another, in one history that fits the traffic, and the terms that follow from it
 * (spec/ghost.md, "What a peer knows"). A run has every fact; a capture has some. */
#ifndef TRACE_GHOST_KNOWLEDGE_H
#define TRACE_GHOST_KNOWLEDGE_H

#include "trace/ghost/frames.h"
#include "trace/ghost/profile.h"

enum {
    MOST_MOVES_AHEAD = 256
};

#define REASON_BIT(reason) (1u << (reason))
#define REMOVALS                                                                                             \
    (REASON_BIT(GHOST_REASON_LEAVE) | REASON_BIT(GHOST_REASON_TIMEOUT) | REASON_BIT(GHOST_REASON_CELL))

typedef struct knowledge {
    evidence evidence;
    const ghost_history *moves; /* NULL if they are not known */
    uint64_t packet;            /* that carried its newest message */
    uint32_t first_move;        /* the evidence has the moves from this counter on; 0 if none is known */
    bool first_is_exact;        /* and no earlier one */
    bool is_known;              /* of the evidence; without it, only its clock is given, as an upper bound */

    bool consumed_known;
    bool consumed_may_be_0; /* it is from an earlier time as a member */
    uint32_t consumed;
    uint32_t consumed_at_opening; /* at least this, when the peer last opened a frame */

    span echoable_at;
    uint32_t echoable, echoable_timestamp; /* what an echo must name */
    uint32_t echoed;                       /* the highest message of the peer that the other has echoed */
    bool echoable_known, echoed_known;
    bool extended;     /* a message with an unknown field has just been consumed */
    bool more_to_come; /* a message that had arrived by now is not yet consumed */

    ghost_time followed_since;
    ghost_time emptied_at; /* when its evidence last was, which only a run shows */
    span last_shared;
    profile_bounds profile;
    /* REASON_BITs of BOOT-6 that have arisen since it became active. */
    unsigned reasons, possible_reasons;
    uint32_t not_pipelined; /* in a run of a pipelined game: the newest such message, or 0 */
    ghost_ban_cause cause;
    bool ban_told; /* to the application */
    fact member, banned, aggrieved;
    fact removed; /* since the peer's message before */
} knowledge;

/* The other's sphere and delay for one frame. */
typedef struct peer_sphere {
    fact has_sphere, meets, in_boot_radius, in_team_radius;
    fact done, answered, hold, out_of_reach;
    const played_move *basis; /* NULL if there is none, or it is not known */
    uint64_t radius, squared; /* r and d squared, with a basis and a position */
    bool is_measured;
} peer_sphere;

void know_nothing(knowledge *knows);
peer_sphere sphere_for(const ghost_game *game, const knowledge *knows, const own_frame *own);
/* Through how many more frames the two stay outside the team radius, however they move. */
uint32_t frames_apart(const ghost_game *game, const peer_sphere *sphere);
/* Whether the other leaves all of the frames from `first` to that of `own` clear. */
fact leaves_clear(const ghost_game *game, const knowledge *knows, const own_frame *own, uint32_t first);
/* Whether its evidence has more than `most` moves for that frame and later ones. */
fact has_moves_ahead(const knowledge *knows, uint32_t frame, uint32_t most);
/* Whether its newest ACTIVE has the peer `own`. Only in a pipelined game. */
fact plays_with(const knowledge *knows, ghost_peer_id own);
/* With YES, `move` is the other's move for that frame. */
fact holds_move_for(const knowledge *knows, uint32_t frame, const played_move **move);
fact clock_reaches(const knowledge *knows, uint64_t frame);

int64_t frame_limit(const ghost_game *game, ghost_time game_time);
/* The game time beyond which a clock is racing. */
ghost_time racing_limit(const ghost_game *game, ghost_time game_time);
/* `game_time` is negative if it is not known. */
fact is_racing(const ghost_game *game, const knowledge *knows, ghost_time game_time);

/* Whether the other would be a teammate of `own` if that offered it a bond. */
fact consents_to_bond(const knowledge *knows, ghost_peer_id own);
/* Whether a teammate's sets are current for the frame after `before`, which is `own`. */
fact sets_are_current(const knowledge *knows, const own_frame *own, const own_frame *before);

/* Of an active peer. */
static inline fact is_awaited(const peer_sphere *sphere)
{
    return both(sphere->meets, opposite(sphere->done));
}

#endif
