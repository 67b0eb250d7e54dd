/* Checks a statement in each history that fits the traffic. It is a violation only if it fails in all. */
#ifndef RULES_GHOST_CHECK_H
#define RULES_GHOST_CHECK_H

#include "shared/verdict.h"
#include "trace/ghost/listener.h"
#include "trace/ghost/words.h"

enum {
    MOST_FINDINGS = 40
};

typedef struct finding {
    uint8_t rule; /* a requirement_id */
    fact holds;
} finding;

/* A drop that a peer had to make at once, and had not made. */
typedef struct due_drop {
    requirement_id rule;
    ghost_time since;
    uint64_t packet;
    words undone;
} due_drop;

typedef struct statement_check {
    const issued_message *now;
    const statement *said;
    const knowledge *knows;
    unsigned other;     /* the id of the peer that the statement is about */
    peer_sphere sphere; /* for the statement's frame */
    profile_kind profile;
    fact teammate, was_teammate; /* by the offer in this message, and in the one before */
    fact bound, was_bound;
    fact racing;

    bool reports; /* violations are reported, not only counted */
    bool misfits; /* the statement names other messages than this history has consumed */
    size_t count, violations;
    finding findings[MOST_FINDINGS];
    const struct statement_check *reported; /* an earlier check of the same statement, or NULL */
} statement_check;

/* Notes the outcome. True if a violation is to be reported now. */
bool check_note(statement_check *c, requirement_id rule, fact holds);
uint64_t check_evidence(const statement_check *c);

static inline bool check_weigh(statement_check *c, requirement_id rule, fact situation, fact holds)
{
    if (situation == NO || (situation == MAYBE && holds == YES))
        return false;
    return check_note(c, rule, situation == YES ? holds : MAYBE);
}

/* Where `situation` has arisen, `holds` must be true. The rest explains, and is evaluated only if needed. */
#define EXPECT(c, rule, situation, holds, ...)                                                               \
    (check_weigh(c, rule, situation, holds)                                                                  \
         ? judge_violated((c)->now->peer, rule, check_evidence(c), __VA_ARGS__)                              \
         : (void)0)

/* The same for a rule that needs no other peer's messages, and so has only one history. */
bool tally_fact(trace_peer *peer, requirement_id rule, fact holds);
#define REQUIRE(peer, rule, holds, evidence, ...)                                                            \
    (tally_fact(peer, rule, holds) ? (void)0 : judge_violated(peer, rule, evidence, __VA_ARGS__))

/* Whether the other is active in the statement's frame. */
static inline fact is_active_in_frame(const statement *said)
{
    return said->active ? is_active_in(said->active_from, said->own.frame) : NO;
}

/* Works out the terms, and applies no rule. */
void check_begin(statement_check *c, const issued_message *now, const statement *said,
                 const knowledge *knows);
/* If the statement is lawful in this history, counts it and gives true. */
bool check_passes(const issued_message *now, const statement *said, const knowledge *knows);
/* The same for a statement that has only an echo in it to judge. */
bool check_echo_passes(const issued_message *now, const statement *said, const knowledge *knows);
/* Reports what the statement shows to be wrong by itself, and counts nothing else. */
bool check_preview(const issued_message *now, const statement *said);
/* Counts or reports the statement, and adds to the message's combined facts. Gives the first history in
 * which it is lawful, or else the nearest to that. `previewed` is what check_preview gave, or false. */
size_t check_possibilities(issued_message *now, const statement *said, const knowledge *possible,
                           size_t count, bool previewed, bool *is_lawful);

/* Whether the other must be dropped at once. */
bool find_due_drop(const statement_check *c, due_drop *due);

/* From a capture: bounds.c. */
void judge_before_inference(inferred_peer *inferred, const ghost_history *past, const issued_message *now,
                            const statement *said, const row_column *row);
void judge_named_statement(inferred_peer *inferred, issued_message *now, const statement *said,
                           const row_column *row, const knowledge *knows, bool previewed);
void judge_bounded_statement(inferred_peer *inferred, const ghost_history *past, issued_message *now,
                             const statement *said, const row_column *row);

/* In a run, a missed deadline is reported once for each requirement. */
bool is_first_overdue(ghost_run *run, requirement_id rule);
#define OVERDUE(run, rule, ...)                                                                              \
    (is_first_overdue(run, rule) ? judge_violated((run)->subject, rule, (run)->issuer.packet, __VA_ARGS__)   \
                                 : (void)0)

/* Something that a peer owed by a deadline, as it is known at one time of that peer. */
typedef struct timed_duty {
    ghost_time deadline, now;
    bool is_done; /* at `now`, and not before */
} timed_duty;

/* Counts the duty, in a capture or a run. True if it was missed, and that is to be reported now. */
bool is_newly_late(trace_peer *peer, requirement_id rule, timed_duty owed);
#define REQUIRE_IN_TIME(peer, rule, owed, evidence, ...)                                                     \
    (is_newly_late(peer, rule, owed) ? judge_violated(peer, rule, evidence, __VA_ARGS__) : (void)0)

#endif
