/* spec/wire.md, Requirements. */
#include "i3p.h"

/* WIRE-1. */
static void report_malformed(const trace_datagram *d)
{
    const char *signal = ghost_wire_signal_name(d->opened->faulty_signal);
    judge_violated(d->sender, REQ_WIRE_1, 0, "its datagram of %zu bytes to %u is malformed: %s%s%s %s",
                   d->bytes.size, d->header->recipient, signal ? signal : "", signal ? ": " : "",
                   d->opened->fault.field, d->opened->fault.problem);
}

/* WIRE-2, WIRE-3 and WIRE-4. A capture cannot show what a recipient made of a datagram that it must drop. In
 * a run, blame_effect puts any effect of one down to these. */
static void judge_drop(const trace_datagram *d)
{
    if (d->recipient && !d->run && !d->is_cut && d->status != WIRE_OK)
        judge_undecidable(d->recipient, d->status == WIRE_MALFORMED ? REQ_WIRE_2 : REQ_WIRE_4);
}

void wire_judge_datagram(const trace_datagram *d)
{
    if (d->authenticity == TRACE_FORGED && !d->run)
        return;
    judge_drop(d);
    if (!d->sender || d->is_copy)
        return;
    sent_flaw flaw = d->run ? d->sent->flaw : d->status == WIRE_MALFORMED ? SENT_MALFORMED : SENT_SOUND;
    if (flaw == SENT_MALFORMED)
        report_malformed(d);
    else if (flaw)
        return;
    else if (d->link && !d->is_readable)
        judge_undecidable(d->sender, REQ_WIRE_1);
    else if (d->run || d->opened->kind != WIRE_JOIN)
        judge_held(d->sender, REQ_WIRE_1);
}

/* WIRE-5. In a run, blame_omission puts what is missed of such a datagram down to it. */
void wire_judge_unknown_signal(const trace_datagram *d)
{
    if (!d->run)
        judge_undecidable(d->recipient, REQ_WIRE_5);
}
