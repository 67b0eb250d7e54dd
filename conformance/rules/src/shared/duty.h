/* Deadlines: exactly in a run, and from a link's unbroken stretches in a capture. LINK-6 outranks both. */
#ifndef RULES_SHARED_DUTY_H
#define RULES_SHARED_DUTY_H

#include "shared/notes.h"
#include "trace/subject.h"

/* A span in which a peer did not send what it owed. */
typedef struct missed_duty {
    trace_peer *peer;
    ghost_peer_id to;
    ghost_time since, until;
    uint64_t packet;
} missed_duty;

#define REPORT_MISSED(missed, rule, ...)                                                                     \
    report_if_staying((missed)->peer, (missed)->until, (missed)->peer, rule, (missed)->packet, __VA_ARGS__)

static inline double missed_ms(const missed_duty *missed)
{
    return in_ms(missed->until - missed->since);
}

/* A capture: whether the duty was plainly missed by this datagram. If so, or if `done`, it starts again. */
bool duty_missed_on_link(const trace_datagram *d, duty *owed, ghost_time span, bool done, requirement_id rule,
                         missed_duty *missed);

typedef struct duty_terms {
    bool holds;
    ghost_time until; /* when it stops holding by itself */
    ghost_time span;
} duty_terms;

/* A run: starts, ends or tests it. True if it is missed now; it then starts again. `to` is NULL for the
 * server, and `missed` may be. */
bool duty_missed_in_run(trace_run *run, duty *owed, const known_peer *to, duty_terms now,
                        missed_duty *missed);
/* `rule` may be NO_RULE. */
void duty_met(trace_run *run, duty *owed, const known_peer *to, requirement_id rule);

/* A signal that each member is owed every second. */
typedef struct repetition {
    repeated_signal signal;
    requirement_id rule;
    const char *name;
} repetition;

void repetition_sent(const trace_datagram *d, const repetition *owed);
void repetition_review_link(const trace_datagram *d, const repetition *owed);
void repetition_review_run(trace_run *run, known_peer *member, const repetition *owed);

#endif
