/* spec/membership.md, Members: admission and removal. CELL-2 and CELL-3 narrow and widen them. */
#include "witness/peer.h"

static requirement_id admission_rule(const witness *w)
{
    return w->peer->game->cell_size ? REQ_CELL_2 : REQ_MEMBER_3;
}

static void admit(witness *w, other *peer)
{
    peer_model *model = w->peer;
    model->members[model->member_count++] = peer;
    peer->now.member = peer->admitted_now = true;
    peer->admissions++;
    peer->surely_news_at = peer->maybe_news_at = w->now;
    peer->far_since = cells_allow(w, peer) ? TRACE_FAR_OFF : w->now;
    TRACE_TELL(w->trace, change,
               (&(trace_change){TRACE_CHANGE_ADMITTED, w->self, peer->peer, w->now, w->now, 0, 0, 0}));
}

void membership_consider(witness *w, other *peer, bool must)
{
    peer_model *model = w->peer;
    if (peer->now.member || peer->left)
        return;
    /* A Ghost peer's cell may have changed before or after this arrival. */
    bool allowed = cells_allow(w, peer);
    bool allowed_next =
        model->cell_moving && peer->has_cell && cells_are_neighbours(model->next_cell, peer->cell.at);
    if (model->member_count == GHOST_MAX_MEMBERS || !(allowed || allowed_next)) {
        held(w, admission_rule(w));
        return;
    }
    must = must && (!model->cell_moving || (allowed && allowed_next));
    told_event *told = told_peek(w, GHOST_EVENT_MEMBER, peer->id);
    if (!told && !must)
        return;
    if (told)
        told->matched = true;
    REQUIRE(w, told ? admission_rule(w) : blame_omission(w, admission_rule(w)), told, 0,
            "it does not admit %u as a member at once", peer->id);
    admit(w, peer);
}

static const requirement_id removal_rules[] = {[GHOST_REASON_LEAVE] = REQ_MEMBER_8,
                                               [GHOST_REASON_TIMEOUT] = REQ_MEMBER_9,
                                               [GHOST_REASON_CELL] = REQ_CELL_3};

static bool may_remove(const witness *w, const other *member, ghost_reason reason)
{
    if (reason == GHOST_REASON_TIMEOUT)
        return w->now - member->surely_news_at >= w->peer->game->member_timeout;
    return reason == GHOST_REASON_LEAVE ? member->left
                                        : reason == GHOST_REASON_CELL && member->far_since != TRACE_FAR_OFF;
}

static void remove_member(witness *w, other *member, ghost_reason reason)
{
    peer_model *model = w->peer;
    told_event *told = told_peek(w, GHOST_EVENT_REMOVED, member->id);
    if (told) {
        told->matched = true;
        if (may_remove(w, member, told->event.reason))
            reason = told->event.reason;
        else
            FAULT(w, REQ_MEMBER_9, 0, "it gives the reason for removing %u as %s, not %s", member->id,
                  ghost_reason_name(told->event.reason), ghost_reason_name(reason));
        held(w, removal_rules[reason]);
    }
    if (reason == GHOST_REASON_LEAVE && member->now.following)
        deliver_skip(w, member, member->last_message, REQ_MEMBER_8);
    size_t at = 0;
    while (model->members[at] != member)
        at++;
    model->member_count--;
    memmove((void *)(model->members + at), (void *)(model->members + at + 1),
            (model->member_count - at) * sizeof(other *));
    member->now.member = member->now.echo_owed = member->has_address = member->has_status = false;
    member->removed_now = true;
    member->removed_for = reason;
    member->ack = member->game = member->status = member->mark = member->own_member = member->new_cell =
        (obligation){0};
    member->start_mark = member->first_entry_sent = UNKNOWN;
    member->has_had_start = false;
    deliver_forget(member);
    matrix_forget(w, member);
    TRACE_TELL(w->trace, change,
               &(trace_change){TRACE_CHANGE_REMOVED, w->self, member->peer, w->now, w->now, 0, 0, reason});
}

bool membership_remove_early(witness *w, other *member)
{
    const told_event *told = told_peek(w, GHOST_EVENT_REMOVED, member->id);
    if (!told || !member->now.member || !may_remove(w, member, told->event.reason))
        return false;
    remove_member(w, member, told->event.reason);
    return true;
}

void membership_remove_if_done(witness *w, other *member)
{
    if (!member->now.member || !member->left ||
        (member->now.following && member->now.entry < member->last_message))
        return;
    if (!told_peek(w, GHOST_EVENT_REMOVED, member->id))
        FAULT(w, blame_omission(w, REQ_MEMBER_8), member->left_packet,
              "it does not remove %u, which has left and of which it awaits nothing more", member->id);
    remove_member(w, member, GHOST_REASON_LEAVE);
}

