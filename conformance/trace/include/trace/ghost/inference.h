/* What a capture shows that one peer knew of another. An echo or grounds name the message that it had
 * consumed; otherwise its own rows bound that. `past` is the other's history, or NULL. */
#ifndef TRACE_GHOST_INFERENCE_H
#define TRACE_GHOST_INFERENCE_H

#include "trace/ghost/statement.h"

/* One column of an own row that was sent no earlier than the message. */
typedef struct row_column {
    bool has_row, is_member, follows;
    bool is_prompt; /* no later message had been issued */
    uint32_t entry;
    ghost_time time, unchanged_since; /* the row's version has been the same since then */
} row_column;

/* An entry of an own row, and the row's time. */
typedef struct dated_entry {
    uint32_t entry;
    ghost_time time;
} dated_entry;

typedef struct inferred_peer {
    other_peer base;
    trace_peer *other; /* NULL until it has been seen */
    uint32_t consumed; /* the newest message known to be consumed; `base` has taken it in */
    uint32_t consumed_timestamp, consumed_at_opening;
    ghost_time named_at; /* the newest own message that named it */
    span consumed_at;
    bool stayed_active;           /* ever since `pinned_at` */
    dated_entry floor, old_floor; /* entries that rows have shown while it was active */
    uint32_t first_move;
    uint32_t
        first_opened; /* it has consumed the COMMIT or MOVE for this frame, so no later REVEAL is early */
    bool first_is_exact;
    uint32_t gap_mark, shared;
    uint32_t far_until; /* while it stays active, it is outside the team radius up to this frame */
    bool is_followed;
    ghost_time followed_since;
    bool owes_echo;
    ghost_time unechoed_since;
    void *notes; /* the listener's, from the trace's memory; released with this */

    /* Statements that wait for messages of the other which the capture has yet to show. */
    struct postponed *first_postponed, *last_postponed;
    size_t postponed_count;
    struct awaited_origin *awaited;
    struct inferred_peer *next_waiting;
} inferred_peer;

static inline uint32_t named_number(const statement *said)
{
    return said->grounds.type ? said->grounds.consumed : said->echo.number;
}

static inline bool names_message(const statement *said)
{
    return said->grounds.type || said->has_echo;
}

static inline const past_message *message_at(const ghost_history *past, uint32_t number)
{
    return past ? history_message(past, number) : NULL;
}

static inline bool is_newly_banned(const statement *said)
{
    return said->banned && !said->ban_shown;
}

/* The newest message of the other that the statement rests on, or 0. */
static inline uint32_t number_needed(const issued_message *now, const statement *said, const row_column *row)
{
    if (names_message(said))
        return row->follows && named_number(said) > row->entry ? 0 : named_number(said);
    return row->follows && (said->active || now->is_combined || is_newly_banned(said)) ? row->entry : 0;
}

offered_peer inferred_as_offered(const inferred_peer *inferred, const ghost_history *past,
                                 const issued_message *now, const statement *said);
/* Takes in the statements about one peer, in order, and tells the listener of each. */
void infer_statement(inferred_peer *inferred, const ghost_history *past, issued_message *now,
                     const statement *said, const row_column *row, bool previewed);

/* The rest is for a listener, to work out only as much as it needs. */

/* Begins what the peer knew at a statement. */
void infer_membership(const inferred_peer *inferred, const issued_message *now, const statement *said,
                      const row_column *row, knowledge *knows);
/* Adds the evidence as it is after `newest`, if that is known. */
void infer_evidence(const inferred_peer *inferred, const ghost_history *past, const past_message *newest,
                    bool has_sphere, knowledge *knows);
/* Adds what the row shows of a peer that is not active, when no message of it is named. */
void infer_inactive(const inferred_peer *inferred, const ghost_history *past, const issued_message *now,
                    const statement *said, const row_column *row, knowledge *knows);
/* Updates `far_until` and `shared` from a statement that names a message. */
void infer_distance(inferred_peer *inferred, const issued_message *now, const statement *said,
                    const knowledge *knows);

#endif
