/* Deadlines, exactly. */
#include "witness/peer.h"

void obligation_start(witness *w, obligation *owed, const other *to)
{
    const trace_link *link = to ? link_find(w->self, to->id) : NULL;
    /* The datagram that met it last counts towards LINK-6's excuse for the next span. */
    uint64_t bytes = link ? link->bytes : 0;
    if (link && link->newest.time == w->now)
        bytes -= bytes < GHOST_MAX_DATAGRAM ? bytes : GHOST_MAX_DATAGRAM;
    *owed = (obligation){.active = true, .since = w->now, .bytes = bytes, .packet = w->trace->packet};
}

void obligation_met(witness *w, obligation *owed, const other *to, requirement_id rule)
{
    held(w, rule);
    if (owed->active)
        obligation_start(w, owed, to);
}

bool obligation_missed(witness *w, obligation *owed, const other *to, terms now)
{
    ghost_time due = owed->since + now.span;
    bool late = now.holds && owed->active && due <= w->now && due < now.until;
    const trace_link *link = late && to ? link_find(w->self, to->id) : NULL;
    bool missed = late && !(link && link_is_excused(link, owed->since, owed->bytes, now.span));
    if (missed)
        judge_cite(w->trace, owed->packet);
    if (!now.holds || w->now >= now.until)
        owed->active = false;
    else if (late || !owed->active)
        obligation_start(w, owed, to);
    return missed;
}