static void review_removal(witness *w, other *member)
{
    ghost_time timeout = w->peer->game->member_timeout;
    if (membership_remove_early(w, member))
        return;
    if (member->left && w->now - member->left_at >= SECOND) {
        FAULT(w, REQ_MEMBER_8, member->left_packet, "it has not removed %u within 1 s of its leaving STATUS",
              member->id);
        remove_member(w, member, GHOST_REASON_LEAVE);
    } else if (w->now - member->maybe_news_at >= timeout) {
        FAULT(w, blame_effect(w, WIRE_MATRIX, member->id, 0, member->maybe_news_at + 1, REQ_MEMBER_9),
              member->now.packet, "it has not removed %u, with no news of it for member_timeout, %.3f ms",
              member->id, in_ms(timeout));
        remove_member(w, member, GHOST_REASON_TIMEOUT);
    } else if (w->now - member->far_since >= SECOND) {
        FAULT(w, REQ_CELL_3, 0, "it has not removed %u, whose cell has not been a neighbour for 1 s",
              member->id);
        remove_member(w, member, GHOST_REASON_CELL);
    }
}

void membership_review_removals(witness *w)
{
    for (size_t i = w->peer->member_count; i-- > 0;)
        review_removal(w, w->peer->members[i]);
}

void membership_take_member(witness *w, const wire_member *member, bool from_member)
{
    other *peer = other_obtain(w, member->peer);
    if (!peer || peer == &w->peer->own || !trust_learn_key(w, peer, member))
        return;
    if (member->has_address)
        peer->introduced[peer->introductions++ % INTRODUCED_ADDRESSES] = member->address;
    if (!from_member)
        return;
    if (member->has_cell &&
        (!peer->noted_serial ||
         (!peer->now.member && (!peer->has_cell || member->cell.frame > peer->cell.frame))))
        cells_note(w, peer, &member->cell);
    else if (member->has_cell && peer->now.member && w->peer->game->cell_size)
        held(w, REQ_CELL_3);
    if (!peer->removed_for)
        membership_consider(w, peer, true);
    else if (peer->removed_for == GHOST_REASON_CELL)
        membership_consider(w, peer,
                            member->has_cell && cells_are_neighbours(member->cell.at, w->peer->cell));
    else
        held(w, REQ_MEMBER_3);
    peer->has_address |= peer->now.member && member->has_address;
}

static const wire_mark *mark_for(const wire_status_record *status, ghost_peer_id id)
{
    for (size_t i = 0; i < status->mark_count; i++)
        if (status->marks[i].peer == id)
            return &status->marks[i];
    return NULL;
}

static void take_status(witness *w, other *owner, wire_bytes body, const wire_status_record *status)
{
    owner->now.status_serial = status->serial;
    owner->has_status = true;
    owner->surely_news_at = owner->maybe_news_at = w->now;
    owner->statuses[status->serial % RECENT_STATUSES] =
        (taken_status){status->serial, bytes_digest(body), w->trace->packet};
    owner->peer->has_parameters = true;
    owner->peer->plays_ghost = status->plays_ghost;
    owner->peer->supports_teams = status->capabilities & WIRE_CAN_TEAMS;
    owner->peer->ghost = status->plays_ghost ? status->ghost : (wire_ghost_parameters){0};
    matrix_take_row(w, owner, &status->row, true);
    if (status->leaving && !owner->left) {
        owner->left = true;
        owner->left_at = w->now;
        owner->left_packet = w->trace->packet;
        owner->last_message = status->row.entries[status->row.own];
    }
    const wire_mark *mark = mark_for(status, w->self->id);
    /* It may remove one that is now far off before it looks at the mark. */
    bool going = owner->far_since != TRACE_FAR_OFF && told_peek(w, GHOST_EVENT_REMOVED, owner->id);
    if (mark && !owner->now.following && (!going || told_peek(w, GHOST_EVENT_STARTED, owner->id))) {
        deliver_start(w, owner, mark->number);
    } else if (mark && owner->now.following && mark->number > owner->now.entry &&
               (!going || told_peek(w, GHOST_EVENT_GAP, owner->id))) {
        deliver_skip(w, owner, mark->number, REQ_DELIVER_4);
        deliver_advance(w, owner);
    }
    membership_remove_if_done(w, owner);
}

