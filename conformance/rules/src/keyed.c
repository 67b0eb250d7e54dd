/* spec/trust.md, Requirements: MACs. */
#include "i3p.h"

void keyed_judge_datagram(const trace_datagram *d)
{
    const wire_header *header = d->header;
    if (d->is_cut)
        return;
    /* KEYED-2. In a capture anyone may have sent it. In a run, blame_effect puts any effect down to this. */
    if (d->authenticity == TRACE_FORGED && !d->run) {
        if (d->recipient)
            judge_undecidable(d->recipient, REQ_KEYED_2);
        return;
    }
    /* KEYED-1. */
    if (d->run && d->sent->flaw == SENT_IN_WRONG_MODE)
        judge_violated(d->sender, d->game->trust == GHOST_TRUST_OPEN ? REQ_WIRE_1 : REQ_KEYED_1, 0,
                       "its datagram has trust mode %d in a game of mode %d", (int)header->trust,
                       (int)d->game->trust);
    bool counts = d->run ? d->is_readable : d->sender && !d->is_copy && d->status != WIRE_MALFORMED;
    if (!counts || header->trust == GHOST_TRUST_OPEN)
        return;
    if (d->authenticity == TRACE_UNVERIFIED)
        judge_undecidable(d->sender, REQ_KEYED_1);
    else
        JUDGE_REQUIRE(d->sender, REQ_KEYED_1, d->authenticity == TRACE_AUTHENTIC, 0,
                      "its datagram %" PRIu32 " to %u has a wrong MAC", header->number, header->recipient);
}
