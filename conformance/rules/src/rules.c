/* Attaches the rules to a trace. */
#include "capture/rules.h"

#include <stdlib.h>

static void release_peer(void *context, trace_peer *peer)
{
    (void)context;
    peer_drop_deferred(peer);
}

rules *rules_create(trace *traffic, const rules_output *output)
{
    rules *judging = calloc(1, sizeof *judging);
    if (!judging)
        return NULL;
    *judging = (rules){.trace = traffic, .output = *output};
    traffic->notes = (trace_notes){.reader = judging, .peer_size = sizeof(peer_notes)};
    trace_listen(traffic, &(trace_listener){.datagram = rules_take_datagram, .release_peer = release_peer});
    ghost_rules_listen(traffic);
    return judging;
}

void rules_destroy(rules *judging)
{
    witness_release(judging->trace);
    trace_destroy(judging->trace);
    free(judging);
}

const judge_tally *rules_tallies(const trace_peer *peer)
{
    return notes_of(peer)->tallies;
}

bool rules_have_judged(const trace_peer *peer)
{
    return notes_of(peer)->judged;
}