/* False if the standard leaves it open whether this STATUS was taken, and the subject has not taken it. */
static bool consider_owner(witness *w, other *owner, const wire_status_record *status)
{
    bool is_newer = status->serial > owner->now.status_serial;
    bool is_sender = status->owner == w->peer->arrival->datagram.header.sender;
    if (status->leaving) {
        owner->left |= owner->removed_for && is_newer;
        return false;
    }
    if (owner->removed_for && is_newer) {
        membership_consider(w, owner, true);
        return true;
    }
    if (owner->removed_for != GHOST_REASON_CELL && !is_sender)
        return true;
    membership_consider(w, owner, false);
    return !mark_for(status, w->self->id) || told_peek(w, GHOST_EVENT_STARTED, owner->id);
}

void membership_take_status(witness *w, wire_bytes body, const wire_status_record *status)
{
    other *owner = other_obtain(w, status->owner);
    if (!owner || owner == &w->peer->own)
        return;
    bool is_newer = status->serial > owner->now.status_serial;
    if (is_newer && !trust_is_signed_by(w, owner, WIRE_STATUS, body)) {
        held(w, REQ_SIGNED_2);
        note_ignored(w, REQ_SIGNED_2, WIRE_STATUS, owner->id, status->serial);
        return;
    }
    if (status->serial > owner->noted_serial) {
        owner->noted_serial = status->serial;
        cells_note(w, owner, status->has_cell ? &status->cell : NULL);
    }
    bool was_member = owner->now.member;
    bool wanted = was_member || consider_owner(w, owner, status);
    if (is_newer && wanted && owner->now.member) {
        take_status(w, owner, body, status);
    } else {
        matrix_take_row(w, owner, &status->row, false);
        held(w, REQ_MEMBER_3);
    }
    const passage *arrival = w->peer->arrival;
    if (!was_member && owner->now.member && arrival->datagram.header.sender == owner->id)
        owner->has_address = true;
}

static void judge_stray_removal(witness *w, other *peer, const ghost_event *event)
{
    if (!peer || !peer->now.member) {
        FAULT(w, REQ_MEMBER_9, 0, "it reports the removal of %u, which is not a member", event->peer);
        return;
    }
    if (event->reason == GHOST_REASON_TIMEOUT)
        FAULT(w, REQ_MEMBER_9, peer->now.packet,
              "it times %u out %.3f ms after the last news of it; member_timeout is %.3f ms", peer->id,
              in_ms(w->now - peer->surely_news_at), in_ms(w->peer->game->member_timeout));
    else if (event->reason == GHOST_REASON_CELL && w->peer->game->cell_size)
        FAULT(w, REQ_CELL_3, 0, "it removes %u, whose cell is a neighbour of its own", peer->id);
    else
        FAULT(w, blame_effect(w, WIRE_STATUS, peer->id, 0, TRACE_LONG_AGO, REQ_MEMBER_9), 0,
              "it removes %u for the reason %s, which does not hold", peer->id,
              ghost_reason_name(event->reason));
}

static void judge_stray_admission(witness *w, other *peer, ghost_peer_id id)
{
    /* The standard does not say whether one whose cell has become a neighbour must first be heard of again.
     */
    if (peer && peer != &w->peer->own && !peer->now.member && w->peer->game->cell_size) {
        membership_consider(w, peer, false);
        if (peer->now.member)
            return;
    }
    requirement_id rule = blame_effect(w, WIRE_STATUS, id, 0, w->now, admission_rule(w));
    rule = blame_effect(w, WIRE_MATRIX, id, 0, w->now, blame_effect(w, WIRE_MEMBER, id, 0, w->now, rule));
    const char *why = "nothing that it may accept calls for that";
    if (peer && (peer->left || peer->now.member))
        why = peer->left ? "it has left" : "it is one already";
    else if (w->peer->member_count == GHOST_MAX_MEMBERS)
        why = "it has 63 members";
    else if (peer && !cells_allow(w, peer))
        why = "its known cell is not a neighbour";
    FAULT(w, rule, 0, "it admits %u as a member, though %s", id, why);
}

void membership_judge_stray(witness *w, const ghost_event *event)
{
    other *peer = other_find(w, event->peer);
    if (event->kind == GHOST_EVENT_MEMBER)
        judge_stray_admission(w, peer, event->peer);
    else if (event->kind == GHOST_EVENT_REMOVED)
        judge_stray_removal(w, peer, event);
    else
        FAULT(w, blame_effect(w, WIRE_STATUS, event->peer, 0, w->now, REQ_MEMBER_6), 0,
              "it starts to follow %u from %" PRIu32 ", with no new STATUS of it that has a mark for it",
              event->peer, event->number);
}
