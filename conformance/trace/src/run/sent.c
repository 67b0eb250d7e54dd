/* What the subject sends. It takes the same way as a captured datagram, and then shows the subject's choices.
 */
#include "run/model.h"

static sent_flaw find_flaw(const trace_run *run, const step_datagram *sent)
{
    const subject_peer *model = run->peer;
    if (model && model->phase == PHASE_STOPPED && !model->stopped_now)
        return SENT_AFTER_DENY;
    if (model && model->phase == PHASE_JOINING && sent->status == WIRE_OK && sent->kind != WIRE_JOIN)
        return SENT_BEFORE_WELCOME;
    if (sent->status == WIRE_MALFORMED || sent->status == WIRE_FOREIGN)
        return SENT_MALFORMED;
    if (sent->header.trust != run->subject.trust)
        return SENT_IN_WRONG_MODE;
    bool is_own = sent->header.game == run->self->game->id && sent->header.sender == run->self->id;
    return is_own || sent->kind == WIRE_JOIN ? SENT_SOUND : SENT_UNDER_WRONG_ID;
}

/* False if memory ran out. */
static bool place(trace_run *run, step_datagram *sent, trace_datagram *d)
{
    if (run->subject.trust != GHOST_TRUST_OPEN)
        d->authenticity = trust_verify_mac(run, sent);
    if (!sent->header.number) {
        run->self->datagrams++;
        return true;
    }
    uint32_t *last = id_map_obtain(run->trace, &run->sent_numbers, sent->header.recipient, sizeof *last);
    if (!last)
        return false;
    sent->number_before = *last;
    *last = sent->header.number;
    run->self->has_clock = true;
    run->self->clock = run->now;
    return link_place(d);
}

static void note_first_entry(known_peer *to, const wire_row *row)
{
    if (to->first_entry_sent == UNKNOWN_ENTRY && to->now.member && !to->removed_now &&
        ghost_wire_row_column(row, to->id) >= 0)
        to->first_entry_sent = row->entries[row->own];
}

void run_note_own_status(trace_run *run, const wire_status_record *status)
{
    subject_peer *model = run->peer;
    if (status->serial <= model->status_serial)
        return;
    model->status_serial = status->serial;
    model->status_time = min_of(max_of(status->time, model->status_time), run->now);
    for (const wire_mark *mark = status->marks; mark < status->marks + status->mark_count; mark++) {
        known_peer *member = run_find_peer(run, mark->peer);
        if (!member || !member->now.member)
            continue;
        member->has_had_start = true;
        member->highest_mark = (uint32_t)max_of(member->highest_mark, mark->number);
        member->start_mark = mark->gap ? UNKNOWN_ENTRY : (int64_t)mark->number;
        if (!mark->gap) {
            member->mark_made_at = status->time;
            member->mark_packet = run->trace->packet;
        }
    }
}

static void note_join(trace_run *run, const step_datagram *join)
{
    subject_peer *model = run->peer;
    if (!memcmp(join->handshake.cookie, model->cookie, WIRE_COOKIE_SIZE))
        model->challenged_now = false;
    model->wanted_game = join->header.game;
    if (join->handshake.key && !run->self->has_key) {
        run->self->has_key = true;
        memcpy(run->self->key, join->handshake.key, GHOST_KEY_SIZE);
    }
}

static void note_refresh(subject_peer *model, const step_datagram *sent)
{
    const wire_handshake *refresh = &sent->handshake;
    if (!model->has_cell || refresh->leaving || !refresh->has_cell ||
        !same_point(refresh->cell.at, model->cell))
        return;
    model->refresh_owed = false;
    if (!model->first_cell_refresh)
        model->first_cell_refresh = sent->header.number;
}

static void note_request(trace_run *run, const step_datagram *sent)
{
    subject_peer *model = run->peer;
    if (!model->has_nonce)
        memcpy(model->nonce, sent->handshake.nonce, WIRE_NONCE_SIZE);
    model->has_nonce = true;
    if (sent->kind == WIRE_JOIN && (model->phase == PHASE_JOINING || model->joined_now || model->stopped_now))
        note_join(run, sent);
    else if (sent->kind != WIRE_JOIN && model->phase == PHASE_JOINED)
        note_refresh(model, sent);
}

void sent_take(trace_run *run, step_datagram *sent)
{
    trace *traffic = run->trace;
    traffic->packet = sent->packet.number;
    sent->flaw = find_flaw(run, sent);
    /* A step keeps too little of it for the listeners. */
    trace_datagram d = open_datagram(traffic, &sent->packet, sent->bytes);
    d.run = run;
    d.sent = sent;
    d.game = run->self->game;
    d.sender = run->self;
    d.is_readable = !sent->flaw;
    d.row = d.is_readable && sent->kind == WIRE_MATRIX ? &d.opened->matrix.row : NULL;
    if (d.is_readable && !place(run, sent, &d))
        return;
    if (d.is_readable)
        datagram_count(&d);
    d.to = d.row && run->peer->phase == PHASE_JOINED ? run_obtain_peer(run, sent->header.recipient) : NULL;
    if (d.to)
        note_first_entry(d.to, d.row);
    datagram_take(&d);
    if (d.is_readable && !d.row && run->peer)
        note_request(run, sent);
}
