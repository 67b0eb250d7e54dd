/* The requirements of the standard, as a reader of a trace. */
#ifndef RULES_RULES_H
#define RULES_RULES_H

#include "rules/findings.h"
#include "trace/trace.h"

typedef struct rules rules;

/* The callbacks run during the call that shows the evidence. Either may be NULL. */
typedef struct rules_output {
    void *context;
    void (*on_violation)(void *context, const judge_violation *violation);
    void (*on_event)(void *context, const judge_event *event);
} rules_output;

/* For a new trace, whose notes it takes. NULL if memory ran out. */
rules *rules_create(trace *traffic, const rules_output *output);
/* Destroys the trace too. */
void rules_destroy(rules *judging);

/* REQUIREMENT_COUNT of them. */
const judge_tally *rules_tallies(const trace_peer *peer);
bool rules_have_judged(const trace_peer *peer);

#endif
