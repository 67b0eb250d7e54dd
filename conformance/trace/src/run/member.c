/* Whom the subject admits and removes (spec/membership.md and spec/cells.md). */
#include "run/model.h"
#include "wire/local.h"

static void tell_change(trace_run *run, trace_change_kind kind, const known_peer *peer, ghost_reason reason)
{
    trace_change change = {.kind = kind,
                           .peer = run->self,
                           .other = peer->peer,
                           .earliest = run->now,
                           .latest = run->now,
                           .reason = reason};
    TRACE_TELL(run->trace, change, &change);
}

static void admit(trace_run *run, known_peer *peer)
{
    subject_peer *model = run->peer;
    model->members[model->member_count++] = peer;
    peer->now.member = peer->admitted_now = true;
    peer->admissions++;
    peer->surely_news_at = peer->maybe_news_at = run->now;
    peer->far_since = run_cells_allow(run, peer) ? TRACE_FAR_OFF : run->now;
    tell_change(run, TRACE_CHANGE_ADMITTED, peer, 0);
}

void membership_consider(trace_run *run, known_peer *peer, bool must)
{
    subject_peer *model = run->peer;
    if (peer->now.member || peer->left)
        return;
    /* A Ghost peer's cell may have changed before or after this arrival. */
    bool allowed = run_cells_allow(run, peer);
    bool allowed_next =
        model->cell_moving && peer->has_cell && cells_are_neighbours(model->next_cell, peer->cell.at);
    if (model->member_count == GHOST_MAX_MEMBERS || !(allowed || allowed_next)) {
        TRACE_TELL(run->trace, ignored, run, CAUSE_NOT_ADMISSIBLE);
        return;
    }
    must = must && (!model->cell_moving || (allowed && allowed_next));
    reported_event *reported = run_find_event(run, GHOST_EVENT_MEMBER, peer->id);
    if (!reported && !must)
        return;
    due_event due = {.kind = GHOST_EVENT_MEMBER, .peer = peer, .reported = event_match(reported)};
    TRACE_TELL(run->trace, due, run, &due);
    admit(run, peer);
}

static bool may_remove(const trace_run *run, const known_peer *member, ghost_reason reason)
{
    if (reason == GHOST_REASON_TIMEOUT)
        return run->now - member->surely_news_at >= run->peer->game->member_timeout;
    return reason == GHOST_REASON_LEAVE ? member->left
                                        : reason == GHOST_REASON_CELL && member->far_since != TRACE_FAR_OFF;
}

static void remove_member(trace_run *run, known_peer *member, ghost_reason reason, bool is_overdue)
{
    subject_peer *model = run->peer;
    const ghost_event *reported = event_match(run_find_event(run, GHOST_EVENT_REMOVED, member->id));
    if (reported && may_remove(run, member, reported->reason))
        reason = reported->reason;
    due_event due = {.kind = GHOST_EVENT_REMOVED,
                     .peer = member,
                     .reason = reason,
                     .is_overdue = is_overdue,
                     .reported = reported};
    TRACE_TELL(run->trace, due, run, &due);
    if (reason == GHOST_REASON_LEAVE && member->now.following)
        deliver_skip(run, member, member->last_message, CAUSE_LEAVE);
    size_t at = 0;
    while (model->members[at] != member)
        at++;
    model->member_count--;
    memmove((void *)(model->members + at), (void *)(model->members + at + 1),
            (model->member_count - at) * sizeof(known_peer *));
    member->now.member = member->now.echo_owed = member->has_address = member->has_status = false;
    member->removed_now = true;
    member->removed_for = reason;
    member->ack = member->mark = member->new_cell = (duty){0};
    memset(member->repeats, 0, sizeof member->repeats);
    member->start_mark = member->first_entry_sent = UNKNOWN_ENTRY;
    member->has_had_start = false;
    deliver_forget(member);
    matrix_forget(run, member);
    tell_change(run, TRACE_CHANGE_REMOVED, member, reason);
}

bool membership_remove_early(trace_run *run, known_peer *member)
{
    const reported_event *reported = run_find_event(run, GHOST_EVENT_REMOVED, member->id);
    if (!reported || !member->now.member || !may_remove(run, member, reported->event.reason))
        return false;
    remove_member(run, member, reported->event.reason, false);
    return true;
}

void membership_remove_if_done(trace_run *run, known_peer *member)
{
    if (!member->now.member || !member->left ||
        (member->now.following && member->now.entry < member->last_message))
        return;
    remove_member(run, member, GHOST_REASON_LEAVE, false);
}

static void review_removal(trace_run *run, known_peer *member)
{
    ghost_time timeout = run->peer->game->member_timeout;
    if (membership_remove_early(run, member))
        return;
    if (member->left && run->now - member->left_at >= SECOND)
        remove_member(run, member, GHOST_REASON_LEAVE, true);
    else if (run->now - member->maybe_news_at >= timeout)
        remove_member(run, member, GHOST_REASON_TIMEOUT, true);
    else if (run->now - member->far_since >= SECOND)
        remove_member(run, member, GHOST_REASON_CELL, true);
}

void membership_review_removals(trace_run *run)
{
    for (size_t i = run->peer->member_count; i-- > 0;)
        review_removal(run, run->peer->members[i]);
}

static void note_address(known_peer *peer, const ghost_address *address)
{
    peer->introduced[peer->introductions++ % INTRODUCED_ADDRESSES] = *address;
}

