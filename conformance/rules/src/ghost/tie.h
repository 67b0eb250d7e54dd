/* Capture mode: what the traffic proves that one peer knew of another. Echoes and grounds pin down the
 * message that it had consumed; otherwise its own rows bound it, and every message between the bounds is
 * tried. */
#ifndef JUDGE_GHOST_TIE_H
#define JUDGE_GHOST_TIE_H

#include "ghost/trial.h"

/* One column of an own row that was sent no earlier than the message. */
typedef struct column {
    bool has_row, is_member, follows;
    bool is_prompt; /* no later message had been issued */
    uint32_t entry;
    ghost_time time, unchanged_since; /* the row's version has been the same since then */
} column;

typedef struct bound {
    uint32_t entry;
    ghost_time time;
} bound;

typedef struct tie {
    pair pair;
    trace_peer *other; /* NULL until it has been seen */
    uint32_t consumed; /* the newest message that is proved to be, and is in the pair's knowledge */
    uint32_t consumed_timestamp, consumed_at_opening;
    ghost_time pinned_at; /* the newest own message that named it */
    span consumed_at;
    bool stayed_active;     /* ever since `pinned_at` */
    bound floor, old_floor; /* entries that rows have shown while it was active */
    uint32_t first_move;
    bool first_is_exact;
    uint32_t gap_mark, shared;
    uint32_t far_until; /* while it stays active, it is outside the team radius up to this frame */
    bool is_followed;
    ghost_time followed_since;
    bool owes_echo;
    ghost_time unechoed_since;
    duty *owed;

    /* Claims that wait for messages of the other which the capture has yet to show. */
    struct deferred *first_deferred, *last_deferred;
    size_t deferred_count;
    struct source *awaited;
    struct tie *next_waiting;
} tie;

/* The newest message of the other that is needed to judge the claim, or 0. */
uint32_t tie_needs(const moment *now, const claim *said, const column *row);
/* Whether the other's clock is known to be past the frame that is opened. */
bool tie_is_ahead(const tie *link, const history *past, const moment *now, const claim *said);
mate tie_as_mate(const tie *link, const history *past, const moment *now, const claim *said);
/* The claims about one peer come in order. `past` is that peer's history, or NULL. */
void tie_judge(tie *link, const history *past, moment *now, const claim *said, const column *row,
               bool previewed);

#endif
