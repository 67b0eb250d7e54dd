/* spec/membership.md, MEMBER-10. Only a run knows when a peer was told to leave. */
#include "i3p.h"

enum {
    LEAVE_SPAN = 2 * SECOND
};

/* For a STATUS that its owner sends. */
void leave_judge_status(const trace_datagram *d, const trace_signal *signal)
{
    const wire_status_record *status = signal->status;
    peer_notes *notes = notes_of(d->sender);
    if (!signal->is_new)
        return;
    if (notes->leaving_serial && status->serial > notes->leaving_serial)
        JUDGE_REQUIRE(d->sender, REQ_MEMBER_10, status->leaving, notes->leaving_packet,
                      "its STATUS %" PRIu32 " lacks the leaving flag, which its STATUS %" PRIu32 " had",
                      status->serial, notes->leaving_serial);
    if (status->leaving && !notes->leaving_serial) {
        notes->leaving_serial = status->serial;
        notes->leaving_packet = d->trace->packet;
        notes->leaving_sent_at = d->time;
        notes->last_message = status->row.entries[status->row.own];
    }
}

/* For a new STATUS in a capture, from any sender. */
void leave_note_status(const trace_signal *signal)
{
    const wire_status_record *status = signal->status;
    if (!status->leaving)
        peer_stayed_until(signal->author, signal->time - 1);
    else if (signal->author->leaving_at == TRACE_FAR_OFF)
        judge_tell(signal->author,
                   &(judge_decision){.kind = JUDGE_LEFT, .subject = status->owner, .time = signal->time},
                   "peer %u leaves after its message %" PRIu32, status->owner,
                   status->row.entries[status->row.own]);
}

/* A peer that is told to leave broadcasts no more. */
void leave_note_row(const trace_datagram *d)
{
    if (d->broadcast_since != TRACE_LONG_AGO)
        peer_stayed_until(d->sender, d->broadcast_since - 1);
}

void leave_judge_broadcast(trace_run *run, const trace_command *command)
{
    JUDGE_REQUIRE(run->self, REQ_MEMBER_10, command->rejected, 0,
                  "it accepts a broadcast after it was told to leave");
}

static void judge_after_status(const trace_datagram *d)
{
    trace_peer *peer = d->sender;
    peer_notes *notes = notes_of(peer);
    /* A leaver falls silent within 2 s. One that was held up may yet send once as it wakes. */
    if (notes->deferred && peer->leaving_at == TRACE_FAR_OFF &&
        trace_plainly_late(peer, d->time - LEAVE_SPAN, d->time))
        peer_stayed_until(peer, d->time - 2 * LEAVE_SPAN);
    if (!notes->leaving_serial || d->time < notes->leaving_sent_at)
        return;
    uint32_t own = d->row->entries[d->row->own];
    ghost_time silent_by = notes->leaving_sent_at + LEAVE_SPAN;
    if (own > notes->last_message) {
        judge_violated(peer, REQ_MEMBER_10, notes->leaving_packet,
                       "its own entry is %" PRIu32 ", though it left after its message %" PRIu32, own,
                       notes->last_message);
        notes->last_message = own;
    } else if (d->time > silent_by && trace_plainly_late(peer, silent_by, d->time)) {
        judge_violated(peer, REQ_MEMBER_10, notes->leaving_packet,
                       "it is still sending %.3f ms after its leaving STATUS; the limit is 2 s",
                       in_ms(d->time - notes->leaving_sent_at));
        notes->leaving_sent_at = TRACE_FAR_OFF;
    } else {
        judge_held(peer, REQ_MEMBER_10);
    }
}

static void judge_after_command(trace_run *run, const step_datagram *sent)
{
    subject_peer *model = run->peer;
    const wire_row *row = &sent->matrix.row;
    uint32_t entry = row->entries[row->own];
    ghost_time told_at = run->self->leaving_at;
    bool leaving = run_has_leaving_status(run, sent);
    if (told_at == TRACE_FAR_OFF) {
        if (leaving)
            judge_violated(run->self, REQ_MEMBER_10, 0,
                           "it sends a leaving STATUS, but was not told to leave");
        return;
    }
    if (model->final_entry != UNKNOWN_ENTRY && entry > model->final_entry)
        judge_violated(run->self, REQ_MEMBER_10, 0,
                       "its own entry rises from %" PRId64 " to %" PRIu32 " after it was told to leave",
                       model->final_entry, entry);
    if (run->now > told_at)
        model->final_entry = entry;
    known_peer *to = run_find_peer(run, sent->header.recipient);
    if (!leaving || !to)
        return;
    to->owed_leaving_status = false;
    if (!model->plays_ghost)
        JUDGE_REQUIRE(run->self, REQ_MEMBER_10, notes_of(run->self)->last_message == model->own.now.entry, 0,
                      "its leaving STATUS has own entry %" PRIu32 ", but its last message is %" PRIu32,
                      notes_of(run->self)->last_message, model->own.now.entry);
}

void leave_judge_datagram(const trace_datagram *d)
{
    if (!d->is_copy)
        judge_after_status(d);
    if (d->run)
        judge_after_command(d->run, d->sent);
}

void leave_review_run(trace_run *run)
{
    subject_peer *model = run->peer;
    for (size_t i = 0; i < model->member_count; i++) {
        known_peer *member = model->members[i];
        member->owed_leaving_status &= !run_find_event(run, GHOST_EVENT_REMOVED, member->id);
        if (member->owed_leaving_status && run->now - run->self->leaving_at >= LEAVE_SPAN) {
            member->owed_leaving_status = false;
            judge_violated(run->self, REQ_MEMBER_10, 0,
                           "it has sent %u no leaving STATUS within 2 s of being told to leave", member->id);
        }
    }
}
