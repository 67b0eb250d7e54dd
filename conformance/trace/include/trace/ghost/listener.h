/* What the trace of Ghost tells as it goes. Each call comes before the trace moves on past what it tells of.
 * None may be NULL. */
#ifndef TRACE_GHOST_LISTENER_H
#define TRACE_GHOST_LISTENER_H

#include "trace/ghost/inference.h"
#include "trace/ghost/run.h"

typedef enum decision_kind {
    DECISION_DROP,
    DECISION_RESPAWN,
    DECISION_BAN,
    DECISION_SKIP,
    DECISION_BOND,
    DECISION_UNBOND,
    DECISION_REFUSE,
    DECISION_UNREFUSE,
    DECISION_DIVERGED
} decision_kind;

typedef struct ghost_decision {
    decision_kind kind;
    ghost_peer_id subject;
    ghost_time time;
    uint32_t frame;
    uint32_t reason; /* a ghost_reason; for a ban, a ghost_ban_cause */
} ghost_decision;

typedef struct ghost_listener {
    /* Once for each decision, however many copies show it. `story` has its numbers. */
    void (*decided)(trace_peer *peer, const ghost_decision *decision, const char *story);
    /* `ghost` has the fault. */
    void (*unreadable)(const trace_message *message, const wire_ghost_message *ghost);
    /* After the last statement of a message. */
    void (*combined)(const issued_message *now);

    /* ---- In a capture ---- */

    /* The time of a message, the origin's newest row before it, and the time of a row that covers it. */
    void (*between_rows)(const issued_message *now, dated_entry earlier, ghost_time covered_at);
    void (*issued)(issuer_state *issuer, const issued_message *now, const wire_ghost_message *ghost);
    /* A row shows that the peer has issued nothing for longer than ping_deadline. */
    void (*silent)(issuer_state *issuer, ghost_time time);
    /* A statement with grounds has to wait. The result comes back as `previewed`. */
    bool (*postponed)(const issued_message *now, const statement *said);
    /* Precedes one of the next two, if the other is active or echoed, or anything is due towards it. */
    void (*before_inference)(inferred_peer *inferred, const ghost_history *past, const issued_message *now,
                             const statement *said, const row_column *row);
    /* It names the message that the peer had consumed. */
    void (*named_statement)(inferred_peer *inferred, issued_message *now, const statement *said,
                            const row_column *row, const knowledge *knows, bool previewed);
    /* Only rows bound what the peer had consumed. */
    void (*bounded_statement)(inferred_peer *inferred, const ghost_history *past, issued_message *now,
                              const statement *said, const row_column *row);

    /* ---- In a run ---- */

    /* A timestamp lies outside the times that the subject's rows allow, or where it was not running. */
    void (*mistimed)(const trace_message *message, ghost_time timestamp, span possible);
    void (*issued_between_steps)(const trace_message *message, ghost_time timestamp);
    /* The application has submitted a move within the world, or made an offer. */
    void (*submitted)(ghost_run *run, const trace_command *move);
    void (*offered)(ghost_run *run, const trace_command *team, ghost_time time);
    /* The application has given a digest. `before` is the frame of the last that was taken, or 0. */
    void (*digest_given)(ghost_run *run, const trace_command *digest, uint32_t before, span opened);
    /* A member's digest differs from the subject's, and the two that were compared before did not. */
    void (*diverged)(ghost_run *run, const instant *at, const run_member *other, uint32_t frame);
    /* The application has asked about two peers. `lawful` has a WORD_BIT for each answer that may be right.
     */
    void (*asked)(ghost_run *run, const trace_command *question, unsigned lawful);
    /* The subject has consumed a DROP of itself. */
    void (*dropped_by)(ghost_run *run, const instant *at, const run_member *other, const wire_grounds *drop);
    /* `wait` is negative if it is not known. `next` is the message that follows in this instant, or NULL. */
    void (*advanced)(ghost_run *run, ghost_time time, ghost_time wait, const ghost_event *told,
                     const wire_ghost_message *next);
    /* A message is about a later frame, and the application was not told that the open one advanced. */
    void (*advance_untold)(ghost_run *run, const wire_ghost_message *ghost);
    void (*issued_in_run)(ghost_run *run, const issued_message *now, const wire_ghost_message *ghost);
    /* A pipelined message has been taken in, with each advance that it shows and the application was told. */
    void (*flight_shown)(ghost_run *run, const instant *at, const issued_message *now);
    /* Gives the one of member_states in which the subject made the statement. */
    size_t (*run_statement)(ghost_run *run, const instant *at, issued_message *now, const statement *said);
    /* `is_complete`: every message that the subject issued in it is known. */
    void (*instant_ends)(ghost_run *run, const instant *at, bool is_complete);
    /* The subject has echoed a message that was waiting for that. */
    void (*echoed)(ghost_run *run);
    /* All that the subject did up to this time is known. */
    void (*time_reached)(ghost_run *run, ghost_time time);
} ghost_listener;

/* Before the first packet. The listener must outlive the trace. */
void trace_follow_ghost(trace *traffic, const ghost_listener *listener);

static inline const ghost_listener *listener_of(const trace_peer *peer)
{
    return peer->game->trace->ghost_listener;
}

#endif
