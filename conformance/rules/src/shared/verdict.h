/* How a rule gives its answer: held, violated or undecidable. */
#ifndef RULES_VERDICT_H
#define RULES_VERDICT_H

#include "rules/rules.h"

#include <inttypes.h>

enum {
    OWN_ENTRIES_KEPT = 9
};

/* See respawn_captured.c. */
typedef struct joiner_notes {
    bool is_watched;
    uint32_t welcomed_at; /* a timestamp */
    wire_set first_members;
    uint32_t unready_up_to;
} joiner_notes;

typedef struct peer_notes {
    joiner_notes joiner;
    /* Its own entry at times that together span member_timeout, newest first. */
    struct {
        ghost_time time;
        uint32_t entry;
    } own_entries[OWN_ENTRIES_KEPT];
    size_t own_entry_count;
    bool judged; /* it has a tally */
    uint32_t cell_serial, leaving_serial, last_message;
    uint32_t newest_cell_serial;
    wire_cell newest_cell;
    uint64_t leaving_packet;
    ghost_time leaving_sent_at; /* TRACE_FAR_OFF until it is seen to send a leaving STATUS */
    ghost_time staying_until;   /* it had sent no leaving STATUS by then */
    struct deferred_violation *deferred;
    judge_tally tallies[REQUIREMENT_COUNT];
} peer_notes;

static inline peer_notes *notes_of(const trace_peer *peer)
{
    return peer->notes;
}

/* In a run, the answers about every peer but the subject are ignored. */
static inline bool is_judged(const trace_peer *peer)
{
    return peer->is_subject || !peer->game->trace->run;
}

static inline judge_tally *judged_tally(trace_peer *peer, requirement_id rule)
{
    notes_of(peer)->judged = true;
    return &notes_of(peer)->tallies[rule];
}

static inline void judge_held(trace_peer *peer, requirement_id rule)
{
    if (is_judged(peer))
        judged_tally(peer, rule)->held++;
}

static inline void judge_undecidable(trace_peer *peer, requirement_id rule)
{
    if (is_judged(peer))
        judged_tally(peer, rule)->undecidable++;
}

/* Belongs to the packet that is being judged. `evidence` is an earlier packet that bears on it, or 0. */
void judge_violated(trace_peer *peer, requirement_id rule, uint64_t evidence, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Held if `holds`, else violated; the message's arguments are evaluated only then. Gives `holds`. */
#define JUDGE_REQUIRE(peer, rule, holds, evidence, ...)                                                      \
    ((holds) ? (judge_held(peer, rule), true) : (judge_violated(peer, rule, evidence, __VA_ARGS__), false))
/* One more earlier packet for the next violation. */
void judge_cite(trace *traffic, uint64_t packet);

typedef struct judge_decision {
    judge_event_kind kind;
    ghost_peer_id subject;
    ghost_time time;
    uint32_t frame, reason;
} judge_decision;

/* Tells the user of a decision of `peer`. Call it once for each. */
void judge_tell(trace_peer *peer, const judge_decision *decision, const char *format, ...) PRINTF_LIKE(3, 4);

/* TEAM-8, for a STATUS that its owner sends. */
void team_judge_status(const trace_datagram *d, const trace_signal *signal);
/* Adds the rules of ghost.md and teams.md as a listener. */
void ghost_rules_listen(trace *traffic);

#endif