/* MEMBER-17. */
void membership_take_local(trace_run *run, const wire_signal *signal)
{
    wire_local local;
    known_peer *peer = ghost_wire_get_local(signal, &local) ? run_find_peer(run, local.peer) : NULL;
    if (peer)
        note_address(peer, &local.address);
}

void membership_take_member(trace_run *run, const wire_member *member, const ghost_address *introducer,
                            bool from_member)
{
    ghost_address at_introducer;
    known_peer *peer = run_obtain_peer(run, member->peer);
    if (!peer || peer == &run->peer->own || !trust_learn_key(run, peer, member))
        return;
    if (member->has_address)
        note_address(peer, &member->address);
    if (member->has_address && ghost_wire_address_at_introducer(&member->address, introducer, &at_introducer))
        note_address(peer, &at_introducer); /* MEMBER-17 */
    if (!from_member)
        return;
    if (member->has_cell &&
        (!peer->noted_serial ||
         (!peer->now.member && (!peer->has_cell || member->cell.frame > peer->cell.frame))))
        cells_note(run, peer, &member->cell);
    else if (member->has_cell && peer->now.member && run->peer->game->cell_size)
        TRACE_TELL(run->trace, ignored, run, CAUSE_INTRODUCED_CELL);
    if (!peer->removed_for)
        membership_consider(run, peer, true);
    else if (peer->removed_for == GHOST_REASON_CELL)
        membership_consider(run, peer,
                            member->has_cell && cells_are_neighbours(member->cell.at, run->peer->cell));
    else
        TRACE_TELL(run->trace, ignored, run, CAUSE_NOT_A_MEMBER);
    peer->has_address |= peer->now.member && member->has_address;
}

const wire_mark *mark_for(const wire_status_record *status, ghost_peer_id id)
{
    for (size_t i = 0; i < status->mark_count; i++)
        if (status->marks[i].peer == id)
            return &status->marks[i];
    return NULL;
}

static void take_status(trace_run *run, known_peer *owner, wire_bytes body, const wire_status_record *status)
{
    if (owner->now.status_serial || run->now - status->time <= REACHABLE_SPAN)
        owner->alive_at = run->now;
    owner->now.status_serial = status->serial;
    owner->has_status = true;
    owner->surely_news_at = owner->maybe_news_at = run->now;
    owner->statuses[status->serial % RECENT_STATUSES] =
        (taken_status){status->serial, trace_digest(run->trace, body), run->trace->packet};
    peer_adopt_parameters(owner->peer, status);
    matrix_take_row(run, owner, &status->row, true);
    if (status->leaving && !owner->left) {
        owner->left = true;
        owner->left_at = run->now;
        owner->left_packet = run->trace->packet;
        owner->last_message = status->row.entries[status->row.own];
    }
    const wire_mark *mark = mark_for(status, run->self->id);
    /* It may remove one that is now far off before it looks at the mark. */
    bool going = owner->far_since != TRACE_FAR_OFF && run_find_event(run, GHOST_EVENT_REMOVED, owner->id);
    if (mark && !owner->now.following && (!going || run_find_event(run, GHOST_EVENT_STARTED, owner->id))) {
        deliver_start(run, owner, mark->number);
    } else if (mark && owner->now.following && mark->number > owner->now.entry &&
               (!going || run_find_event(run, GHOST_EVENT_GAP, owner->id))) {
        deliver_skip(run, owner, mark->number, CAUSE_GAP_MARK);
        deliver_advance(run, owner);
    }
    membership_remove_if_done(run, owner);
}

/* False if the standard leaves it open whether this STATUS was taken, and the subject has not taken it. */
static bool consider_owner(trace_run *run, known_peer *owner, const wire_status_record *status)
{
    bool is_newer = status->serial > owner->now.status_serial;
    bool is_sender = status->owner == run->peer->arrival->header.sender;
    if (status->leaving) {
        owner->left |= owner->removed_for && is_newer;
        return false;
    }
    if (owner->removed_for && is_newer) {
        membership_consider(run, owner, true);
        return true;
    }
    if (owner->removed_for != GHOST_REASON_CELL && !is_sender)
        return true;
    membership_consider(run, owner, false);
    return !mark_for(status, run->self->id) || run_find_event(run, GHOST_EVENT_STARTED, owner->id);
}

void membership_take_status(trace_run *run, wire_bytes body, const wire_status_record *status)
{
    known_peer *owner = run_obtain_peer(run, status->owner);
    if (!owner || owner == &run->peer->own)
        return;
    bool is_newer = status->serial > owner->now.status_serial;
    if (is_newer && !trust_is_signed_by(run, owner, WIRE_STATUS, body)) {
        TRACE_TELL(run->trace, ignored, run, CAUSE_WRONG_SIGNATURE);
        run_note_ignored(run, CAUSE_WRONG_SIGNATURE, WIRE_STATUS, owner->id, status->serial);
        return;
    }
    if (status->serial > owner->noted_serial) {
        owner->noted_serial = status->serial;
        cells_note(run, owner, status->has_cell ? &status->cell : NULL);
    }
    bool was_member = owner->now.member;
    bool wanted = was_member || consider_owner(run, owner, status);
    if (is_newer && wanted && owner->now.member) {
        take_status(run, owner, body, status);
    } else {
        matrix_take_row(run, owner, &status->row, false);
        TRACE_TELL(run->trace, ignored, run, CAUSE_NOT_A_MEMBER);
    }
    const step_datagram *arrival = run->peer->arrival;
    if (!was_member && owner->now.member && arrival->header.sender == owner->id)
        owner->has_address = true;
}
