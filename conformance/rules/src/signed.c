/* spec/trust.md, Requirements: signatures and certificates. In a run, blame_effect puts any effect of a wrong
 * one down to SIGNED-2 or SIGNED-3. SIGNED-5 is with the relayed rows, in matrix.c. */
#include "i3p.h"

/* SIGNED-4. */
static const repetition own_member = {REPEATED_MEMBER, REQ_SIGNED_4, "its own MEMBER"};

/* SIGNED-1, for a MESSAGE or STATUS. */
void signed_judge_signature(const trace_datagram *d, const trace_signal *signal)
{
    const wire_signal *wire = signal->wire;
    if (signal->signature == TRACE_UNVERIFIED)
        judge_undecidable(d->sender, REQ_SIGNED_1);
    else if (!JUDGE_REQUIRE(
                 d->sender, REQ_SIGNED_1, signal->signature == TRACE_AUTHENTIC, 0,
                 "it sends %s %" PRIu32 " of %u with a wrong signature", ghost_wire_signal_name(wire->type),
                 signal->status ? signal->status->serial : wire->message.number, signal->author->id))
        judge_undecidable(d->recipient, REQ_SIGNED_2);
}

/* SIGNED-1, for a MEMBER. */
static void judge_certificate(const trace_datagram *d, const trace_signal *signal)
{
    ghost_peer_id id = signal->wire->member.peer;
    if (signal->signature == TRACE_FORGED)
        judge_undecidable(d->recipient, REQ_SIGNED_3);
    if (signal->copy == COPY_DIFFERENT) {
        trace_peer *server = peer_obtain(d->game, WIRE_SERVER);
        if (server)
            judge_violated(server, REQ_SIGNED_1, 0, "it has certified two keys for id %u", id);
    } else if (signal->signature == TRACE_AUTHENTIC || signal->vouched) {
        JUDGE_REQUIRE(d->sender, REQ_SIGNED_1, signal->signature == TRACE_AUTHENTIC, d->game->body_packet,
                      "its MEMBER for %u has a wrong certificate", id);
    } else {
        judge_undecidable(d->sender, REQ_SIGNED_1);
    }
}

void signed_judge_member(const trace_datagram *d, const trace_signal *signal)
{
    if (signal->is_tested)
        judge_certificate(d, signal);
    if (signal->is_direct && signal->wire->member.key)
        repetition_sent(d, &own_member);
}

void signed_review_link(const trace_datagram *d)
{
    if (d->game->trust == GHOST_TRUST_SIGNED)
        repetition_review_link(d, &own_member);
}

void signed_review_run(trace_run *run, known_peer *member)
{
    if (run->subject.trust == GHOST_TRUST_SIGNED)
        repetition_review_run(run, member, &own_member);
}
