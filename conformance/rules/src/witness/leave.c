/* MEMBER-10. What follows from the leaving STATUS alone is judged as in a capture. */
#include "witness/peer.h"

enum {
    FAREWELL_SPAN = 2 * SECOND
};

static bool has_leaving_status(const witness *w, const passage *sent)
{
    wire_reader signals = signals_of(sent);
    wire_status_record status;
    for (wire_reader body; next_signal(&signals, WIRE_STATUS, &body);)
        if (ghost_wire_read_status(&body, sent->datagram.header.trust, &status) &&
            status.owner == w->self->id && status.leaving)
            return true;
    return false;
}

void leave_take_command(witness *w)
{
    w->self->leaving_at = w->now;
    for (size_t i = 0; i < w->peer->member_count; i++)
        w->peer->members[i]->owed_farewell = w->peer->members[i]->has_address;
}

bool leave_is_announced(const witness *w)
{
    bool told = w->self->leaving_at != TRACE_FAR_OFF;
    for (const given_command *given = w->commands; given; given = given->next)
        told |= given->command.kind == TRACE_DO_LEAVE && !given->command.rejected;
    if (!told)
        return false;
    for (const passage *sent = w->sent; sent; sent = sent->next)
        if (has_leaving_status(w, sent))
            return true;
    /* With nobody to tell, it may fall silent at once. */
    for (size_t i = 0; i < w->peer->member_count; i++)
        if (w->peer->members[i]->has_address && !told_peek(w, GHOST_EVENT_REMOVED, w->peer->members[i]->id))
            return false;
    return true;
}

void leave_judge_sent(witness *w, const passage *sent)
{
    peer_model *model = w->peer;
    const wire_row *row = &sent->datagram.matrix.row;
    uint32_t entry = row->entries[row->own];
    ghost_time told_at = w->self->leaving_at;
    bool farewell = has_leaving_status(w, sent);
    if (told_at == TRACE_FAR_OFF) {
        if (farewell)
            FAULT(w, REQ_MEMBER_10, 0, "it sends a leaving STATUS, but was not told to leave");
        return;
    }
    if (model->final_entry != UNKNOWN && entry > model->final_entry)
        FAULT(w, REQ_MEMBER_10, 0,
              "its own entry rises from %" PRId64 " to %" PRIu32 " after it was told to leave",
              model->final_entry, entry);
    if (w->now > told_at)
        model->final_entry = entry;
    other *to = other_find(w, sent->datagram.header.recipient);
    if (!farewell || !to)
        return;
    to->owed_farewell = false;
    if (!model->plays_ghost)
        REQUIRE(w, REQ_MEMBER_10, w->self->last_message == model->own.now.entry, 0,
                "its leaving STATUS has own entry %" PRIu32 ", but its last message is %" PRIu32,
                w->self->last_message, model->own.now.entry);
}

void leave_review(witness *w)
{
    peer_model *model = w->peer;
    for (size_t i = 0; i < model->member_count; i++) {
        other *member = model->members[i];
        member->owed_farewell &= !told_peek(w, GHOST_EVENT_REMOVED, member->id);
        if (member->owed_farewell && w->now - w->self->leaving_at >= FAREWELL_SPAN) {
            member->owed_farewell = false;
            FAULT(w, REQ_MEMBER_10, 0, "it has sent %u no leaving STATUS within 2 s of being told to leave",
                  member->id);
        }
    }
}
